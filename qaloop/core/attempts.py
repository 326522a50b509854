"""What came of one try at fixing a ticket."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal

from qaloop.core.receipt import Receipt
from qaloop.core.record import Record

AttemptOutcome = Literal[
    "committed",
    "carried",  # an earlier night's fix, now on this night's branch too
    "refused",  # by the harness
    "declined",  # by the model
    "proposed",  # a patch for an opinion that no expectation can state; a person judges it
    "left-behind",  # an earlier night's fix that no longer applies or passes
    "unfinished",  # the round ended before there was anything to judge
    "needless",  # the flow did not fail, so there was nothing to fix
]


class AttemptFacts(Record):
    ticket: int
    night: int | None = None
    outcome: AttemptOutcome
    summary: str = ""
    """The commit's subject."""
    reason: str = ""
    """Why it is not on the branch."""
    receipt: Receipt | None = None
    commit: str | None = None
    branch: str | None = None


@dataclass(frozen=True)
class Work:
    """What an attempt leaves to look at."""

    patch: str = ""
    before: bytes | None = None
    after: bytes | None = None


class Attempt(AttemptFacts):
    id: int
    made: datetime
    patch_file: Path | None = None
    """Exact, so that `git apply` takes it at the top of the repository."""
    before: Path | None = None
    after: Path | None = None

    @property
    def patch(self) -> str:
        """For showing."""
        return self.patch_file.read_bytes().decode(errors="replace") if self.patch_file else ""
