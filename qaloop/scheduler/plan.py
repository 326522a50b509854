"""What the user asked of a night. It is stored with the night, which can so be resumed."""

from datetime import datetime
from typing import get_args

from qaloop.core.errors import UsageError
from qaloop.core.nights import RoundKind
from qaloop.core.project import Project
from qaloop.core.record import Record

MOST_JOBS = 16


class Choices(Record):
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


class Plan(Choices):
    deadline: datetime
    ticket: int | None = None
    """Fix this one, and no other."""
    window: str | None = None
    """For a scheduled night, the name of its window's opening."""
    url: str | None = None
    allow_writes: bool = False

    def noting(self, project: Project) -> "Plan":
        """With the command line's changes to the project, which a timer must repeat when it resumes."""
        app = project.config.app
        attached = {
            "url": None if app.start else app.url,
            "allow_writes": project.allow_writes,
            "allow_remote": project.allow_remote,
        }
        return self.model_copy(update=attached)

    def resuming(self, earlier: "Plan") -> "Plan":
        """The earlier night's deadline, and its choices where this plan makes none."""
        made = self.model_dump(include=set(Choices.model_fields), exclude_defaults=True)
        return earlier.model_copy(update=made)


def parse_choices(only: str, personas: tuple[str, ...], jobs: int, backend: str | None) -> Choices:
    known: dict[str, RoundKind] = {kind: kind for kind in get_args(RoundKind)}
    names = only.lower().replace(",", " ").split()
    if unknown := [name for name in names if name not in known]:
        raise UsageError(f'--only: "{unknown[0]}" is no kind of round. Choose from: {", ".join(known)}.')
    if not 1 <= jobs <= MOST_JOBS:
        raise UsageError(f"--jobs must be from 1 to {MOST_JOBS}, not {jobs}.")
    return Choices(only=tuple(known[name] for name in names), personas=personas, jobs=jobs, backend=backend)
