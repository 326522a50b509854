"""The finding of a flow that fails, whether a person, a model or a rule stated it."""

from typing import Any

from qaloop.core.findings import Finding
from qaloop.core.flow import Flow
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
