import re

from qaloop.core.nodes import Node
from qaloop.tools.lines import lines_of
from qaloop.tools.snapshot import MAX_CHARACTERS, from_offset, matching, snapshot_text


def item(number):
    return Node("text", value=f"Item {number}"), Node("button", "Edit", ref=f"e{number}")


PAGE = Node(
    "document",
    children=(Node("heading", "Stock"), *(node for n in range(900) for node in item(n)), Node("link", "End")),
)


def test_items_that_no_row_holds_together_are_folded_too():
    assert snapshot_text(lines_of(PAGE.children)).splitlines()[-5:] == [
        '- button "Edit" [ref=e19]',
        "… 879 more text + button (ui_snapshot offset=41, or find)",
        "- text: Item 899",
        '- button "Edit" [ref=e899]',
        '- link "End"',
    ]


def test_following_the_offsets_reaches_each_line_once():
    lines, offset, seen = lines_of(PAGE.children), 0, []
    while offset is not None:
        page = from_offset(lines, offset)
        assert len(page) < MAX_CHARACTERS + 100
        seen += re.findall(r"Item (\d+)", page)
        offset = next((int(each) for each in re.findall(r"offset=(\d+)", page)), None)
    assert seen == [str(number) for number in range(900)]


def test_a_found_text_comes_with_its_controls():
    assert matching(PAGE, "item 456", 0) == '- text: Item 456\n- button "Edit" [ref=e456]'
