"""Steps that a person can follow."""

import pytest

from qaloop.core.config import AppConfig
from qaloop.core.flow import Flow
from qaloop.core.plugins import plugin_names
from qaloop.core.targets import Target
from qaloop.reports.backlog import CAUSES
from qaloop.reports.steps import HOW_TO_SEE, instructions
from tests.support.tickets import finding

APP = AppConfig(url="http://localhost/")
ROW = {"role": "row", "text": "Milk"}


def told(*steps, app=APP, head=None, **more):
    flow = Flow.model_validate({"version": 2, "steps": steps, **(head or {})})
    return instructions(finding(flow=flow, **more), app)


def test_a_walkers_check_becomes_something_to_do():
    check = {
        "expect": "walker",
        "walker": "unnamed-control",
        "target": {"role": "button", "css": "button.square"},
    }
    assert told({"do": "goto", "url": "/"}, check, targets=(Target(role="button"),)).steps == [
        "Open /",
        "Go to the button that the picture outlines with a screen reader, or inspect its accessible name",
    ]


def test_it_says_as_whom_and_at_what_size():
    phone = {"viewport": (390, 844), "device": "phone", "theme": "dark"}
    assert told({"do": "reload"}, head=phone).start == (
        "From a clean start, as a visitor, on a phone of 390×844, in the dark theme"
    )
    with_login = APP.model_copy(update={"login": "qa/login.json"})
    assert (
        "as the first user (logged in by qa/login.json), in a window of 1280×800"
        in told({"do": "reload"}, app=with_login).start
    )


def test_it_names_each_user_and_the_mail_to_open():
    app = AppConfig(url=APP.url, login="qa/login.json", users={"bob": {"login": "qa/bob.json"}})
    turns = [{"do": "as", "user": user} for user in ("bob", "visitor")]
    said = told(*turns, {"do": "open_mail", "to": "bob@example.test"}, app=app)
    assert "as bob (logged in by qa/bob.json)" in said.start
    assert said.steps == ["Go on as bob", "Go on as a visitor", "Open the newest mail to bob@example.test"]


@pytest.mark.parametrize(
    ("step", "said"),
    [
        (
            {"do": "click", "target": {"role": "button", "name": "Delete", "nth": 1, "within": ROW}},
            'Click the 2nd "Delete" button in the row with "Milk"',
        ),
        (
            {"do": "type", "target": {"role": "textbox", "name": "Title"}, "text": "a"},
            'Type "a" into the "Title" field',
        ),
        ({"expect": "visible", "target": {"text": "Milk"}}, 'Expect the text "Milk" to be visible'),
        (
            {"assume": "count", "target": {"role": "link"}, "at_least": 2},
            "Before going on, expect at least 2 links",
        ),
        ({"read": "rows", "target": {"role": "listitem"}}, 'Note what each list item says, as "rows"'),
        (
            {"do": "click", "target": {"role": "link", "name": "${rows[2].text}"}},
            'Click the "[the 3rd of rows]" link',
        ),
        (
            {"do": "click", "target": {"role": "link", "nth": "${size(rows) - 1}", "within": ROW}},
            'Click one link in the row with "Milk"',
        ),
    ],
)
def test_elements_are_named_as_a_person_would(step, said):
    assert told(step).steps == [said]


def test_a_broken_rule_is_told_without_its_expression():
    said = told({"expect": "holds", "that": "1 == 2"}, actual="Expect that 1 == 2: the count is 6, not 3.")
    assert (said.steps, said.does) == (
        ["Compare what you see with what should happen"],
        "The count is 6, not 3.",
    )


def test_the_walkers_that_the_reports_name_exist():
    assert {*HOW_TO_SEE, *CAUSES} <= set(plugin_names("walker"))
