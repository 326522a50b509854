"""`qaloop rules`"""

import asyncio
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from qaloop.cli.options import AsJson, Seed
from qaloop.cli.output import say, say_json, tell_notices
from qaloop.core.durations import parse_duration
from qaloop.core.errors import UsageError
from qaloop.core.project import RULES_FOLDER, find_project
from qaloop.core.text import one_line
from qaloop.rounds.rules import try_rules
from qaloop.rules.kept import KeptRules
from qaloop.rules.rule import load_rules
from qaloop.survey.rule_search import RuleResult
from qaloop.tracker.tracker import Tracker


def rules(
    *paths: Annotated[
        Path, Parameter(name="PATH", help="A rule, or a folder of them; qa/rules if none is given.")
    ],
    length: Annotated[str, Parameter(name="--for", help="How long to try them; 2m if not given.")] = "2m",
    kept: Annotated[bool, Parameter(help="Also try the rules that models wrote, as a night does.")] = False,
    seed: Seed = None,
    as_json: AsJson = False,
) -> int:
    try:
        duration = parse_duration(length)
    except ValueError as error:
        raise UsageError(f"--for: {error}") from error
    project = find_project(Path.cwd())
    loaded = load_rules(project, paths)
    if kept:
        loaded += KeptRules(project, Tracker(project), tell_notices).active(beside=loaded)
    if not loaded:
        others = ", and no model's is kept." if kept else ". --kept tries those that models wrote."
        raise UsageError(f"There is no rule in {', '.join(map(str, paths)) or RULES_FOLDER}{others}")
    results = asyncio.run(try_rules(project, loaded, duration, seed, tell_notices))
    if as_json:
        say_json([_public(each) for each in results])
    else:
        say("\n".join(map(_in_words, results)))
    seen = {each.tried.result for each in results}
    return 1 if "broken" in seen else 3 if "could-not-run" in seen else 0


def _public(result: RuleResult) -> dict[str, object]:
    tried, ticket = result.tried, result.ticket
    counts = {"cases": tried.cases, "discarded": tried.discarded}
    return {
        "rule": tried.rule,
        "result": tried.result,
        **counts,
        "flow": str(ticket.flow_file) if ticket else None,
    }


def _in_words(result: RuleResult) -> str:
    line = f"{result.tried.result:<14}{one_line(result.tried.rule)}. {result.tried.detail}"
    if ticket := result.ticket:
        return f"{line}\n{'':<14}{one_line(ticket.finding.actual, 300)}\n{'':<14}qaloop replay {ticket.id}"
    return line
