"""The finding of a flow that fails, whether a person, a model or a rule stated it."""

from typing import Any

from qaloop.core.conditions import DESKTOP
from qaloop.core.findings import Finding
from qaloop.core.flow import Flow
from qaloop.core.steps import ChangeCondition, Expectation
from qaloop.core.text import one_line
from qaloop.proof import fingerprints

LONGEST_TEXT = 1_000


def finding_of_flow(flow: Flow, *, title: str, expected: str, actual: str, url: str, **own: Any) -> Finding:
    """The flow ends with the step that fails. `own` has the fields that are not to be as usual."""
    condition = flow.condition
    usual = {
        "severity": "major",
        "targets": tuple(filter(None, [getattr(flow.steps[-1], "target", None)])),
        "widths": ((condition.width, condition.width),),
        "themes": (condition.theme,),
        "conditions": (condition,),
        "depends_on": _what_may_matter(flow),
        "fingerprint": own.get("fingerprint") or fingerprints.of_steps(flow),
    }
    return Finding(
        walker=None,
        title=one_line(title),
        expected=one_line(expected, LONGEST_TEXT),
        actual=one_line(actual, LONGEST_TEXT),
        url=url,
        flow=flow,
        **usual | own,
    )


def _what_may_matter(flow: Flow) -> tuple[str, ...]:
    """Until it is localised. An opinion is about looks, and an unusual window may well be the cause."""
    if not isinstance(flow.steps[-1], Expectation) or any(
        isinstance(each, ChangeCondition) for each in flow.steps
    ):
        return "width", "theme"
    is_unusual = {"width": flow.condition.width != DESKTOP.width, "theme": flow.theme != DESKTOP.theme}
    return tuple(filter(is_unusual.get, is_unusual))
