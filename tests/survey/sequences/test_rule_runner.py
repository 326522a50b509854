"""Rules among sequences."""

from contextlib import asynccontextmanager
from datetime import timedelta
from random import Random

import pytest

from qaloop.core.flow import Flow
from qaloop.core.record import now
from qaloop.rules.rule import Rule
from qaloop.survey.context import SurveyContext
from qaloop.survey.coverage import measuring
from qaloop.survey.rule_search import search_with_rules
from qaloop.survey.sequences.fuzzer import Fuzzer
from qaloop.tracker.tracker import Tracker
from tests.support.lists import COMES_LAST, ITEMS, list_page
from tests.support.projects import make_project
from tests.support.staging import staged

LAST = Rule(Flow.model_validate(COMES_LAST))


@asynccontextmanager
async def fuzzing(folder, rules):
    async with staged(make_project(folder, {"index.html": list_page()})) as stage:
        tracker = Tracker(stage.project)
        night = tracker.nights.begin(now() + timedelta(hours=1), None, None).id
        async with measuring(stage, tracker, night) as coverage:
            yield stage, Fuzzer(SurveyContext(stage, tracker, night, coverage, Random(1)), rules, walkers=())


async def test_a_state_that_does_not_fit_a_rule_does_not_use_up_its_values(tmp_path):
    steps = [{"assume": "count", "target": ITEMS, "equals": 0}, *COMES_LAST["steps"]]
    given = {"title": {"enum": ["tea", "jam"]}}
    rule = Rule(Flow.model_validate(COMES_LAST | {"steps": steps, "given": given}))
    typed = []
    async with fuzzing(tmp_path, [rule]) as (_, fuzzer):
        for _ in range(2):
            await fuzzer.player.start()
            await fuzzer.rules.run(rule.name)
            await fuzzer.rules.run(rule.name)  # The list is no longer empty.
            typed += [step.action.text for step in fuzzer.player.steps if step.action.do == "type"]
    assert sorted(typed) == ["jam", "tea"]


async def test_a_sequence_makes_no_move_after_its_time(tmp_path):
    async with fuzzing(tmp_path, [LAST]) as (_, fuzzer):
        await fuzzer.run_sequence(ends_at=0)
        assert fuzzer.player.moves == 0
        await fuzzer.run_sequence()
        assert fuzzer.player.moves > 0


async def test_a_search_tries_each_rule_on_the_first_page_before_any_sequence(tmp_path, monkeypatch):
    class Reached(Exception):
        pass

    async def note_cases(fuzzer, **_):
        raise Reached([each.cases > 1 for each in fuzzer.rules.results()])

    monkeypatch.setattr(Fuzzer, "run_sequence", note_cases)
    rules = [LAST, Rule(Flow.model_validate(COMES_LAST | {"name": "Its twin"}))]
    async with staged(make_project(tmp_path, {"index.html": list_page()})) as stage:
        with pytest.raises(Reached, match=r"\[True, True\]"):
            await search_with_rules(stage, Tracker(stage.project), rules, timedelta(hours=1))
