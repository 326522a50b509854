import pytest

from qaloop.drivers.capabilities import Unable
from qaloop.drivers.mcp.tool_schemas import ToolSchemas
from qaloop.drivers.trees.surface import Located
from qaloop.drivers.trees.widgets import Widget

CARD, LANE = (
    Located(Widget("listitem", handle="e1"), (10.4, 20)),
    Located(Widget("list", handle="e2"), (110, 50)),
)


def drag_arguments(arguments, required=""):
    schemas = ToolSchemas(
        {"ui_drag": {"properties": dict.fromkeys(arguments.split()), "required": required.split()}}
    )
    schemas.check("ui_drag", told := schemas.drag_arguments(CARD, LANE, 0, 0))
    return told


@pytest.mark.parametrize(
    ("arguments", "required", "told"),
    [
        ("ref to dx dy", "", {"ref": "e1", "to": "e2"}),
        ("ref to dx dy", "dx dy", {"ref": "e1", "to": "e2", "dx": 0, "dy": 0}),
        ("x y dx dy", "", {"x": 10, "y": 20, "dx": 100, "dy": 30}),
        ("x1 y1 x2 y2", "", {"x1": 10, "y1": 20, "x2": 110, "y2": 50}),
    ],
)
def test_a_drag_is_told_in_the_arguments_that_the_tool_lists(arguments, required, told):
    assert drag_arguments(arguments, required) == told


@pytest.mark.parametrize(("arguments", "required"), [("points", ""), ("ref", ""), ("ref to pen", "pen")])
def test_a_drag_that_the_tool_would_not_understand_is_refused_and_not_sent(arguments, required):
    with pytest.raises(Unable, match="ui_drag"):
        drag_arguments(arguments, required)
