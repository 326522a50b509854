import pytest

from qaloop.core.flow import Flow
from qaloop.proof.flow_findings import finding_of_flow

STEPS = [{"do": "goto", "url": "/"}, {"expect": "visible", "target": {"text": "Tea"}}]


@pytest.mark.parametrize(
    ("flow", "when"),
    [
        ({"steps": STEPS}, "no particular width or theme"),
        ({"steps": STEPS, "viewport": [390, 844]}, "390 px wide"),
        ({"steps": STEPS[:1]}, "1280 px wide, light"),
    ],
)
def test_the_usual_window_is_not_blamed_for_a_failure_that_was_seen_in_it(flow, when):
    assert finding_of_flow(Flow.model_validate(flow), title="A", expected="", actual="", url="/").when == when
