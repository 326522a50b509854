import pytest

from qaloop.core.flow import Flow
from qaloop.proof.essential_steps import AfterStep, essentials, is_wrong_whatever_came_before
from tests.proof.steps import click, enter, goto, hidden, status, visible


def kept(*steps, writes=(), sent_at=None, is_there_anyway=False):
    """`sent_at` is the step that empties the field which step 1 filled."""
    trace = [
        AfterStep("/", ("POST /",) * (at in writes), unsent=frozenset({1} if at < (sent_at or 99) else ()))
        for at in range(len(steps) - 1)
    ]
    return sorted(essentials(Flow(steps=steps), trace, is_there_anyway))


def test_an_absence_keeps_the_last_action_the_writes_and_what_supplied_the_value():
    steps = (
        goto(),
        enter("Milk"),
        click("Help"),
        click("Save"),
        click("Help"),
        click("List"),
        visible("Milk"),
    )
    assert kept(*steps, writes=[3], sent_at=3) == [1, 3, 5]


def test_a_save_that_sends_no_request_is_kept_because_it_emptied_the_field():
    assert kept(
        goto(), enter("Milk"), click("Add"), click("Help"), click("All"), visible("Milk"), sent_at=2
    ) == [1, 2, 4]


def test_a_search_supplies_the_word_that_it_begins():
    assert kept(goto(), enter("lem"), click("Help"), click("Find"), visible("Lemon pasta")) == [1, 3]


def test_a_form_keeps_its_fields_and_an_item_what_was_done_to_it():
    assert kept(goto(), enter("2", "Amount"), click("Update"), status("20 €")) == [1, 2]
    assert kept(goto(), click("Tick Milk"), click("Help"), click("Active"), hidden("Milk")) == [1, 3]


def test_something_that_has_appeared_needs_no_write_but_a_removal():
    steps = (goto(), click("Like"), click("Delete"), click("Close"), hidden("Oops"))
    assert kept(*steps, writes=[1, 2]) == [2, 3]
    assert kept(*steps, writes=[1, 2], is_there_anyway=True) == [1, 2, 3]


@pytest.mark.parametrize(
    ("steps", "observed", "is_wrong"),
    [
        ([{"expect": "walker", "walker": "overlap"}], "", True),
        ([status("5 €")], 'it is "NaN €"', True),
        ([hidden("Something went wrong")], "it is visible", True),
        ([status("5 €")], 'it is "4 €"', False),
        ([hidden("Title is required")], "it is visible", False),
        ([enter("Milk"), status("Milk")], 'it is "undefined"', False),
    ],
)
def test_only_what_no_steps_could_justify_is_shrunk_freely(steps, observed, is_wrong):
    assert is_wrong_whatever_came_before(Flow(steps=steps), observed) == is_wrong
