"""`[walkers]`: what to leave unsaid, and what some walkers must be told about the app."""

from typing import Self

from pydantic import Field, model_validator

from qaloop.core.conditions import Hardship
from qaloop.core.locales import Locale
from qaloop.core.record import Record
from qaloop.core.targets import Target

DATA_CHECKS = (
    *("saved", "refused", "changed", "as-labelled", "linked", "failure-shown", "sent-once"),
    *("listed", "deleted", "latest-wins"),
)
"""They are silenced by name, as walkers are."""
ACCESS_CHECKS = ("own-data", "logged-out", "new-password")
"""So are these."""


class Silence(Record):
    """Silences the faults that fit every field given."""

    walker: str
    fault: str | None = None
    target: Target | None = Field(None, description="This element, and all within it.")
    url: str | None = Field(None, description="The page's path; * stands for any part of it.")


class Commands(Record):
    palette: str | None = Field(None, description="The key that opens the command palette.")
    menus: tuple[str, ...] = Field((), description="The names of the controls that open the menus.")

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if not (self.palette or self.menus):
            raise ValueError("give palette or menus")
        return self


class Languages(Record):
    pseudo: bool = False
    locales: tuple[Locale, ...] = ()
    pseudo_locale: Locale | None = None
    flows: dict[Locale, str] = Field({}, description="For an app that ignores the browser's language.")

    @property
    def all_locales(self) -> list[str]:
        return [each for each in dict.fromkeys([*self.locales, *self.flows, self.pseudo_locale]) if each]


class Budgets(Record):
    idle_fps: float = Field(8, ge=0)
    memory_mb: float = Field(1024, gt=0)
    freeze_ms: float = Field(1000, ge=50)


class WalkersConfig(Record):
    silence: tuple[Silence, ...] = ()
    dark: str | None = Field(None, description="A flow that turns on the app's own dark theme.")
    hardships: tuple[Hardship, ...] = ()
    commands: Commands | None = None
    languages: Languages = Languages()
    budgets: Budgets | None = None

    @property
    def silenced(self) -> set[str]:
        """The walkers and data checks that are switched off altogether."""
        return {rule.walker for rule in self.silence if not (rule.fault or rule.target or rule.url)}

    @property
    def flow_files(self) -> list[str]:
        return [path for path in (self.dark, *self.languages.flows.values()) if path]
