"""The branch on offer holds exactly the fixes that stand."""

import shlex

import pytest

from qaloop.gate.merging import update_branches
from qaloop.gate.queue import fixes_to_carry
from qaloop.sandbox.source import find_source
from tests.support.command_line import qaloop
from tests.support.mornings import BRANCH, Morning
from tests.support.projects import commit, git, make_project

APART = ({"a.txt": "mended\n"}, {"b.txt": "mended\n"})
USING = ({"a.txt": "def tidy_up(): pass\n"}, {"b.txt": "tidy_up()\n"})


def fixed(folder, fixes=APART):
    """A night that is still open, and has fixed a ticket with each of these."""
    morning = Morning(make_project(folder, {"a.txt": "broken\n", "b.txt": "broken\n"})).begin()
    morning.commits = [morning.fix(morning.file(f"Fault {at}"), files) for at, files in enumerate(fixes, 1)]
    return morning


def update(morning, **more):
    return update_branches(morning.project, morning.tracker, **more)


def run_what_is_offered(morning):
    """What the files say afterwards."""
    [offer] = update(morning).offers
    git(morning.folder, *shlex.split(offer.command)[1:])
    return [(morning.folder / name).read_text().strip() for name in ("a.txt", "b.txt")]


@pytest.mark.parametrize(
    ("action", "number", "then"),
    [
        ("reject_fix", 2, ["mended", "broken"]),
        ("reject_fix", 1, ["broken", "mended"]),
        ("dismiss", 1, ["broken", "mended"]),
        ("reopen", 1, ["broken", "mended"]),
        ("mark_duplicate", 2, ["mended", "broken"]),
    ],
)
def test_the_command_on_offer_does_not_bring_a_refused_fix(tmp_path, action, number, then):
    morning = fixed(tmp_path).end()
    getattr(morning.tracker.triage, action)([number], *[1] * (action == "mark_duplicate"))
    assert update(morning).news == [f"The fix of #{number} is taken off {BRANCH}."]
    assert morning.tracker.tickets.get(3 - number).fix_commit == git(tmp_path, "rev-parse", BRANCH)
    assert run_what_is_offered(morning) == then


def test_the_command_line_keeps_the_branch_in_step(tmp_path):
    fixed(tmp_path).end()
    assert f"The fix of #1 is taken off {BRANCH}." in qaloop(tmp_path, "ticket", 1, "reject").out
    assert f"git merge {BRANCH}" in qaloop(tmp_path, "ticket", 2).out
    git(tmp_path, "merge", "--quiet", BRANCH)
    assert [each["flags"] for each in qaloop(tmp_path, "tickets", "--all", "--json").json] == [[], ["merged"]]


def test_closing_a_fixed_ticket_refuses_nothing(tmp_path):
    morning = fixed(tmp_path).end()
    morning.tracker.triage.close([1])
    assert update(morning).offers[0].tickets == (1, 2)
    assert run_what_is_offered(morning) == ["mended", "mended"]


@pytest.mark.parametrize("numbers", [[1], [2], [1, 2]])
def test_undo_brings_back_the_very_same_commits_even_after_git_has_pruned(tmp_path, numbers):
    morning = fixed(tmp_path).end()
    morning.tracker.triage.reject_fix(numbers)
    update(morning)
    git(tmp_path, "reflog", "expire", "--expire=now", "--all")
    git(tmp_path, "gc", "--quiet", "--prune=now")
    morning.tracker.triage.undo()
    assert update(morning).offers[0].tickets == (1, 2)
    assert git(tmp_path, "rev-list", "--reverse", f"main..{BRANCH}").split() == morning.commits
    assert [each.fix_commit for each in morning.tracker.tickets.in_states("fixed")] == morning.commits
    assert update(morning).news == []


def test_undo_after_the_rest_was_merged_and_the_branch_deleted_offers_that_fix_alone(tmp_path):
    morning = fixed(tmp_path).end()
    morning.tracker.triage.reject_fix([1])
    run_what_is_offered(morning)
    git(tmp_path, "branch", "--delete", BRANCH)
    morning.tracker.triage.undo()
    assert update(morning).offers[0].tickets == (1,)
    assert run_what_is_offered(morning) == ["mended", "mended"]


@pytest.mark.parametrize(
    "fixes",
    [
        ({"a.txt": "mended\n"}, {"a.txt": "mended twice\n"}),
        USING,
    ],
    ids=["the same lines", "a name that it defines"],
)
def test_a_later_fix_that_depends_on_a_dropped_one_leaves_and_returns_with_it(tmp_path, fixes):
    morning = fixed(tmp_path, fixes).end()
    morning.tracker.triage.reject_fix([1])
    assert "The fix of #2 depends on that of #1" in update(morning).news[-1]
    assert (morning.tracker.tickets.get(2).state, update(morning).offers) == ("open", [])
    assert git(tmp_path, "rev-list", f"main..{BRANCH}") == ""

    morning.tracker.triage.undo([1])
    update(morning)
    assert [each.fix_commit for each in morning.tracker.tickets.in_states("fixed")] == morning.commits
    assert git(tmp_path, "rev-parse", BRANCH) == morning.commits[-1]


def test_fixes_that_only_add_to_the_end_of_the_same_files_do_not_depend_on_each_other(tmp_path):
    morning = Morning(make_project(tmp_path, {"needs.md": "- Zero\n", "test_it.py": "import it\n"})).begin()
    needs, tests = "- Zero\n", "import it\n"
    for name in ("one", "two"):
        needs, tests = f"{needs}- {name}\n", f"{tests}\n\ndef test_{name}():\n    it.{name}()\n"
        morning.fix(morning.file(name), {"needs.md": needs, "test_it.py": tests})
    morning.end().tracker.triage.reject_fix([1])
    assert update(morning).offers[0].tickets == (2,)
    assert git(tmp_path, "show", f"{BRANCH}:needs.md") == "- Zero\n- two"
    assert git(tmp_path, "show", f"{BRANCH}:test_it.py") == "import it\n\n\ndef test_two():\n    it.two()"


def test_the_next_night_carries_what_is_left(tmp_path):
    morning = fixed(tmp_path).end()
    morning.tracker.triage.reject_fix([1])
    update(morning)
    assert [each.id for each in fixes_to_carry(morning.tracker, find_source(morning.project))] == [2]


@pytest.mark.parametrize("why", ["it is checked out", "it holds commits"])
def test_a_branch_that_is_the_users_now_stays_and_its_good_commits_are_offered(tmp_path, why):
    morning = fixed(tmp_path / "app").end()
    git(morning.folder, "worktree", "add", "--quiet", tmp_path / "trying", BRANCH)
    if why == "it holds commits":
        commit(tmp_path / "trying", {"mine.txt": "mine\n"})
        git(morning.folder, "worktree", "remove", tmp_path / "trying")
    tip = git(morning.folder, "rev-parse", BRANCH)
    morning.tracker.triage.reject_fix([1])
    [said] = update(morning).news
    assert f"Do not merge {BRANCH} yet: it still holds the refused fix of #1, since {why}" in said
    assert run_what_is_offered(morning) == ["broken", "mended"]
    assert git(morning.folder, "rev-parse", BRANCH) == tip


def test_a_running_night_takes_a_fix_off_its_branch_only_between_fixes(tmp_path):
    morning = fixed(tmp_path)
    lock = morning.tracker.nights.lock
    assert lock.try_acquire()
    try:
        morning.tracker.triage.reject_fix([2])
        lock.beat(morning.night)
        assert "a night is at work on it" in update(morning).offers[0].warning
        assert git(tmp_path, "rev-parse", BRANCH) == morning.commits[1]
        assert not update(morning, is_between_fixes=True).offers[0].warning
        assert git(tmp_path, "rev-parse", BRANCH) == morning.commits[0]
    finally:
        lock.release()


@pytest.mark.parametrize("how", [["merge"], ["merge", "--squash"], ["cherry-pick", f"{BRANCH}^"]])
def test_a_merge_is_noticed_at_once_and_closes_nothing(tmp_path, how):
    morning = fixed(tmp_path).end()
    commit(tmp_path, {"later.txt": "work\n"})
    git(tmp_path, *how, BRANCH)
    git(tmp_path, "commit", "--quiet", "--allow-empty", "--message", "Take the fixes")
    assert update(morning).offers == []
    assert [(each.state, each.flags) for each in morning.tracker.tickets.in_states()] == [
        ("fixed", ("merged",))
    ] * 2
    morning.tracker.triage.reject_fix([1])
    assert "is on main already" in update(morning).news[0]


def test_trying_the_branch_or_taking_a_merge_back_leaves_the_fixes_waiting(tmp_path):
    morning = fixed(tmp_path).end()
    git(tmp_path, "switch", "--quiet", BRANCH)
    assert update(morning).offers[0].tickets == (1, 2)
    git(tmp_path, "switch", "--quiet", "main")
    git(tmp_path, "merge", "--quiet", morning.commits[0])
    assert update(morning).offers[0].tickets == (2,)
    git(tmp_path, "reset", "--quiet", "--hard", "HEAD^")
    assert update(morning).offers[0].tickets == (1, 2)


def test_a_branch_that_the_user_deleted_is_not_made_again(tmp_path):
    morning = fixed(tmp_path).end()
    git(tmp_path, "branch", "-D", BRANCH)
    [offer] = update(morning).offers
    assert (offer.command, git(tmp_path, "branch", "--list", BRANCH)) == ("", "")
    assert "is gone" in offer.warning


def test_what_a_person_has_amended_stays_when_another_fix_is_dropped(tmp_path):
    morning = fixed(tmp_path).end()
    git(tmp_path, "switch", "--quiet", "--detach", morning.commits[0])
    (tmp_path / "a.txt").write_text("amended\n")
    git(tmp_path, "commit", "--quiet", "--all", "--amend", "--no-edit")
    git(tmp_path, "cherry-pick", morning.commits[1])
    git(tmp_path, "branch", "--force", BRANCH)
    git(tmp_path, "switch", "--quiet", "main")
    morning.tracker.triage.reject_fix([2])
    assert run_what_is_offered(morning) == ["amended", "broken"]


def test_the_commits_on_offer_leave_out_one_that_needs_a_refused_fix_and_keep_a_closed_ones(tmp_path):
    morning = fixed(tmp_path / "app", (*USING, {"c.txt": "c\n"}, {"d.txt": "d\n"})).end()
    git(morning.folder, "worktree", "add", "--quiet", tmp_path / "trying", BRANCH)
    morning.tracker.triage.close([3])
    morning.tracker.triage.reject_fix([1])
    [offer] = update(morning).offers
    assert offer.tickets == (3, 4) and "#2 depends on that of #1, and is left out" in offer.warning


def test_a_closed_tickets_fix_leaves_with_the_one_that_it_needs_and_returns_with_it(tmp_path):
    morning = fixed(tmp_path, USING).end()
    morning.tracker.triage.close([2])
    morning.tracker.triage.reject_fix([1])
    assert "The fix of #2 depends on that of #1" in update(morning).news[-1]
    morning.tracker.triage.undo()
    update(morning)
    assert git(tmp_path, "rev-parse", BRANCH) == morning.commits[-1]
