"""A finding after proof and deduplication."""

from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from qaloop.core.findings import Finding
from qaloop.core.receipt import Receipt
from qaloop.core.record import Record

State = Literal["open", "fixed", "closed", "dismissed", "duplicate"]
Confidence = Literal["proved", "flaky", "opinion"]


class Proof(Record):
    """What the harness saw when it replayed a finding from clean starts."""

    replays: int
    failures: int
    commit: str | None = None
    screenshot: bytes | None = None

    @property
    def confidence(self) -> Confidence:
        if not self.replays:
            return "opinion"
        return "proved" if self.failures == self.replays else "flaky"


class Ticket(Record):
    id: int
    finding: Finding
    state: State
    confidence: Confidence
    accepted: bool
    replays: int
    failures: int
    urls: tuple[str, ...]
    flow_file: Path
    screenshot: Path | None
    commit: str | None
    night: int | None
    filed: datetime
    duplicate_of: int | None = None
    first_bad_commit: str | None = None
    fix_commit: str | None = None
    fix_branch: str | None = None
    receipt: Receipt | None = None
    patch: str | None = None
    """The committed fix, or else the last one that was refused."""

    def public(self) -> dict[str, Any]:
        """The keys of `--json` output."""
        keys = {"id", "state", "confidence", "accepted", "urls", "first_bad_commit", "fix_commit", "filed"}
        return {
            **self.model_dump(mode="json", include=keys),
            **self.finding.public(),
            "labels": list(self.finding.labels),
            "occurrences": len(self.urls),
            "flow": str(self.flow_file),
        }
