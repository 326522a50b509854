"""One persona's usability review."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from pydantic import Field

from qaloop.core.conditions import Condition
from qaloop.core.personas import Persona
from qaloop.core.record import Record
from qaloop.core.tickets import Ticket

Impact = Literal["high", "medium", "low"]
IMPACTS: tuple[Impact, ...] = ("high", "medium", "low")


@dataclass(frozen=True)
class Moment:
    """One picture of the journey."""

    number: int
    did: tuple[str, ...]
    url: str
    png: bytes


@dataclass(frozen=True)
class Stumble:
    moment: int
    text: str
    is_observed: bool
    """True where the harness saw an action fail; false where the model says that it stumbled."""


class Suggestion(Record):
    title: str = Field(pattern=r"\S", description="The change, in the imperative.")
    why: str
    impact: Impact
    picture: int | None = Field(None, description="The number of the picture that shows the need.")


class Conclusion(Record):
    verdict: str = Field(pattern=r"\S", description="Two to four sentences, in your own voice.")
    goal: Literal["reached", "partly reached", "not reached"]
    score: int = Field(ge=1, le=5, description="How easy the app was to use; 5 is best.")
    suggestions: list[Suggestion] = Field(max_length=10, description="The most valuable first.")


@dataclass(frozen=True)
class Review:
    began: datetime
    app: str
    persona: Persona
    condition: Condition
    goal: str | None
    journey: tuple[Moment, ...]
    stumbles: tuple[Stumble, ...]
    tickets: tuple[Ticket, ...]
    conclusion: Conclusion | None
    unfinished_because: str
    tokens: int
    cost_usd: float

    @property
    def suggestions(self) -> list[Suggestion]:
        """By impact, and then as the model ranked them."""
        given = self.conclusion.suggestions if self.conclusion else []
        return sorted(given, key=lambda each: IMPACTS.index(each.impact))
