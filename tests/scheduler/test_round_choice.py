"""The choice of round, over whole nights that pass in no time."""

from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as some

from qaloop.core import events
from qaloop.core.config import Config
from qaloop.scheduler.pending_work import PendingWork
from qaloop.scheduler.plan import Plan
from qaloop.scheduler.progress import NightProgress
from qaloop.scheduler.round_choice import Done, FixDuration, NextRound, RoundChooser, Wait

BEGAN = datetime(2027, 1, 4, 23, tzinfo=UTC)
MINUTE = timedelta(minutes=1)
FAILED = {"outcome": "failed", "summary": "The browser went away."}


class Night:
    def __init__(self, minutes=480, obstacles=None, commands=(), is_reached=True, **plan):
        self.at, self.ends, self.log, self.waits = BEGAN, BEGAN + minutes * MINUTE, [], []
        config = Config.model_validate({"app": {"url": "http://127.0.0.1/"}, "fix": {"max_per_night": 99}})
        self.progress = NightProgress(config.model.budget_usd)
        self.progress.was_reached = is_reached
        plan = Plan(deadline=self.ends, **plan)
        self.chooser = RoundChooser(
            plan, config, obstacles or {}, self.progress, FixDuration(commands), BEGAN, self.ends
        )

    def begin(self, work=None):
        choice = self.chooser.choose(work or PendingWork(), self.at)
        if isinstance(choice, NextRound):
            self.log.append(choice)
            facts = {"kind": choice.kind, "ticket": choice.ticket, "budget_usd": choice.budget_usd}
            self.on_event(len(self.log), events.RoundStarted, number=len(self.log), **facts)
        return choice

    def on_event(self, round_, event, /, **facts):
        self.progress.on_event(round_, event(at=self.at, **facts))

    def end(self, number, minutes=10, **facts):
        self.at = min(self.at + minutes * MINUTE, self.ends)
        self.on_event(number, events.RoundEnded, **{"outcome": "done", "summary": "", **facts})

    def spend(self, number, dollars):
        self.on_event(number, events.ModelReplied, text="", input_tokens=1, output_tokens=1, cost_usd=dollars)

    def run(self, work=None, ending=lambda choice: {}):
        """Unless `ending` says otherwise, a survey covers all and a fix is committed."""
        usual = {"survey": {"is_final": True}, "fix": {"outcome": "committed"}}
        while not isinstance(choice := self.begin(work), Done):
            if isinstance(choice, Wait):
                self.waits.append(choice.until - self.at)
                self.at = choice.until
            else:
                self.end(len(self.log), **(ending(choice) or usual.get(choice.kind, {})))
        return choice.reason

    @property
    def kinds(self):
        return [choice.kind for choice in self.log]

    @property
    def tickets(self):
        return [choice.ticket for choice in self.log if choice.ticket]


@pytest.mark.parametrize(("ending", "tries"), [({}, 1), ({"outcome": "cut"}, 2), (FAILED, 2)])
def test_a_new_commit_is_compared_after_the_recheck_and_once_more_if_that_is_lost(ending, tries):
    night = Night()
    work = PendingWork(has_tickets_to_recheck=True, has_new_commit=True)
    night.run(work, lambda choice: ending if choice.kind == "diff" else {})
    assert night.kinds[: tries + 2] == ["recheck", *["diff"] * tries, "survey"]
    assert night.kinds.count("diff") == tries


def test_a_night_rechecks_carries_fixes_over_fixes_and_then_looks():
    night = Night(minutes=60)
    work = PendingWork(to_fix=(7,), has_fixes_to_carry=True, has_tickets_to_recheck=True)

    night.run(work, lambda choice: {"outcome": "done"} if choice.kind == "fix" and not choice.ticket else {})

    assert night.kinds == ["recheck", "fix", "fix", "survey", "explore", "explore"]
    assert [choice.ticket for choice in night.log[1:3]] == [None, 7]


@settings(derandomize=True, max_examples=30, deadline=None)
@given(minutes=some.integers(10, 600), fix=some.integers(1, 20), look=some.integers(1, 20))
def test_looking_keeps_its_share_however_long_the_backlog(minutes, fix, look):
    night = Night(minutes)

    def ending(choice):
        if choice.kind == "fix":
            return {"minutes": min(fix, choice.limit / MINUTE), "outcome": "refused"}
        return {"minutes": look}

    night.run(PendingWork(to_fix=tuple(range(1, 700))), ending)

    assert night.progress.time_in(night.at, "survey", "explore") >= 0.299 * minutes * MINUTE - MINUTE / 6
    assert night.tickets == list(range(1, len(night.tickets) + 1)) and night.tickets


def test_a_long_survey_takes_turns_with_explorers_who_take_turns_too():
    night = Night(minutes=60, personas=("novice", "hasty"))

    def ending(choice):
        night.on_event(len(night.log), events.ScreenWalked, url="/", conditions=(), examined={})
        return {"outcome": "cut"}

    night.run(ending=ending)

    assert night.kinds == ["survey", "explore"] * 3
    assert [choice.persona for choice in night.log[1::2]] == ["novice", "hasty", "novice"]


def test_on_a_short_night_a_survey_leaves_time_for_the_others_if_there_are_any():
    assert Night(minutes=12).begin().limit == 4 * MINUTE
    assert Night(minutes=12, only=("survey",)).begin().limit == 20 * MINUTE


def test_failures_in_a_row_back_off_and_end_in_an_explanation():
    night = Night(only=("survey",))

    reason = night.run(ending=lambda choice: FAILED)

    assert night.waits == [2 * MINUTE, 4 * MINUTE, 8 * MINUTE]
    assert "5 survey rounds failed in a row, so no more were tried: The browser went away." in reason


def test_a_survey_that_never_gets_to_walk_a_screen_does_not_take_the_night():
    night = Night(only=("survey",))
    assert "It used up" in night.run(ending=lambda choice: {"outcome": "cut", "summary": "It used up 20m."})
    assert len(night.log) == 5


def test_an_app_that_never_starts_ends_the_night_after_two_tries_of_any_kind():
    night = Night(is_reached=False)
    assert (
        night.run(PendingWork(to_fix=(1, 2)), lambda choice: {**FAILED, "cause": "app"}) == FAILED["summary"]
    )
    assert len(night.log) == 2


def test_tickets_whose_fixes_fail_do_not_cost_the_others_theirs():
    night = Night(only=("fix",))

    def ending(choice):
        return {"outcome": "stalled", "minutes": 1} if choice.ticket < 7 else {}

    night.run(PendingWork(to_fix=tuple(range(1, 9))), ending)

    assert night.tickets == [*range(1, 9), *range(1, 7)]


def test_a_red_gate_ends_fixing_but_not_looking():
    night = Night(minutes=40)
    red = {"outcome": "refused", "is_final": True}
    night.run(PendingWork(to_fix=(1, 2)), lambda choice: red if choice.kind == "fix" else {})
    assert night.kinds == ["fix", "survey", "explore", "explore"]


def test_a_fix_is_not_begun_if_its_measured_build_and_gate_do_not_fit():
    took = {"build": 300, "gate": 900}
    commands = [events.CommandEnded(purpose=name, exit_code=0, seconds=took[name]) for name in took]
    night = Night(minutes=45, only=("fix",), commands=commands)

    reason = night.run(PendingWork(to_fix=(1, 2, 3)), lambda choice: {"outcome": "committed", "minutes": 21})

    assert isinstance(
        Night(minutes=30, only=("fix",), commands=commands).begin(PendingWork(to_fix=(1,))), Done
    )
    assert night.tickets == [1, 2]
    assert "No fix was begun, since its builds and gate take 20m and only 3m remained." in reason


def test_while_the_model_rests_the_night_surveys_and_then_waits_and_no_try_is_lost():
    night, resumes = Night(minutes=120), BEGAN + 90 * MINUTE
    resting = {"outcome": "cut", "summary": "The usage limit is reached.", "model_resumes": resumes}

    night.run(PendingWork(to_fix=(1,)), lambda choice: resting if len(night.log) == 1 else {})

    assert night.kinds[:3] == ["fix", "survey", "fix"]
    assert night.waits == [70 * MINUTE] and night.tickets == [1, 1]


def test_a_model_that_rests_past_the_deadline_ends_the_night_with_its_reason():
    night = Night(only=("explore",))
    resting = {"outcome": "cut", "summary": "The week's share is used.", "model_resumes": night.ends}
    assert night.run(ending=lambda choice: resting) == "Nothing was left to do. The week's share is used."


def test_without_a_model_the_night_dates_its_tickets_once_and_ends_early():
    night = Night(obstacles={"explore": "No model.", "fix": "No model."})

    def ending(choice):
        return {"outcome": "cut", "minutes": 0.1} if choice.kind == "recheck" else {}

    assert night.run(PendingWork(has_tickets_to_date=True), ending) == "Nothing was left to do. No model."
    assert [(each.kind, each.is_spare_time) for each in night.log] == [("survey", False), ("recheck", True)]


def test_once_the_map_is_known_tickets_are_dated_and_then_sequences_take_the_rest_of_the_night():
    night, work = Night(minutes=120, obstacles={"explore": "No model.", "fix": "No model."}), PendingWork()
    night.begin(work)
    night.end(1)
    assert night.begin(PendingWork(has_tickets_to_date=True)).is_spare_time
    night.end(2, minutes=1)

    while not isinstance(choice := night.begin(work), Done):
        assert (choice.kind, choice.is_mapped) == ("survey", True)
        idle = choice.idle_seconds + 60
        night.on_event(len(night.log), events.SequencesRun, moves=9, seconds=60, idle_seconds=idle, kept=1)
        night.end(len(night.log), outcome="cut")

    assert (choice.is_deadline, night.waits, night.log[-1].idle_seconds) == (True, [], 600)


def test_side_by_side_only_one_round_fixes_and_none_begins_before_the_recheck_ends():
    night, work = Night(jobs=3), PendingWork(to_fix=(1, 2), has_tickets_to_recheck=True)
    night.begin(work)
    assert isinstance(night.begin(work), Done)
    night.end(1)

    for _ in range(3):
        night.begin(work)

    assert night.kinds.count("fix") == 1 and len(night.log) == 4


def test_rounds_side_by_side_are_never_promised_more_than_the_budget():
    night = Night(jobs=2, only=("explore",))
    assert [night.begin().budget_usd, night.begin().budget_usd] == [2.5, 2.5]
    night.spend(1, 1.0)
    night.spend(2, 2.25)
    night.end(1)
    assert night.begin().budget_usd == 1.5

    night.end(2, outcome="cut", is_out_of_budget=True, is_final=True)
    assert isinstance(night.begin(), Done), "what is left is too little to share"
    night.end(3)
    assert night.begin().budget_usd == pytest.approx(1.75)
    night.end(4, outcome="cut", is_out_of_budget=True, summary="The budget is spent.")
    assert night.begin() == Done("Nothing was left to do. The budget is spent.")


def test_time_asleep_is_no_time_spent():
    night = Night()
    night.begin()
    night.at += 60 * MINUTE
    night.on_event(None, events.Slept, seconds=3000)
    assert night.progress.time_in(night.at, "survey") == 10 * MINUTE
