"""A finding after proof and deduplication."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from qaloop.core.evidence import Capture, Evidence
from qaloop.core.findings import Category, Finding, Severity
from qaloop.core.receipt import Receipt
from qaloop.core.record import Record

Actor = Literal["person", "model", "qaloop"]
ChangeKind = Literal[
    "filed",
    "commented",
    "accepted",
    "dismissed",
    "closed",
    "duplicate",
    "reopened",
    "regressed",
    "severity",
    "category",
    "labelled",
    "undone",
    "proved",
    "weighed",
    "amended",
    "adopted",
    "dated",
    "flagged",
    "unflagged",
    "fixed",
    "fix-failed",
    "fix-rejected",
    "fix-moved",
    "fix-held",
    "merged",
]


class Change(Record):
    action: int
    """Shared by the changes that one action made to several tickets, which are undone together."""
    ticket: int
    at: datetime
    actor: Actor
    night: int | None
    kind: ChangeKind
    text: str
    """A sentence on what happened, or the comment itself."""
    is_undone: bool = False


State = Literal["open", "fixed", "closed", "dismissed", "duplicate"]
Confidence = Literal["proved", "flaky", "opinion"]
Probe = Literal["good", "bad", "skip"]
Flag = Literal[
    "regression",  # was closed, and fails again
    "stale",  # its steps no longer apply
    "branch-only",  # seen on a night's branch, and not yet on the base branch
    "merged",  # its fix is on the base branch, where no recheck has tried it yet
]

REPLAYS = 3
"""From a clean start, to prove a ticket or to close it."""
MOST_FAILED_FIXES = 2
"""Rounds, each with several tries. After this many, another would most likely waste the night."""


@dataclass(frozen=True)
class Proof:
    """What the harness saw when it replayed a finding from clean starts. An opinion has no replays."""

    replays: int = 0
    failures: int = 0
    commit: str | None = None
    is_on_base: bool = True
    """False where `commit` is on a night's branch."""
    capture: Capture = field(default_factory=Capture)

    @property
    def confidence(self) -> Confidence:
        if not self.replays:
            return "opinion"
        return "proved" if self.failures == self.replays else "flaky"


class Ticket(Record):
    id: int
    finding: Finding
    """With the severity, category and labels that the ticket has now."""
    state: State
    reason: str
    """Why it was dismissed, or why its last fix was rejected."""
    confidence: Confidence
    accepted: bool
    flags: tuple[Flag, ...]
    replays: int
    failures: int
    passes: int
    """Passes in a row on the base branch, since it last failed."""
    urls: tuple[str, ...]
    occurrences: int
    """Faulty elements, over all of `urls`."""
    history: tuple[Change, ...]
    folder: Path
    commit: str | None
    """Where it was proved, and its evidence taken."""
    night: int | None
    filed: datetime
    rechecked: datetime | None
    duplicate_of: int | None
    is_dated: bool
    """Whether the search for the first bad commit is over. An old bug may have none."""
    probes: dict[str, Probe]
    """What its flow did on the commits that the search has tried."""
    failed_commit: str | None
    """Where it was last seen to fail."""
    last_good_commit: str | None
    first_bad_commit: str | None
    failed_fixes: int
    fix_commit: str | None
    fix_branch: str | None
    receipt: Receipt | None
    patch: str | None
    """The committed fix, or else the last one that was refused."""

    @property
    def title(self) -> str:
        return self.finding.title

    @property
    def severity(self) -> Severity:
        return self.finding.severity

    @property
    def category(self) -> Category:
        return self.finding.category

    @property
    def labels(self) -> tuple[str, ...]:
        return self.finding.labels

    @property
    def comments(self) -> list[Change]:
        return [change for change in self.history if change.kind == "commented" and not change.is_undone]

    @property
    def failure_rate(self) -> float | None:
        return self.failures / self.replays if self.replays else None

    @property
    def flow_file(self) -> Path:
        return self.folder / "flow.json"

    @property
    def evidence(self) -> Evidence:
        return Evidence(self.folder / "evidence")

    @property
    def screenshot(self) -> Path | None:
        return self.evidence.screenshot

    @property
    def waits_because(self) -> str | None:
        """Why this open ticket needs a person's decision before a night may fix it."""
        if self.state != "open":
            return None
        if "stale" in self.flags:
            return "Its steps no longer apply. Close or dismiss it."
        if self.failed_fixes >= MOST_FAILED_FIXES:
            return "Nights have stopped trying to fix it. Close or dismiss it, or accept it for another try."
        if self.confidence == "flaky":
            return f"It fails only sometimes. `qaloop fix {self.id}` tries a fix all the same."
        if self.accepted:
            return None
        if self.confidence == "opinion":
            return "It is an opinion. Accept it to have it fixed."
        if self.finding.doubt:
            return f"{self.finding.doubt} Accept it to have it fixed."
        if self.finding.rule and not (self.finding.walker or self.finding.backing):
            return (
                f"Only a model's rule says that it is wrong. Accept it, or `qaloop adopt {self.id}`, to "
                "have it fixed. Dismissing it retires the rule."
            )
        if not (self.finding.walker or self.finding.backing):
            return "Only a model's expectation says that it is wrong. Accept it to have it fixed."
        return None

    @property
    def waits_to_be_merged(self) -> bool:
        return self.state == "fixed" and "merged" not in self.flags

    @property
    def may_be_fixed_unasked(self) -> bool:
        return self.state == "open" and not self.waits_because

    def public(self) -> dict[str, Any]:
        """The keys of `--json` output."""
        keys = {"id", "state", "confidence", "accepted", "flags", "reason", "duplicate_of", "filed", "commit"}
        keys |= {"urls", "occurrences", "replays", "failures", "first_bad_commit", "fix_commit", "fix_branch"}
        return {
            **self.model_dump(mode="json", include=keys),
            **self.finding.public(),
            "labels": list(self.labels),
            "failure_rate": self.failure_rate,
            "flow": str(self.flow_file),
        }


def numbered(tickets: Iterable[int]) -> str:
    """As in "#1, #4 and #5"."""
    *first, last = [f"#{each}" for each in tickets] or [""]
    return f"{', '.join(first)} and {last}" if first else last
