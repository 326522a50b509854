from datetime import timedelta

import pytest

from qaloop.core.record import now
from qaloop.tracker.search import Query
from tests.support.tickets import file_ticket, finding, tracker_in


@pytest.fixture(scope="module")
def stocked(tmp_path_factory):
    tracker = tracker_in(tmp_path_factory.mktemp("search"))
    file_ticket(tracker, "The black & white logo can't be seen", severity="minor")
    file_ticket(tracker, "Sign-in hides behind the footer", url="/account/login", labels=("bug", "novice"))
    file_ticket(tracker, "Café menu is cut off", severity="critical", actual="The footer covers it.")
    file_ticket(tracker, "保存ボタンが隠れている", failures=1)
    file_ticket(tracker, "Deleted notes come back", replays=0, labels=("usability", "novice"))
    tracker.triage.dismiss([5], "By design: there is a wastebasket")
    tracker.triage.comment([1], "Ask the designer")
    return tracker


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("black & white", [1]),
        ("can't", [1]),
        ("sign-in", [2]),
        ("/account/login", [2]),
        ("foot", [2, 3]),
        ("footer cafe", [3]),
        ("ボタン", [4]),
        ("designer", [1]),
        ("wastebasket", [5]),
        ("#3", [3]),
        ("&", [1]),
        ("9" * 30, []),
        ('" OR title:* NEAR(a b) -- \x00', []),
        ("logo OR menu", []),
    ],
)
def test_whatever_is_typed_is_searched_for_as_words(stocked, text, numbers):
    assert stocked.search.numbers(Query(text=text, order="relevance")) == numbers


@pytest.mark.parametrize(
    ("query", "numbers"),
    [
        (Query(), [3, 2, 4, 5, 1]),
        (Query(states=("dismissed",)), [5]),
        (Query(severities=("minor", "critical"), order="oldest"), [1, 3]),
        (Query(confidences=("flaky", "opinion"), order="newest"), [5, 4]),
        (Query(labels=("novice", "bug")), [2]),
        (Query(text="footer", severities=("critical",)), [3]),
        (Query(flags=("regression",)), []),
    ],
)
def test_filters_narrow_the_list(stocked, query, numbers):
    assert [ticket.id for ticket in stocked.search.page(query).tickets] == numbers


def test_a_page_says_how_many_match_in_all(stocked):
    page = stocked.search.page(Query(offset=1, limit=2))
    assert ([ticket.id for ticket in page.tickets], page.total) == ([2, 4], 5)
    assert stocked.search.counts() == {"open": 4, "dismissed": 1}
    assert stocked.search.labels() == ["bug", "novice", "usability"]


def test_similar_tickets_include_dismissed_ones_and_other_forms_of_a_word(stocked):
    assert stocked.search.similar(finding("Deleting a note does nothing"))[0].id == 5
    assert stocked.search.similar("the and a") == []


def test_what_was_found_and_closed_is_counted_by_night(tracker):
    first = tracker.nights.begin(now() + timedelta(hours=1), None, None).id
    for title in "abc":
        file_ticket(tracker, title, night=first)
    tracker.triage.close([1])
    second = tracker.nights.begin(now() + timedelta(hours=1), None, None).id
    tracker.lifecycle.close(2, "It passes.", None, second)
    tracker.triage.undo(action=tracker.triage.close([3]).action)
    assert [(each.filed, each.closed) for each in tracker.statistics.by_night()] == [(3, 1), (0, 1)]
    assert [(change.ticket, change.kind) for change in tracker.statistics.changes_in(second)] == [
        (2, "closed")
    ]
