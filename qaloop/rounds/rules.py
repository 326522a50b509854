"""Tries rules for a while, outside any night, and files those that break."""

from collections.abc import Sequence
from datetime import timedelta

from qaloop.core.events import Emit
from qaloop.core.project import Project
from qaloop.engine.stage import open_stage
from qaloop.rules.rule import Rule
from qaloop.sandbox.workspace import open_workspace
from qaloop.survey.rule_search import RuleResult, search_with_rules
from qaloop.tracker.tracker import Tracker


async def try_rules(
    project: Project, rules: Sequence[Rule], length: timedelta, seed: int | None, emit: Emit
) -> list[RuleResult]:
    """The time counts from when the app is built."""
    with open_workspace(project) as workspace:
        async with open_stage(workspace, emit) as stage:
            return await search_with_rules(stage, Tracker(project), rules, length, seed)
