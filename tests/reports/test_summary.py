from qaloop.core.events import FindingDropped, ModelReplied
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
        "The night found 5 new bugs on 3 screens, and fixed 1 ticket, but 1 of its 3 rounds broke down."
    )


def test_tickets_are_sorted_into_what_a_person_does_with_them(tmp_path):
    backlog = busy_morning(tmp_path).summary.backlog
    [decision] = backlog.decisions
    assert decision.ticket.severity == "critical"
    assert titles(work.ticket for work in backlog.fixes) == ["Save is hidden behind the footer"]
    assert [titles(group) for group in backlog.groups] == [
        [decision.ticket.title],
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
