"""One night on the demo, with a scripted model, through the real program."""

import re
from pathlib import Path
from types import SimpleNamespace

import pytest

from qaloop.demo.project import make_demo
from tests.support.command_line import qaloop
from tests.support.messages_api import MessagesApi, call, fail
from tests.support.projects import git, go_deep_for, use_model

TITLE = "Search misses a note typed in other letter case"
TEST = """import unittest

from seed import sample


class SearchTest(unittest.TestCase):
    def test_search_ignores_letter_case(self) -> None:
        self.assertEqual([note.title for note in sample().find("lemon")], ["Lemon pasta"])
"""


def search_for_lemon(request):
    ref = re.search(r'searchbox "Search notes".*?\[ref=(\w+)\]', request.first_prompt)[1]
    return call("ui_type", ref=ref, text="lemon", submit=True)


def file_the_bug(request):
    return call(
        "ticket_file",
        title=TITLE,
        expected="Lemon pasta is listed.",
        actual="No note is listed.",
        severity="critical",
        same_as="new",
        expectation={"expect": "visible", "target": {"role": "link", "name": "Lemon pasta"}},
    )


FIX = [
    call("file_write", path="docs/requirements/search.md", content="Search ignores letter case.\n"),
    call("file_write", path="tests/test_search.py", content=TEST),
    call(
        "file_edit",
        path="notebook.py",
        old="query.strip() in text",
        new="query.strip().casefold() in text.casefold()",
    ),
    call("fix_submit", summary="Ignore letter case in search"),
]


class Model:
    """Explores once, fixes what it found, declines the rest, and then has no credit left."""

    def __init__(self):
        self.exploring = [search_for_lemon, file_the_bug, lambda _: call("finish", summary="Tried search.")]

    def __call__(self, request):
        if "verdict" in request.tool_names:
            quote = "Upper and lower case match each other."
            return call("verdict", verdict="bug", quote=quote, reason="The search minds letter case.")
        if "fix_submit" not in request.tool_names:
            return self.exploring.pop(0)(request) if self.exploring else fail(402)
        if TITLE in request.first_prompt:
            return FIX[request.turn]
        return call("fix_decline", reason="It needs a decision.")


@pytest.fixture(scope="module")
def night(tmp_path_factory):
    folder = tmp_path_factory.mktemp("night") / "notes"
    make_demo(folder)
    with MessagesApi(Model()) as api:
        use_model(folder, api)
        go_deep_for(folder, None)
        (folder / "README.md").write_text("Work in progress.\n")
        before = git(folder, "status", "--porcelain"), git(folder, "rev-parse", "HEAD")
        ran = qaloop(folder, "run", "30m", ANTHROPIC_API_KEY=api.key)
    assert ran.exit_code == 0, ran
    assert not api.rejections
    tickets = qaloop(folder, "tickets", "--all", "--json").json
    return SimpleNamespace(folder=folder, ran=ran, before=before, tickets=tickets)


@pytest.mark.long
def test_a_night_goes_through_survey_explore_ticket_fix_and_commit(night):
    folder = night.folder
    rounds = {(each["kind"], each["outcome"]) for each in qaloop(folder, "status", "--json").json["rounds"]}
    assert {("survey", "done"), ("explore", "done"), ("fix", "committed")} <= rounds

    walkers = sorted(ticket["walker"] for ticket in night.tickets if ticket["walker"])
    assert walkers == ["contrast", "cut-off", "failed-request", "overlap", "script-error", "unnamed-control"]
    assert {ticket["confidence"] for ticket in night.tickets} == {"proved"}

    [fixed] = [ticket for ticket in night.tickets if ticket["state"] == "fixed"]
    [branch] = git(folder, "branch", "--list", "--format=%(refname:short)", "qaloop/*").split()
    assert fixed["title"] == TITLE
    assert re.fullmatch(r"qaloop/\d{4}-\d\d-\d\d", branch)
    assert git(folder, "rev-list", f"main..{branch}") == fixed["fix_commit"]
    assert "casefold" in git(folder, "show", f"{branch}:notebook.py")
    assert "The gate exits 0" in git(folder, "log", "-1", "--format=%B", branch)

    assert (git(folder, "status", "--porcelain"), git(folder, "rev-parse", "HEAD")) == night.before
    assert "uncommitted change (README.md)" in night.ran.out

    assert f"git merge {branch}" in Path(qaloop(folder, "report").out.strip()).read_text()

    assert qaloop(folder, "replay", fixed["id"]).exit_code == 1
    git(folder, "merge", "--quiet", branch)
    assert qaloop(folder, "replay", fixed["id"]).exit_code == 0
