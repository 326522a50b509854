"""Models' rules after their round: adopting them, and noticing that the app has outgrown them."""

from datetime import timedelta

import pytest

from qaloop.core.errors import UsageError
from qaloop.core.events import RuleTried
from qaloop.core.project import find_project
from qaloop.core.record import now
from qaloop.rounds.exploring.charters import of_outgrown_rules
from qaloop.rules.kept import KeptRules
from qaloop.rules.outgrown import doubt_tickets_of_changed_rules, release_tickets_of_mended_rules
from qaloop.rules.requirements import Passage, Requirements
from qaloop.rules.rule import load_rules
from qaloop.tracker.tracker import Tracker
from tests.support.projects import write_files
from tests.support.rules import COUNT, LAST, NEVER, file_break_of, keep, with_rules


@pytest.fixture
def project(tmp_path):
    keep(root := with_rules(tmp_path, NEVER), COUNT, LAST)
    return find_project(root)


def test_adopting_moves_a_rule_and_lets_its_ticket_be_fixed(project):
    tracker = Tracker(project)
    kept, ticket = KeptRules(project, tracker), file_break_of(project, COUNT)
    assert "qaloop adopt 1" in ticket.waits_because

    kept.adopt([kept.meant_by("#1")])

    assert [(rule.name, rule.is_adopted) for rule in load_rules(project)][1:] == [(COUNT["name"], True)]
    assert [rule.name for rule in kept.all()] == [LAST["name"]]
    assert tracker.tickets.get(1).may_be_fixed_unasked


def test_nothing_is_adopted_if_one_is_retired_or_has_a_name_that_is_taken(project):
    keep(project.root, NEVER)
    tracker = Tracker(project)
    kept = KeptRules(project, tracker)
    tracker.triage.dismiss([file_break_of(project, COUNT).id])

    for name, words in ((COUNT["name"], "is retired"), (NEVER["name"], "0.json too")):
        with pytest.raises(UsageError, match=words):
            kept.adopt([kept.meant_by(LAST["name"]), kept.meant_by(name)])

    assert len(kept.all()) == 3
    assert [rule.name for rule in kept.active(beside=load_rules(project))] == [LAST["name"]]


def test_a_kept_rule_that_is_spoilt_or_reaches_outside_is_told_and_the_others_run(project):
    keep(project.root, {"name": "Shell", "steps": [{"expect": "command", "run": "true"}]})
    write_files(project.root, {".qaloop/rules/half.json": "{"})
    notices = []

    rules = KeptRules(project, Tracker(project), notices.append).active()

    assert (len(rules), len(notices)) == (2, 2) and "Shell.json" in notices[0].text


@pytest.mark.parametrize(
    ("nights", "is_outgrown"),
    [
        ([{"cases": 9}, {"trouble": "There is no Add."}], True),
        ([{"trouble": "There is no Add."}, {}], True),
        ([{"trouble": "There is no Add."}, {"cases": 1, "trouble": "Once."}], False),
        ([{"trouble": "There is no Add.", "wording": "an earlier one"}], False),
        ([{"cases": 9}, {"discarded": 9}], False),
        ([{"discarded": 9}, {"discarded": 9}], True),
        ([{}, {}], False),
    ],
)
def test_a_rule_that_the_app_has_outgrown_becomes_a_charter(project, nights, is_outgrown):
    tracker = Tracker(project)
    rule = KeptRules(project, tracker).named(COUNT["name"])
    for facts in nights:
        night = tracker.nights.begin(now() + timedelta(hours=1), None, None).id
        tracker.nights.record(night, 1, RuleTried(**{"rule": rule.name, "wording": rule.wording} | facts))

    charters = of_outgrown_rules([rule], tracker)

    assert ["count[0].text" in each.detail for each in charters] == [True] * is_outgrown


def test_a_rule_that_was_never_tried_could_not_run():
    untried = RuleTried(rule="A", why_untried="survey.sequences is off")

    assert (untried.result, untried.detail) == (
        "could-not-run",
        "It was never tried, since survey.sequences is off.",
    )
    assert untried.joined(RuleTried(rule="A", discarded=1)).result == "never-applied"
    assert RuleTried(rule="A", cases=1).joined(untried).result == "held"


def test_a_rule_that_never_applied_names_the_furthest_assumption_that_stopped_it():
    early, late = (RuleTried(rule="A", discarded=1, unmet=each) for each in ((1, "A list"), (3, "Two rows")))

    assert late.joined(early).detail == "0 cases, and 2 discarded. None got past step 3: Two rows."
    assert late.joined(RuleTried(rule="A", cases=1)).detail == "1 case, and 1 discarded."


def test_the_ticket_of_a_rule_that_was_mended_since_waits_even_once_that_is_adopted(project):
    tracker = Tracker(project)
    kept, tickets = KeptRules(project, tracker), [file_break_of(project, rule) for rule in (COUNT, LAST)]
    keep(project.root, COUNT | {"steps": NEVER["steps"]})
    kept.adopt(kept.all())

    doubt_tickets_of_changed_rules(project, tracker, None)

    mended, same = (tracker.tickets.get(each.id) for each in tickets)
    assert "changed or removed" in mended.waits_because and same.may_be_fixed_unasked


@pytest.mark.parametrize(
    ("because", "is_backed"),
    [
        ("A guest must never be able to delete the project.", True),
        ("roles.md: owners may rename it. They may not leave it", True),
        ("able to delete the project", False),
        ("A guest must never be able", False),
    ],
)
def test_only_whole_sentences_of_a_requirement_back_a_rule(because, is_backed):
    text = "# Roles\nA guest must never be\nable to delete the project.\n"
    text += "- Owners may rename it. They may not leave it\n"
    assert bool(Requirements((Passage("roles.md", text),)).citation(because)) == is_backed


@pytest.mark.parametrize(
    ("dismissed", "still_answers"), [(NEVER, True), (COUNT | {"name": NEVER["name"]}, False)]
)
def test_a_dismissed_ticket_answers_for_the_users_rule_until_that_is_changed(
    project, dismissed, still_answers
):
    tracker, [rule] = Tracker(project), load_rules(project)
    tracker.triage.dismiss([file_break_of(project, dismissed).id])

    release_tickets_of_mended_rules([rule], tracker, None)

    assert bool(tracker.tickets.with_fingerprint(rule.fingerprint)) == still_answers
    assert tracker.tickets.get(1).state == "dismissed"
