"""Runs sequences for the sake of some rules alone, and files those that break."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from qaloop.core.events import RuleTried
from qaloop.core.record import now
from qaloop.core.tickets import Ticket
from qaloop.engine.stage import Stage
from qaloop.proof.filing import Filer
from qaloop.rules.outgrown import release_tickets_of_mended_rules
from qaloop.rules.rule import Rule
from qaloop.survey.context import SurveyContext
from qaloop.survey.coverage import measuring
from qaloop.survey.sequences.fuzzer import Fuzzer
from qaloop.survey.sequences.rule_runner import RuleRunner
from qaloop.survey.sequences.search import Search
from qaloop.survey.sequences.seeds import seeds_of
from qaloop.tracker.tracker import Tracker


@dataclass(frozen=True)
class RuleResult:
    tried: RuleTried
    ticket: Ticket | None


async def search_with_rules(
    stage: Stage,
    tracker: Tracker,
    rules: Sequence[Rule],
    length: timedelta,
    seed: int | None = None,
    night: int | None = None,
    is_waited_for: bool = False,
) -> list[RuleResult]:
    """It ends early once every rule is broken. While a model waits for it, shrinking is kept short.

    If proofs have taken the time of rules that have had no case, it goes on for them, at most as long again.
    """
    project = stage.project
    release_tickets_of_mended_rules(rules, tracker, night)
    with TemporaryDirectory() as folder:
        # It begins with a copy of the nights' corpus, and leaves theirs and their coverage as they are.
        scratch = Tracker(project.model_copy(update={"root": Path(folder)}))
        own_night = scratch.nights.begin(now() + length, None, None).id
        kept = [each.model_copy(update={"night": 0}) for each in tracker.corpus.since(0)[0]]
        async with measuring(stage, scratch, own_night) as coverage:
            ends = now() + 3 * length if is_waited_for else None
            context = SurveyContext(stage, scratch, own_night, coverage, Random(seed), ends)
            if why := context.why_not_unattended:
                return [RuleResult(RuleTried(rule=rule.name, why_untried=why), None) for rule in rules]
            context.filer = Filer(stage, tracker, night)
            context.corpus.seed([*seeds_of(project, tracker), *kept])
            fuzzer, began = Fuzzer(context, rules, walkers=()), time.monotonic()
            search = Search(fuzzer, context.corpus, length, 0, stage)
            await search.run_one(partial(fuzzer.try_rules_on_the_first_page, began + length.total_seconds()))
            while stage.can_undo and not all(each.ticket for each in fuzzer.rules.results()):
                if time.monotonic() >= (ends_at := began + _seconds_allowed(length, fuzzer.rules)):
                    break
                await search.run_one(partial(fuzzer.run_sequence, ends_at=ends_at))
    results = fuzzer.rules.results()
    return [RuleResult(each, tracker.tickets.get(each.ticket) if each.ticket else None) for each in results]


def _seconds_allowed(length: timedelta, rules: RuleRunner) -> float:
    seconds = length.total_seconds()
    is_owed = not all(each.cases for each in rules.results())
    return seconds + (min(rules.seconds_proving, seconds) if is_owed else 0)
