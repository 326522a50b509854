"""The steps that shrinking must keep.

A flow that fails for lack of something fails just as well without the steps that should have brought it
about, but then its expectation is simply wrong: an item that was never added is not "missing".
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from qaloop.core import steps
from qaloop.core.flow import Flow

Step = steps.AnyStep
LOOKS = steps.Expectation | steps.Read | steps.Assume
INPUTS = (steps.Type, steps.SetValue, steps.Select, steps.Upload)
_NEVER_RIGHT = re.compile(
    r"\b(NaN|undefined|Infinity|Invalid Date|Traceback|\w*Exception|[A-Z]\w+Error)\b|\[object \w+\]"
    r"|(?i:something went wrong|internal server error)"
)
_REMOVING = re.compile(r"delete|remove|archive|discard|trash", re.I)


@dataclass(frozen=True)
class AfterStep:
    """What a replay saw after one step."""

    url: str
    writes: tuple[str, ...] = ()
    shows_target: bool = False
    """Whether the target of the flow's expectation is visible."""
    unsent: frozenset[int] = frozenset()
    """The places of those `suppliers` whose field still holds what they entered."""


def is_wrong_whatever_came_before(flow: Flow, observed: str) -> bool:
    """Then any steps that show it will do."""
    last = flow.steps[-1]
    if isinstance(last, steps.ExpectWalker):
        return True
    if any(isinstance(step, steps.Read) for step in flow.steps):
        return False
    junk = _NEVER_RIGHT.search(str(last.target) if isinstance(last, steps.ExpectHidden) else observed)
    return bool(junk) and not suppliers(flow)


def entered(step: Step) -> str:
    match step:
        case steps.Type():
            return step.text
        case steps.SetValue() if not isinstance(step.value, bool):
            return str(step.value)
        case steps.Select():
            return " ".join(step.options)
        case steps.Upload():
            return " ".join(step.files)
    return ""


def suppliers(flow: Flow) -> list[int]:
    """The places of the steps that entered a word which the expectation names."""
    named = _words(flow.steps[-1].model_dump(exclude_none=True))
    return [
        place
        for place, step in enumerate(flow.steps[:-1])
        if any(_overlap(word, other) for word in _words(entered(step)) for other in named)
    ]


def essentials(flow: Flow, trace: Sequence[AfterStep], is_there_anyway: bool) -> set[int]:
    """`is_there_anyway`: the failure also shows on the last page when nothing at all is done."""
    route = flow.steps[:-1]
    actions = [place for place, step in enumerate(route) if not isinstance(step, LOOKS)]
    supplying = suppliers(flow)
    writing = [place for place in actions if trace[place].writes]
    if isinstance(flow.steps[-1], steps.ExpectHidden) and not (supplying or is_there_anyway):
        # Something has appeared, and only a removal could have been meant to take it away.
        writing = [place for place in writing if _REMOVING.search(f"{route[place]} {trace[place].writes}")]
    sending = {*writing, *actions[-1:]}
    for place in supplying:
        later = range(place + 1, len(route))
        sending |= set([at for at in later if place not in trace[at].unsent][:1])
        sending |= set([at for at in later if trace[at].shows_target and not trace[at - 1].shows_target][:1])
    # What it compares with was read before some steps, and is a wrong guess without them.
    first_read = next((at for at, step in enumerate(route) if isinstance(step, steps.Read)), len(route))
    assumptions = (at for at, step in enumerate(route) if isinstance(step, steps.Assume))
    # What one user must not see, another rightly does.
    users = (at for at, step in enumerate(route) if isinstance(step, steps.As))
    kept = {*sending, *supplying, *assumptions, *users, *range(first_read, len(route))}
    for place in sending:  # With the form that each sends.
        while place > 0 and isinstance(route[place - 1], INPUTS):
            place -= 1
            kept.add(place)
    # Whatever is done to the thing that the expectation names, such as ticking the item off.
    named = _words(getattr(flow.steps[-1], "target", None) and flow.steps[-1].model_dump()["target"])
    return kept | {at for at in actions if named and named <= _words(route[at].model_dump(exclude_none=True))}


def _words(value: Any) -> set[str]:
    if isinstance(value, dict):
        told = (
            each
            for key, each in value.items()
            if key not in ("do", "expect", "role", "css", "xpath", "dialog")
        )
        return {word for each in told for word in _words(each)}
    return set(re.findall(r"\w+", value.casefold())) if isinstance(value, str) else set()


def _overlap(word: str, other: str) -> bool:
    """A search for "lem" supplies "Lemon"."""
    return word == other or (len(word) > 2 and word in other)
