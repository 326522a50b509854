"""What a run of a flow gives back: a record of each step, and the verdict."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from qaloop.core.errors import ActionError, AppError, BrowserError, CannotRun, WriteBlocked
from qaloop.core.expressions.evaluation import ExpressionError
from qaloop.core.flow import Flow
from qaloop.core.nodes import Node
from qaloop.core.signals import Request, Signal
from qaloop.core.steps import AnyStep
from qaloop.engine.recording import Recording

Obstacle = Literal[
    "missing-key",
    "step-impossible",
    "write-blocked",
    "cannot-tell",
    "error-page",
    "page-moved",
    "earlier-step-failed",
    "nothing-to-check",
    "assumption-false",
    "bad-expression",
]
"""The flow does not fit this app as it is. Another run would most likely end alike."""
Drift = Literal["no-start", "app-down", "browser-lost", "login-lost", "machine-busy", "disk-full"]
"""Trouble around the flow. Another run may well get through."""
Reason = Obstacle | Drift


@dataclass(frozen=True)
class Verdict:
    """`could-not-run` says nothing about the app: it neither proves nor closes a ticket."""

    result: Literal["passed", "failed", "could-not-run"]
    step: int | None = None
    """Counted from 1."""
    observed: str = ""
    reason: Reason | None = None
    """Set exactly when it could not run."""

    @property
    def is_drift(self) -> bool:
        return self.reason in get_args(Drift)

    @property
    def label(self) -> str:
        """For users, a flow that lacks a key is `skipped`, as in any test runner."""
        return "skipped" if self.reason == "missing-key" else self.result

    @property
    def exit_code(self) -> int:
        return {"passed": 0, "skipped": 0, "failed": 1, "could-not-run": 3}[self.label]

    def error(self, message: str) -> CannotRun:
        """For callers that raise when it could not run."""
        if self.reason in ("no-start", "app-down"):
            return AppError(message)
        return BrowserError(message) if self.reason == "browser-lost" else ActionError(message)

    def explained(self, steps: Sequence[AnyStep]) -> str:
        if not self.step:
            return self.observed
        opening = f"{steps[self.step - 1]}: "  # A driver's own errors begin like this too.
        return f"step {self.step}. {opening}{self.observed.removeprefix(opening)}"


PASSED = Verdict("passed")


class Unjudgeable(CannotRun):
    """Raised inside the engine to end a run as `could-not-run`."""

    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(message)
        self.reason: Reason = reason


def could_not_run(error: CannotRun, step: int | None = None) -> Verdict:
    reason: Reason = "step-impossible"
    match error:
        case Unjudgeable():
            reason = error.reason
        case ExpressionError():
            reason = "bad-expression"
        case AppError():
            reason = "app-down"
        case BrowserError():
            reason = "browser-lost"
        case WriteBlocked():
            reason = "write-blocked"
    return Verdict("could-not-run", step, str(error), reason)


@dataclass(frozen=True)
class Unmet:
    """What was seen in place of what a step expected."""

    observed: str
    pictures: tuple[tuple[str, bytes], ...] = ()
    """PNGs that show it, each with its caption."""


@dataclass(frozen=True)
class AnsweredCard:
    """A prompt of an app that is an agent, and how qaloop answered it."""

    card: str
    answer: str
    reason: str
    png: bytes


@dataclass(frozen=True)
class StepRecord:
    number: int
    step: AnyStep
    verdict: Verdict
    seconds: float
    url: str
    """Where the app stood afterwards."""
    signals: tuple[Signal, ...]
    """Script errors, failed requests, dialogs and the like."""
    requests: tuple[Request, ...]
    server_output: str
    tree: Node | None = None
    """Only with `RunOptions.reads_trees`: reading one takes about as long as a step."""
    png: bytes | None = None
    """Only with `RunOptions.films`."""
    pictures: tuple[tuple[str, bytes], ...] = ()
    cards: tuple[AnsweredCard, ...] = ()
    code: frozenset[str] = frozenset()
    """The pieces that ran since the step before. Only after `Stage.measure_code`."""


@dataclass(frozen=True)
class Trace:
    flow: Flow
    verdict: Verdict
    steps: tuple[StepRecord, ...] = ()
    """Up to the one at which it stopped."""
    seconds: float = 0
    signals: tuple[Signal, ...] = ()
    """Of the whole run, the opening of the home page included."""
    recording: Recording | None = None

    @property
    def passed(self) -> bool:
        return self.verdict.result == "passed"

    @property
    def failed(self) -> bool:
        return self.verdict.result == "failed"

    @property
    def url(self) -> str:
        return self.steps[-1].url if self.steps else ""

    @property
    def explanation(self) -> str:
        return self.verdict.explained(self.flow.steps)

    @property
    def video(self) -> bytes | None:
        return self.recording.video if self.recording else None

    @property
    def cards(self) -> list[AnsweredCard]:
        return [card for step in self.steps for card in step.cards]
