import pytest

from qaloop.core.conditions import STANDARD
from qaloop.core.events import FindingDropped, ModelReplied, ToolCalled
from qaloop.reports.exports.markdown import night_markdown
from qaloop.reports.morning import morning_page
from tests.support.command_line import qaloop
from tests.support.mornings import Morning, busy_morning


def titles(tickets):
    return [ticket.title for ticket in tickets]


def test_a_clean_night_says_how_much_it_saw(tmp_path):
    summary = Morning(tmp_path).begin(walked=("/", "/a")).end().summary
    assert (summary.sentence, summary.tone) == ("The night found no new bugs on 2 screens.", "good")


def test_a_night_that_never_reached_the_app_is_not_a_clean_one(tmp_path):
    morning = Morning(tmp_path).begin(reached=False)
    morning.round("survey", "cut")
    summary = morning.end("stopped").summary
    assert (summary.sentence, summary.tone) == ("Nothing was tested: no round reached the app.", "bad")


def test_a_night_that_walked_nothing_does_not_claim_no_bugs(tmp_path):
    morning = Morning(tmp_path).begin().end().begin(walked=())
    morning.round("survey", "cut")
    summary = morning.end().summary
    assert summary.sentence == "The night walked no screen, but its survey did not finish."
    assert summary.tone == "warn"


def test_a_night_whose_findings_could_not_be_judged_says_so_and_why(tmp_path):
    morning = Morning(tmp_path).begin()
    morning.tell(FindingDropped(title="Save is dead", reason="The login was lost.", is_unjudged=True))
    summary = morning.end().summary
    assert summary.sentence == "The night could not judge what it found on 1 screen. The login was lost."
    assert (summary.tone, summary.has_looked) == ("warn", False)


def test_a_finding_that_was_proved_at_a_second_try_is_not_unjudged(tmp_path):
    morning = Morning(tmp_path).begin()
    for title in ("Save is dead", "Pin is dead"):
        morning.tell(FindingDropped(title=title, reason="The machine is starved.", is_unjudged=True))
    morning.file("Save is dead")
    sentence = morning.end().summary.sentence
    assert sentence == "The night found 1 new bug on 1 screen. It could not judge 1 more finding."


def test_the_sentence_tells_what_went_wrong_too(tmp_path):
    assert busy_morning(tmp_path).summary.sentence == (
        "The night found 5 new bugs on 3 screens, and fixed 1 ticket, but 1 of its 3 rounds broke down. "
        "5 bugs are open, 1 of them critical."
    )


def test_tickets_are_sorted_into_what_a_person_does_with_them(tmp_path):
    backlog = busy_morning(tmp_path).summary.backlog
    [decision] = backlog.decisions
    assert decision.ticket.severity == "critical"
    assert titles(work.ticket for work in backlog.fixes) == ["Save is hidden behind the footer"]
    assert backlog.serious == [decision.ticket]
    assert [titles(cause.tickets) for cause in backlog.polish] == [
        ["An old fault"],
        ["Pin has no name", "Share has no name", "Print has no name"],
    ]
    assert titles(backlog.opinions) == ["The page feels crowded"]
    assert titles(backlog.older) == ["An old fault"]


def test_the_grid_shows_what_tonight_missed_first(tmp_path):
    coverage = busy_morning(tmp_path).summary.coverage
    assert [(row.url, sum(row.walked)) for row in coverage.rows[:3]] == [("/gone", 0), ("/half", 2), ("/", 6)]


def test_cost_is_that_of_this_night_alone(tmp_path):
    morning = busy_morning(tmp_path).begin()
    morning.tell(ModelReplied(text="", input_tokens=5, output_tokens=5, cost_usd=0.25))
    assert morning.end().summary.cost.usd == 0.25


def test_a_night_that_finds_nothing_new_is_not_green_while_bugs_are_open(tmp_path):
    morning = Morning(tmp_path).begin()
    morning.file("Tags are lost", severity="critical")
    summary = morning.end().begin().end().summary
    assert summary.sentence == "The night found no new bugs on 1 screen. 1 critical bug is open."
    assert summary.tone == "warn"


def test_closing_the_nights_tickets_does_not_change_what_it_found(tmp_path):
    morning = Morning(tmp_path).begin()
    for title in ("Save is dead", "Pin is dead", "Meant so"):
        morning.file(title)
    morning.tracker.explorations.withdraw(3, "It is meant so.", morning.night)
    morning.end().tracker.triage.close([1])
    morning.tracker.triage.dismiss([2])
    assert morning.summary.sentence == "The night found 2 new bugs on 1 screen. None is open now."


def test_a_single_fix_joins_the_last_nights_report_and_an_earlier_night_can_be_asked_for(tmp_path):
    morning = Morning(tmp_path).begin(walked=("/", "/a"))
    morning.file("Save is dead")
    ticket = morning.end().begin(walked=("/", "/a", "/b")).file("Pin is dead")
    morning.end().begin(walked=(), plan='{"ticket": 2}').fix(ticket)
    morning.tell(ModelReplied(text="", input_tokens=5, output_tokens=5, cost_usd=0.25))
    summary = morning.end().summary
    assert (summary.night.id, titles(summary.backlog.found), summary.cost.usd) == (2, ["Pin is dead"], 0.25)
    assert [work.ticket.id for work in summary.backlog.fixes] == [2]

    earlier = qaloop(tmp_path, "report", "--night", 1, "--json").json
    assert earlier["summary"].startswith("The night found 1 new bug on 2 screens.")
    assert "no night 9. The last is night 3" in qaloop(tmp_path, "report", "--night", 9).err


@pytest.mark.parametrize(
    "event",
    [
        ModelReplied(text="", input_tokens=0, output_tokens=0, cost_usd=0),
        ToolCalled(tool="ui_click", arguments="", answer="", is_error=False),
    ],
    ids=["an agent's command", "an agent that only calls tools"],
)
def test_a_cost_that_nobody_told_is_unknown_and_not_zero(tmp_path, event):
    morning = Morning(tmp_path).begin()
    morning.tell(event)
    summary = morning.end().summary
    for text in (morning_page(summary), night_markdown(summary)):
        assert "Unknown: qaloop cannot see" in text and "$0.00" not in text


def test_the_states_of_one_page_are_one_row(tmp_path):
    morning = Morning(tmp_path).begin(walked=())
    morning.reach("/new", STANDARD)
    morning.reach("/new", (), state="with an error")
    [row] = morning.end().summary.coverage.rows
    assert (row.url, all(row.walked), row.states_walked, row.states) == ("/new", True, 1, 2)
