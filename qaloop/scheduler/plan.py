"""What the user asked of a night. It is stored with the night, so that the night can be resumed."""

from datetime import datetime
from typing import get_args

from qaloop.core.errors import UsageError
from qaloop.core.nights import RoundKind
from qaloop.core.project import Project
from qaloop.core.record import Record
from qaloop.core.urls import without_credentials

MOST_JOBS = 16


class NightOptions(Record):
    """What `run` and `schedule` both take."""

    only: tuple[RoundKind, ...] = ()
    """Empty for every kind."""
    personas: tuple[str, ...] = ()
    jobs: int = 1
    backend: str | None = None
    """In place of the config's."""
    allow_remote: bool = False

    def wants(self, kind: RoundKind) -> bool:
        return not self.only or kind in self.only


class Plan(NightOptions):
    deadline: datetime
    ticket: int | None = None
    """Fix this one, and no other."""
    window: str | None = None
    """For a scheduled night, the name of its window's opening."""
    url: str | None = None
    allow_writes: bool = False
    seed: int | None = None
    """Repeats the choices of the survey's sequences."""

    def with_flags_of(self, project: Project) -> "Plan":
        """Adds `--url` and the `--allow` flags, which a timer must repeat when it resumes the night."""
        app = project.config.app
        attached = {
            "url": None if app.start else without_credentials(app.url),  # The plan is stored.
            "allow_writes": project.allow_writes,
            "allow_remote": project.allow_remote,
        }
        return self.model_copy(update=attached)

    def resuming(self, earlier: "Plan") -> "Plan":
        """The earlier night's plan, with the options that this one sets on top."""
        made = self.model_dump(include=set(NightOptions.model_fields), exclude_defaults=True)
        return earlier.model_copy(update=made)


def parse_options(only: str, personas: tuple[str, ...], jobs: int, backend: str | None) -> NightOptions:
    known: dict[str, RoundKind] = {kind: kind for kind in get_args(RoundKind)}
    names = only.lower().replace(",", " ").split()
    if unknown := [name for name in names if name not in known]:
        raise UsageError(f'--only: "{unknown[0]}" is no kind of round. Choose from: {", ".join(known)}.')
    if not 1 <= jobs <= MOST_JOBS:
        raise UsageError(f"--jobs must be from 1 to {MOST_JOBS}, not {jobs}.")
    return NightOptions(
        only=tuple(known[name] for name in names), personas=personas, jobs=jobs, backend=backend
    )
