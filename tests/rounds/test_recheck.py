"""A ticket's life over two nights of one project. Each letter is a button that may lack its name."""

from datetime import timedelta
from types import SimpleNamespace

import pytest

from qaloop.core.flow import Flow
from qaloop.core.project import find_project
from qaloop.core.record import now
from qaloop.core.tickets import Proof
from qaloop.rounds import recheck
from qaloop.rounds.job import Job
from qaloop.sandbox.workspace import open_workspace
from qaloop.tracker.tracker import Tracker
from tests.support.projects import STATIC, commit, git, make_project
from tests.support.site import HEAD
from tests.support.tickets import RECEIPT, finding

pytestmark = pytest.mark.xdist_group("recheck")

MENDED, REMOVED, DISMISSED, WAITING, LOST, SQUASHED, FLAKY, BRANCH_MADE, BRANCH_SEEN = LETTERS = "abcdefghi"
RETIRED, OWN = "j", "k"
CONFIG = STATIC + 'build = "test ! -e broken"\n[tickets]\ndating = "0.001s"\n'


def page(unnamed, without=""):
    buttons = (
        f'<button id="{letter}" style="padding: 20px">{"" if letter in unnamed else letter}</button>'
        for letter in (*LETTERS, OWN)
        if letter not in without
    )
    return {"index.html": HEAD + "<h1>Shop</h1>" + "".join(buttons)}


def flow(letter, walker="unnamed-control"):
    expectation = {"expect": "walker", "walker": walker, "target": {"css": f"#{letter}"}}
    return Flow(steps=[{"do": "goto", "url": "/"}, expectation])


async def night(folder, tracker, is_spare_time=False):
    with open_workspace(find_project(folder)) as workspace:
        hour, base = timedelta(hours=1), workspace.source.base_commit
        number = tracker.nights.begin(now() + hour, base, None).id
        times = {"deadline": now() + hour, "limit": hour, "is_spare_time": is_spare_time}
        job = Job(
            kind="recheck",
            night=number,
            number=1,
            workspace=workspace,
            commit=base,
            branch=None,
            budget_usd=0,
            **times,
        )
        ended = await recheck.run(job, lambda event: tracker.nights.record(number, 1, event))
    return SimpleNamespace(ended=ended, **{ticket.title: ticket for ticket in tracker.tickets.in_states()})


def on_branch(folder, branch, files):
    git(folder, "switch", "--quiet", "--create", branch)
    made = commit(folder, files)
    git(folder, "switch", "--quiet", "main")
    return made


@pytest.fixture(scope="module")
async def nights(tmp_path_factory):
    faulty = set(LETTERS + OWN) - {BRANCH_MADE}
    folder = make_project(tmp_path_factory.mktemp("life") / "shop", page(faulty), CONFIG)
    tracker, first = Tracker(find_project(folder)), git(folder, "rev-parse", "HEAD")
    tip = on_branch(folder, "qaloop/night", page(faulty - {WAITING, SQUASHED} | {BRANCH_MADE}))
    lost = on_branch(folder, "qaloop/lost", page(faulty - {LOST}))
    git(folder, "branch", "--quiet", "--delete", "--force", "qaloop/lost")
    proofs = {FLAKY: Proof(10, 8, first)} | dict.fromkeys((BRANCH_MADE, BRANCH_SEEN), Proof(3, 3, tip, False))
    flows = {letter: flow(letter) for letter in LETTERS} | {RETIRED: flow("a", "retired-walker")}
    ids = {
        letter: tracker.tickets.file(finding(letter, flow=its), proofs.get(letter, Proof(3, 3, first)), None)[
            0
        ].id
        for letter, its in flows.items()
    }
    tracker.triage.file(OWN, flow=flow(OWN))
    tracker.triage.dismiss([ids[DISMISSED]])
    for letter, fix in ((WAITING, tip), (SQUASHED, tip), (LOST, lost)):
        tracker.tickets.record_fix(ids[letter], "patch", RECEIPT, fix, "qaloop/night")

    faulty = {WAITING, LOST, OWN}
    commit(folder, page(faulty, without=REMOVED))
    one = await night(folder, tracker)

    git(folder, "branch", "--quiet", "--delete", "--force", "qaloop/night")
    tracker.triage.dismiss([ids[WAITING], ids[LOST], one.k.id])
    commit(folder, {"notes.txt": "1"})
    git(folder, "switch", "--quiet", "--create", "feature")
    culprit = commit(folder, page({MENDED}), "Tidy the buttons")
    commit(folder, {"notes.txt": "2"})
    git(folder, "switch", "--quiet", "main")
    git(folder, "merge", "--quiet", "--no-ff", "--no-edit", "feature")
    commit(folder, {"broken": ""})
    (folder / "broken").unlink()
    commit(folder, {"notes.txt": "3"})
    commit(folder, {"notes.txt": "4"})
    checkout = (
        git(folder, "status", "--porcelain"),
        git(folder, "for-each-ref"),
        git(folder, "worktree", "list"),
    )
    two = await night(folder, tracker, is_spare_time=True)
    after = git(folder, "status", "--porcelain"), git(folder, "for-each-ref"), git(folder, "worktree", "list")
    return SimpleNamespace(one=vars(one), two=vars(two), culprit=culprit, is_untouched=checkout == after)


def test_a_ticket_closes_after_the_user_s_own_fix_or_a_squash_merge(nights):
    assert nights.one[MENDED].state == nights.one[SQUASHED].state == "closed"
    assert "passes on main" in nights.one[MENDED].history[-1].text


def test_a_flaky_ticket_needs_more_passes_than_a_proved_one(nights):
    assert [(nights.one[each].state, nights.one[each].passes) for each in (MENDED, FLAKY)] == [
        ("closed", 3),
        ("closed", 5),
    ]


def test_a_fix_waits_while_a_branch_holds_it_and_reopens_when_none_does(nights):
    assert nights.one[WAITING].state == "fixed"
    assert (nights.one[LOST].state, nights.one[LOST].fix_commit) == ("open", None)


def test_a_dismissed_ticket_is_left_alone(nights):
    assert (nights.two[DISMISSED].state, nights.two[DISMISSED].rechecked) == ("dismissed", None)


def test_steps_that_no_longer_apply_are_flagged_until_they_do(nights):
    for letter in (REMOVED, RETIRED):
        ticket = nights.one[letter]
        assert (ticket.state, ticket.flags, ticket.may_be_fixed_unasked) == ("open", ("stale",), False)
    assert [change.kind for change in nights.two[REMOVED].history] == [
        "filed",
        "flagged",
        "unflagged",
        "closed",
    ]
    assert [change.kind for change in nights.two[RETIRED].history] == ["filed", "flagged"]


def test_what_was_seen_on_a_night_s_branch_closes_only_if_the_base_had_it_or_the_branch_is_gone(nights):
    assert nights.one[BRANCH_SEEN].state == "closed"
    assert (nights.one[BRANCH_MADE].state, nights.one[BRANCH_MADE].flags) == ("open", ("branch-only",))
    assert nights.two[BRANCH_MADE].state == "closed"


def test_a_person_s_flow_that_fails_is_proved(nights):
    ticket = nights.one[OWN]
    assert (ticket.confidence, ticket.may_be_fixed_unasked, bool(ticket.screenshot)) == ("proved", True, True)


def test_a_closed_ticket_that_fails_again_is_a_regression(nights):
    assert (nights.two[MENDED].state, nights.two[MENDED].flags) == ("open", ("regression",))
    assert nights.two[SQUASHED].state == "closed"


def test_dating_skips_commits_that_do_not_build_and_looks_inside_a_merge(nights):
    ticket = nights.two[MENDED]
    assert ticket.first_bad_commit == nights.culprit
    assert "Tidy the buttons" in ticket.history[-1].text
    assert "skip" in ticket.probes.values()
    assert nights.is_untouched


def test_dating_that_would_outlast_its_budget_waits_for_spare_time(nights):
    assert "waits for spare time" in nights.one["ended"].summary
    assert not nights.one[WAITING].probes
