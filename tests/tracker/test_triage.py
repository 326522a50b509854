import pytest

from qaloop.core.errors import UsageError
from qaloop.core.tickets import Proof
from tests.support.tickets import RECEIPT, file_ticket, finding

ACTIONS = {
    "accept": lambda triage: triage.accept([1, 2]),
    "dismiss": lambda triage: triage.dismiss([1, 2], "By design"),
    "close": lambda triage: triage.close([1, 2]),
    "duplicate": lambda triage: triage.mark_duplicate([1, 2], of=3),
    "reopen": lambda triage: triage.reopen([1, 2]),
    "reject": lambda triage: triage.reject_fix([1, 2], "Too broad"),
    "comment": lambda triage: triage.comment([1, 2], "Seen on Tuesday"),
    "severity": lambda triage: triage.set_severity([1, 2], "minor"),
    "label": lambda triage: triage.label([1, 2], add=["checkout"], remove=["bug"]),
}


@pytest.fixture
def triage(tracker):
    for title in ("One", "Two", "Three"):
        file_ticket(tracker, title)
    return tracker.triage


def seen(tracker):
    return [(each.model_dump(exclude={"history"}), each.comments) for each in tracker.tickets.in_states()]


@pytest.mark.parametrize("act", ACTIONS.values(), ids=ACTIONS)
def test_every_action_changes_several_tickets_and_is_undone_as_one(tracker, triage, act):
    for number in (1, 2):
        tracker.tickets.record_fix(number, "patch", RECEIPT, "a" * 40, "qaloop/night")
    before = seen(tracker)
    assert [ticket.id for ticket in act(triage).tickets] == [1, 2]
    assert [now == then for now, then in zip(seen(tracker), before, strict=True)] == [False, False, True]
    triage.undo()
    assert seen(tracker) == before
    assert tracker.tickets.get(1).history[-1].kind == "undone"


def test_undo_goes_further_back_each_time_until_nothing_is_left(tracker, triage):
    before = seen(tracker)
    triage.set_severity([1], "minor")
    triage.dismiss([1], "No")
    triage.reopen([1])
    assert [triage.undo([1]).tickets[0].state for _ in range(3)] == ["dismissed", "open", "open"]
    assert seen(tracker) == before
    with pytest.raises(UsageError, match="nothing to undo"):
        triage.undo()


def test_undo_never_overwrites_what_happened_since(tracker, triage):
    triage.dismiss([1])
    triage.reopen([1])
    tracker.lifecycle.close(1, "It passes.", None, None)
    with pytest.raises(UsageError, match="has changed since"):
        triage.undo()
    assert tracker.tickets.get(1).state == "closed"


def test_one_wrong_id_changes_nothing(tracker, triage):
    with pytest.raises(UsageError, match="no ticket 99"):
        triage.dismiss([1, 99])
    with pytest.raises(UsageError, match="Ticket 1 is open"):
        triage.reject_fix([1])
    assert tracker.search.counts() == {"open": 3}


def test_duplicates_never_form_a_ring(tracker, triage):
    triage.mark_duplicate([1], of=2)
    assert triage.mark_duplicate([3], of=1).tickets[0].duplicate_of == 2
    for number, of in ((2, 2), (2, 1)):
        with pytest.raises(UsageError, match="duplicate of itself"):
            triage.mark_duplicate([number], of)
    triage.reopen([1])
    triage.mark_duplicate([2], of=1)
    with pytest.raises(UsageError, match="cannot be undone"):
        triage.undo([1])


def test_a_duplicate_that_a_model_named_keeps_its_flow_and_can_be_undone(tracker, triage):
    ticket, _ = tracker.tickets.file(finding("Four", url="/four"), Proof(3, 3), None, same_as=1)
    assert (ticket.state, ticket.duplicate_of) == ("duplicate", 1)
    assert "/four" in ticket.flow_file.read_text()
    assert triage.undo([ticket.id]).tickets[0].state == "open"


def test_a_model_cannot_hide_a_failure_behind_a_closed_ticket(tracker, triage):
    triage.close([1])
    assert tracker.tickets.file(finding("Four"), Proof(3, 3), None, same_as=1)[0].state == "open"


def test_a_person_can_file_a_ticket_and_withdraw_it(tracker):
    [ticket] = tracker.triage.file("The logo is\nblurry \x1b[31m", url="/about").tickets
    assert (ticket.title, ticket.confidence, ticket.accepted) == ("The logo is blurry", "opinion", True)
    assert tracker.triage.undo().tickets[0].state == "dismissed"


def test_only_what_is_proved_and_backed_or_else_accepted_may_be_fixed_unasked(tracker):
    file_ticket(tracker, "A walker's")
    file_ticket(tracker, "A model's, against a requirement", walker=None, backing="Search ignores case.")
    file_ticket(tracker, "A model's alone", walker=None)
    file_ticket(tracker, "An opinion", walker=None, replays=0)
    file_ticket(tracker, "Flaky", failures=2)
    file_ticket(tracker, "Its fixes keep failing", severity="critical")
    for _ in range(2):
        tracker.tickets.record_failed_fix(6, "The gate was red.", None)
    assert [each.id for each in tracker.tickets.in_states() if each.may_be_fixed_unasked] == [1, 2]
    tracker.triage.accept([3, 4, 5, 6])
    assert [each.id for each in tracker.tickets.in_states() if each.may_be_fixed_unasked] == [1, 2, 3, 4, 6]


def test_a_fix_does_not_overrule_a_person_who_dismissed_the_ticket_meanwhile(tracker, triage):
    triage.dismiss([1])
    tracker.tickets.record_fix(1, "patch", RECEIPT, "a" * 40, "qaloop/night")
    assert tracker.tickets.get(1).state == "dismissed"
