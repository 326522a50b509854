"""Tries rules for a while, outside any night, and files those that break."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from qaloop.core.events import Emit, RuleTried
from qaloop.core.project import Project
from qaloop.core.record import now
from qaloop.core.tickets import Ticket
from qaloop.engine.stage import open_stage
from qaloop.proof.filing import Filer
from qaloop.rules.rule import Rule
from qaloop.sandbox.workspace import open_workspace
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


async def try_rules(
    project: Project, rules: Sequence[Rule], length: timedelta, seed: int | None, emit: Emit
) -> list[RuleResult]:
    """The time counts from when the app is built. It ends early once every rule is broken."""
    tracker = Tracker(project)
    with open_workspace(project) as workspace, TemporaryDirectory() as folder:
        # It begins with a copy of the nights' corpus, and leaves theirs and their coverage as they are.
        scratch = Tracker(project.model_copy(update={"root": Path(folder)}))
        night = scratch.nights.begin(now() + length, None, None).id
        kept = [each.model_copy(update={"night": 0}) for each in tracker.corpus.since(0)[0]]
        async with open_stage(workspace, emit) as stage, measuring(stage, scratch, night) as coverage:
            context = SurveyContext(stage, scratch, night, coverage, Random(seed))
            if why := context.why_not_unattended:
                trouble = f"No rule is tried, since {why}."
                return [RuleResult(RuleTried(rule=rule.name, trouble=trouble), None) for rule in rules]
            context.filer = Filer(stage, tracker, None)
            context.corpus.seed([*seeds_of(project, tracker), *kept])
            fuzzer, end = Fuzzer(context, rules, walkers=()), time.monotonic() + length.total_seconds()
            search = Search(fuzzer, context.corpus, length, 0, stage)
            while time.monotonic() < end and stage.can_undo:
                await search.run_one()
                if all(each.ticket for each in fuzzer.rules.results()):
                    break
    results = fuzzer.rules.results()
    return [RuleResult(each, tracker.tickets.get(each.ticket) if each.ticket else None) for each in results]
