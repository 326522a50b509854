"""A crash after a fix's commit has reached the branch, and before the tracker has been told."""

from datetime import timedelta

import pytest

from qaloop.core.record import now
from tests.support.command_line import qaloop
from tests.support.projects import commit, git, make_project
from tests.support.tickets import RECEIPT, file_ticket, tracker_in

BRANCH = "qaloop/tonight"


@pytest.fixture
def crashed(tmp_path):
    """The tracker, and the commit of ticket 1's fix."""
    folder = make_project(tmp_path, {".gitignore": ".qaloop/\n"})
    tracker = tracker_in(folder)
    tracker.nights.begin(now() + timedelta(hours=1), git(folder, "rev-parse", "HEAD"), BRANCH)
    tracker.tickets.record_attempt(file_ticket(tracker, "The total is wrong").id, "", RECEIPT)
    git(folder, "switch", "--quiet", "--create", BRANCH)
    made = commit(folder, {"total.txt": "3\n"}, "Count every item\n\nQaloop-Ticket: 1")
    git(folder, "switch", "--quiet", "main")
    return tracker, made


def test_stopping_the_night_adopts_the_commit_once(crashed, tmp_path):
    tracker, made = crashed
    assert [qaloop(tmp_path, "stop").exit_code for _ in range(2)] == [0, 0]

    ticket, [attempt] = tracker.tickets.get(1), tracker.attempts.of_ticket(1)
    assert (ticket.state, ticket.fix_commit, ticket.fix_branch) == ("fixed", made, BRANCH)
    assert (attempt.outcome, attempt.summary, "+3" in attempt.patch) == (
        "committed",
        "Count every item",
        True,
    )
    assert f"git merge {BRANCH}" in qaloop(tmp_path, "report", "--format=markdown", "--output=-").out


def test_a_fix_that_was_being_carried_over_moves_to_the_new_branch(crashed, tmp_path):
    tracker, made = crashed
    tracker.tickets.record_fix(1, "", RECEIPT, "a" * 40, "qaloop/earlier")
    qaloop(tmp_path, "stop")

    assert (tracker.tickets.get(1).fix_commit, tracker.attempts.of_ticket(1)[0].outcome) == (made, "carried")


def test_a_fix_that_a_person_has_rejected_since_is_not_adopted(crashed, tmp_path):
    tracker, made = crashed
    tracker.tickets.record_fix(1, "", RECEIPT, made, BRANCH)
    tracker.triage.reject_fix([1])
    qaloop(tmp_path, "stop")

    assert tracker.tickets.get(1).state == "open"
