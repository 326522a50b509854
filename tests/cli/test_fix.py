"""`qaloop fix` through the real program: with a scripted model, and with an outside agent."""

import json
import subprocess
import sys
from types import SimpleNamespace

import pytest

from qaloop.core.events import CommandJudged
from tests.support.command_line import qaloop
from tests.support.fixing import NEW_TEST, PYTHON_CONFIG, PYTHON_SHOP, file_wrong_total
from tests.support.messages_api import MessagesApi, call
from tests.support.projects import git, make_project, use_model, write_files
from tests.support.tickets import tracker_in

pytestmark = pytest.mark.xdist_group("fix-command")

AGENT = """
import pathlib, subprocess, sys
prompt, (new_test, checkout) = sys.stdin.read(), sys.argv[1:]
def git(*words):
    subprocess.run(["git", "-c", "user.name=Agent", "-c", "user.email=a@example.test", *words], check=True)
if "has just refused" not in prompt:
    shop = pathlib.Path("shop.py")
    shop.write_text(shop.read_text().replace("prices[1:]", "prices"))
    pathlib.Path("tests/test_total.py").write_text(new_test)
    git("checkout", "-b", "mine")
    git("add", "--all")
    git("commit", "-m", "All done, all green")
    git("config", "agent.was", "here")
else:
    assert "No sentence in docs/requirements is new" in prompt
    pathlib.Path("docs/requirements/total.md").write_text("The first item counts too.\\n")
    pathlib.Path(checkout, "notes.txt").write_text("The user keeps working.\\n")
"""


def state_of(folder):
    questions = (
        "status --porcelain",
        "diff",
        "diff --cached",
        "stash list",
        "config --local --list",
        "reflog",
    )
    refs = [line for line in git(folder, "for-each-ref").splitlines() if "heads/qaloop/" not in line]
    return [*(git(folder, *question.split()) for question in questions), refs]


def test_a_red_gate_leaves_no_commit(tmp_path):
    folder = make_project(tmp_path / "shop", PYTHON_SHOP, PYTHON_CONFIG + "tries = 1\n")
    tracker = tracker_in(folder)
    file_wrong_total(tracker)
    script = [
        call("requirement_quote", text="The cart's total counts every item in it."),
        call("file_edit", path="shop.py", old="prices[1:])", new="prices)  # TODO"),
        call("command_run", command="git commit -am Done && git push"),
        call("fix_submit", summary="Count every item"),
        call("fix_submit", summary="Count every item", why_no_test="The flow is enough."),
    ]
    with MessagesApi(script) as api:
        use_model(folder, api)
        ran = qaloop(folder, "fix", "1", ANTHROPIC_API_KEY=api.key)

    assert ran.exit_code == 1, ran
    assert 'Refused at "The gate exits 0"' in ran.out
    assert git(folder, "for-each-ref", "--format=%(refname)") == "refs/heads/main"
    ticket = tracker.tickets.get(1)
    assert (ticket.state, ticket.failed_fixes, "# TODO" in ticket.patch) == ("open", 1, True)
    [attempt] = tracker.attempts.of_ticket(1)
    observed = {check.rule: check.observed for check in attempt.receipt.checks}
    assert observed["requirements"].startswith("The bug breaks docs/requirements/shop.md")
    assert "The flow is enough." in observed["own-tests"]
    subprocess.run(["git", "apply", "--check", attempt.patch_file], cwd=folder, check=True)
    [verdict] = tracker.nights.events(attempt.night, CommandJudged)
    assert (verdict.is_allowed, verdict.rule, verdict.command_class) == (False, "push", "push")


@pytest.fixture(scope="module")
def fixed(tmp_path_factory):
    """The project is one folder of a repository whose owner has work of every kind in progress."""
    top = make_project(tmp_path_factory.mktemp("outside"), {"notes.txt": "1\n"}, "")
    folder = top / "shop"
    command = json.dumps([sys.executable, "-c", AGENT, NEW_TEST, str(top)])
    write_files(folder, PYTHON_SHOP | {"qaloop.toml": f"{PYTHON_CONFIG}[model]\ncommand = {command}\n"})
    git(top, "add", "--all")
    git(top, "commit", "--message", "Open the shop")
    for step in (("stash",), ("add", "notes.txt"), ("status",)):
        write_files(top, {"notes.txt": f"{step}\n"})
        git(top, *step)
    tracker = tracker_in(folder)
    file_wrong_total(tracker)
    write_files(top, {"notes.txt": "The user keeps working.\n"})
    before = state_of(top)
    write_files(top, {"notes.txt": "Not yet.\n"})
    ran = qaloop(folder, "fix", "1", "--backend", "command")
    return SimpleNamespace(top=top, before=before, ran=ran, tracker=tracker, ticket=tracker.tickets.get(1))


def test_an_agent_that_calls_no_tool_is_judged_told_why_and_committed_once(fixed):
    assert fixed.ran.exit_code == 0, fixed.ran
    assert git(fixed.top, "rev-list", f"main..{fixed.ticket.fix_branch}") == fixed.ticket.fix_commit
    assert git(fixed.top, "show", "--format=", "--name-only", fixed.ticket.fix_commit).split() == [
        "shop/docs/requirements/total.md",
        "shop/qa/flows/1-the-total-leaves-out-the-first.json",
        "shop/shop.py",
        "shop/tests/test_total.py",
    ]
    refused, committed = fixed.tracker.attempts.of_ticket(1)
    assert (refused.outcome, committed.outcome) == ("refused", "committed")
    assert committed.before.read_bytes() != committed.after.read_bytes()


def test_the_commit_says_its_ticket_and_receipt(fixed):
    message = git(fixed.top, "log", "-1", "--format=%B", fixed.ticket.fix_commit)
    assert "qaloop ticket 1: The total leaves out the first item" in message
    assert all(f"- {check.name}" in message for check in fixed.ticket.receipt.checks)
    assert git(fixed.top, "log", "-1", "--format=%(trailers)", fixed.ticket.fix_commit) == "Qaloop-Ticket: 1"


def test_the_users_files_index_stash_config_and_branches_are_as_they_left_them(fixed):
    assert state_of(fixed.top) == fixed.before


def test_the_next_night_carries_the_unmerged_fix_to_its_own_branch(fixed):
    ran = qaloop(fixed.top / "shop", "run", "30m", "--only", "fix", "--backend", "command")
    carried = fixed.tracker.tickets.get(1)
    assert ran.exit_code == 0, ran
    assert carried.fix_branch != fixed.ticket.fix_branch
    assert git(fixed.top, "rev-parse", carried.fix_branch) == carried.fix_commit == fixed.ticket.fix_commit
