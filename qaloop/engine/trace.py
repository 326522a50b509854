"""How a run of a flow ended."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from qaloop.core.signals import Signal
from qaloop.core.steps import Action, Expectation

EXIT_CODES = {"passed": 0, "skipped": 0, "failed": 1, "could-not-run": 3}


@dataclass(frozen=True)
class Verdict:
    """`could-not-run` says nothing about the app: it neither proves nor closes a ticket."""

    result: Literal["passed", "skipped", "failed", "could-not-run"]
    step: int | None = None
    """Counted from 1."""
    observed: str = ""

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.result]

    def explained(self, steps: Sequence[Action | Expectation]) -> str:
        """Names the step, unless the message already does."""
        if not self.step:
            return self.observed
        sentence = str(steps[self.step - 1])
        told = self.observed if self.observed.startswith(sentence) else f"{sentence}: {self.observed}"
        return f"step {self.step}. {told}"


PASSED = Verdict("passed")


@dataclass(frozen=True)
class Unmet:
    """What was seen in place of what a step expected."""

    observed: str
    pictures: tuple[tuple[str, bytes], ...] = ()
    """PNGs that show it, each with its caption."""


@dataclass(frozen=True)
class Answered:
    """One of an agent's cards."""

    card: str
    answer: str
    reason: str
    png: bytes


@dataclass(frozen=True)
class StepEnded:
    number: int
    step: Action | Expectation
    verdict: Verdict
    began: float
    """By `time.monotonic`."""
    seconds: float
    signals: tuple[Signal, ...]
    pictures: tuple[tuple[str, bytes], ...] = ()
    cards: tuple[Answered, ...] = ()
