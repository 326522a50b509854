"""What a data check is handed, and what it answers."""

from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from qaloop.core.conditions import DESKTOP, Condition
from qaloop.core.expressions.placeholders import texts_replaced
from qaloop.core.findings import Category, Severity
from qaloop.core.flow import Flow
from qaloop.core.steps import AnyStep, Read
from qaloop.core.steps.writing import fields_of

Subject = TypeVar("Subject")


class NotUnderstood(Exception):
    """Why a form or a list cannot be checked, in a sentence for the report."""


@dataclass(frozen=True)
class Experiment:
    """Steps from a clean start that end with an expectation."""

    doing: Sequence[AnyStep]
    looking: Sequence[AnyStep]
    """They change nothing, so an app that shows things late can be given time before them."""
    condition: Condition = DESKTOP
    recalled: Mapping[str, str] = field(default_factory=dict)
    """Texts that came from the app's seed, each with the expression that reads it. A seed may be random."""

    def flow(self, name: str = "") -> Flow:
        written, known = [], set[str]()

        def placeholder(text: str, path: tuple[str, ...]) -> str:
            source = self.recalled.get(text, "")
            is_read = source.partition("[")[0] in known and path[-1] in ("text", "name", "equals", "contains")
            return f"${{{source}}}" if is_read else text

        for step in (*self.doing, *self.looking):
            written.append(texts_replaced(fields_of(step, 2), placeholder))
            known |= {step.read} if isinstance(step, Read) else set()
        steps = [step for at, step in enumerate(written) if _is_needed(step, written[at + 1 :])]
        return Flow.model_validate({"version": 2, "name": name, "steps": steps}).at(self.condition)


def _is_needed(step: dict[str, Any], later: list[dict[str, Any]]) -> bool:
    """False for a read that nothing uses."""
    if "read" not in step:
        return True
    return any(
        f"${{{step['read']}[" in str(each) or step["read"] in str(each.get("that", "")) for each in later
    )


@dataclass(frozen=True)
class InferredRule:
    """A fault that a check suspects, as a flow. It is filed if that flow fails and its controls pass."""

    fault: str
    """How it fails, in a word or two. The config can silence it by this."""
    title: str
    expected: str
    actual: str
    experiment: Experiment
    because: str
    """What rules out that the app means it, or else why that cannot be done."""
    is_certain: bool = True
    """If not, its ticket waits for a person."""
    controls: Sequence[Experiment] = ()
    cause: str = ""
    """Rules with the same check, fault and cause are one ticket, whatever form or list they came from."""
    severity: Severity = "major"
    category: Category = "behaviour"
    """`data` where what is stored is not what the user meant, and then critical if something is lost."""


@dataclass(frozen=True)
class DataCheck(Generic[Subject]):
    name: str
    infer: Callable[[Subject], AsyncIterator[InferredRule]]
