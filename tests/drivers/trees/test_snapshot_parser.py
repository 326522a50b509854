import json

import pytest

from qaloop.core.errors import AppError
from qaloop.core.nodes import Bounds
from qaloop.drivers.trees.snapshot_parser import parse_snapshot
from qaloop.drivers.trees.widgets import Widget

FIELD = Widget("textbox", 'Say "hi"', "one\n[two]", ("selected",), Bounds(1, -2, 30.5, 4))
AS_JSON = {"role": "TextInput", "label": 'Say "hi"', "value": "one\n[two]", "states": ["selected"]}


@pytest.mark.parametrize(
    "snapshot",
    [
        '- textinput "Say \\"hi\\"" value="one\n[two]" [ref=e1, selected, box=1,-2,30.5,4]',
        'A\r\n- textbox "Say \\"hi\\"" value="one\\n[two]" [selected,checked=false] [box=1,-2,30.5,4]\r\n',
        [AS_JSON | {"bounds": [1, -2, 30.5, 4]}],
        json.dumps(
            {"role": "window", "children": [AS_JSON | {"rect": {"x": 1, "y": -2, "w": 30.5, "h": 4}}]}
        ),
    ],
)
def test_each_way_of_writing_a_widget_reads_the_same(snapshot):
    assert parse_snapshot(snapshot).children == (FIELD,)


def test_indentation_nests_and_a_text_stands_in_its_value():
    window = parse_snapshot(
        '- list\n  - listitem\n    - text "Milk" [ref=e3]\n  - listitem: Eggs\n- button "Add"'
    )
    (milk, eggs), add = window.children[0].children, window.children[1]
    assert (milk.children[0].value, milk.children[0].handle, eggs.value, add.name) == (
        "Milk",
        "e3",
        "Eggs",
        "Add",
    )


@pytest.mark.parametrize(
    "snapshot", ["[{", [7], [{"box": [1]}], "[" * 100_000, "x" * 6_000_000], ids=range(5)
)
def test_a_snapshot_that_cannot_be_read_is_the_apps_error(snapshot):
    with pytest.raises(AppError, match="The app's snapshot"):
        parse_snapshot(snapshot)


@pytest.mark.parametrize(
    "marks", ["ref=show-hidden", "ref=all.disabled", "ref=email-label", 'hint="is hidden now"', "name, label"]
)
def test_words_among_the_marks_that_are_no_state_change_nothing(marks):
    assert parse_snapshot(f"- textbox [{marks}]").children == (Widget("textbox"),)


def test_a_line_that_cannot_be_read_is_named_and_not_left_out():
    with pytest.raises(AppError, match=r'- button \[ref=e2\] "Ok"'):
        parse_snapshot('- text "Buy:\n- milk" [ref=e1]\n- button [ref=e2] "Ok"\n- text "End"')
