"""Categories and severities: the order that they give, and who may change them."""

from qaloop.core.config.sections import FixConfig
from qaloop.gate.queue import tickets_to_fix
from qaloop.tracker.search import Query
from tests.support.command_line import qaloop
from tests.support.tickets import file_ticket, tracker_in


def test_harm_decides_the_order_of_lists_and_of_fixes(tracker):
    for category in ("accessibility", "layout", "error", "data"):
        file_ticket(tracker, category, category=category)
    file_ticket(tracker, "crash", severity="critical", category="error")
    wanted = ["crash", "data", "error", "layout", "accessibility"]
    assert [each.title for each in tracker.search.page(Query()).tickets] == wanted
    assert [each.title for each in tickets_to_fix(tracker, FixConfig(), 1)] == wanted


def test_a_category_is_set_filtered_by_and_taken_back(tmp_path):
    tracker = tracker_in(tmp_path)
    file_ticket(tracker, "Grey", category="accessibility")
    assert (
        qaloop(tmp_path, "ticket", "new", "Lost", "--category", "data", "--json").json[0]["category"]
        == "data"
    )
    qaloop(tmp_path, "ticket", 1, "category", "layout")
    assert [each["id"] for each in qaloop(tmp_path, "tickets", "--category", "layout", "--json").json] == [1]
    tracker.triage.undo()
    assert tracker.tickets.get(1).category == "accessibility"
    assert "Choose from data," in qaloop(tmp_path, "ticket", 1, "category", "odd").err


def test_a_ticket_that_is_seen_again_is_rated_anew_unless_a_person_has_rated_it(tracker):
    for title in ("Grey", "Faint"):
        file_ticket(tracker, title, severity="major")
    tracker.triage.set_severity([2], "critical")
    again = [file_ticket(tracker, title, severity="minor") for title in ("Grey", "Faint")]
    assert [each.severity for each in again] == ["minor", "critical"]
    assert again[0].history[-1].text == "Seen again, and rated minor in place of major."


def test_a_milder_copy_on_another_page_does_not_lower_a_ticket(tracker):
    file_ticket(tracker, severity="major")
    assert file_ticket(tracker, severity="minor", url="/other", actual="Less so.").severity == "major"
