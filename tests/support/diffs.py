"""Comparing two commits of a tiny app, and screens made by hand."""

import json
from datetime import timedelta

from qaloop.core.events import ignore
from qaloop.core.project import find_project
from qaloop.core.sequences import SequenceStep
from qaloop.core.steps import Goto
from qaloop.diff.commits import find_commits
from qaloop.diff.comparison import Options, compare
from qaloop.diff.moments import Line, Moment
from qaloop.rules.rule import load_rules
from qaloop.sandbox.workspace import open_workspace


async def compared(root, base="HEAD~", head="HEAD", searches=False, minutes=25):
    """Without a search it ends once the flows and the corpus are through. With one, once it has judged."""
    with open_workspace(find_project(root)) as workspace, find_commits(workspace, base, head) as commits:
        rules, folder = load_rules(workspace.project), root.parent / f"{root.name}-diff"
        options = Options(
            timedelta(minutes=minutes), folder, searches, 1, rules, None if searches else timedelta()
        )
        return await compare(workspace, commits, options, ignore)


def listed(comparison):
    return [(each.kind, each.title) for each in comparison.entries]


def flow_file(*steps, **head):
    return json.dumps({"version": 2, "steps": steps, **head})


def texts(*words, role="text"):
    return [Line(role, each, slot=f"|{role}|{number}") for number, each in enumerate(words, 1)]


def rows(*cells):
    return [
        Line("text", each, "/table", f"/table|text|column {column}", is_in_row=True)
        for row in cells
        for column, each in enumerate(row)
    ]


def screen(*groups, place="/"):
    lines, step = tuple(line for group in groups for line in group), SequenceStep(action=Goto(url=place))
    return Moment((step,), (step.action,), url=place, place=place, lines=lines)
