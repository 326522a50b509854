"""Runs sequences for the sake of some rules alone, and files those that break."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from qaloop.core.events import RuleTried
from qaloop.core.record import now
from qaloop.core.tickets import Ticket
from qaloop.engine.stage import Stage
from qaloop.proof.filing import Filer
from qaloop.rules.rule import Rule
from qaloop.survey.context import SurveyContext
from qaloop.survey.coverage import measuring
from qaloop.survey.sequences.fuzzer import Fuzzer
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
    """It ends early once every rule is broken. While a model waits for it, shrinking is kept short."""
    project = stage.project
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
            fuzzer, end = Fuzzer(context, rules, walkers=()), time.monotonic() + length.total_seconds()
            search = Search(fuzzer, context.corpus, length, 0, stage)
            while time.monotonic() < end and stage.can_undo:
                await search.run_one()
                if all(each.ticket for each in fuzzer.rules.results()):
                    break
    results = fuzzer.rules.results()
    return [RuleResult(each, tracker.tickets.get(each.ticket) if each.ticket else None) for each in results]
