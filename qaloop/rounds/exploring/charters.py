"""What an explorer may be sent to: screens, missed code, commits, requirements and outgrown rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from qaloop.core.map import MappedScreen
from qaloop.core.missed_code import MissedCode, missed_code
from qaloop.core.text import one_line, printable, shortened
from qaloop.rules.outgrown import outgrown
from qaloop.rules.requirements import Requirements
from qaloop.rules.rule import Rule
from qaloop.sandbox.git import ask_git
from qaloop.sandbox.workspace import Workspace
from qaloop.tracker.code import Code
from qaloop.tracker.tracker import Tracker

RECENT = ("--since=14 days ago", "--max-count=10", "--min-parents=1", "--max-parents=1")
NOT_THE_APP = (":!qa", ":!qaloop.toml", ":!*.md", ":!.*")
LONGEST_COMMIT = 1_500
MOST_NAMED = 25
SHORTEST_NAME = 3
"""A minifier's names tell an explorer nothing."""


@dataclass(frozen=True)
class Charter:
    kind: Literal["rule", "commit", "screen", "code", "requirements", "app", "goal"]
    subject: str
    """The same each time that this charter is given."""
    title: str
    detail: str = ""
    screen: MappedScreen | None = None


WHOLE_APP = Charter("app", "app", "the app's main tasks")


def of_goal(goal: str) -> Charter:
    return Charter("goal", "goal", one_line(goal), goal)


def of_screens(least_explored_first: list[MappedScreen]) -> list[Charter]:
    return [
        Charter("screen", f"screen {screen.key}", one_line(f"{screen.title} ({screen.url})"), screen=screen)
        for screen in least_explored_first
    ]


def of_missed_code(code: Code) -> list[Charter]:
    """One a file, from the last night that was measured. Those with routes come first."""
    nights = code.by_night()
    missed = missed_code(code.files(nights[-1].night)) if nights else []
    return [
        Charter("code", f"code {each.file}", one_line(f"code never reached in {each.file}"), detail)
        for each in sorted(missed, key=lambda each: not each.routes)
        if (detail := _names_in(each))
    ]


def _names_in(missed: MissedCode) -> str:
    """An explorer is told names, and none of the code."""
    handlers = {route.handler for route in missed.routes}
    names = (each.name for each in missed.functions if len(each.name) >= SHORTEST_NAME)
    listed = {
        "Routes": [route.pattern for route in missed.routes],
        "Functions": [name for name in dict.fromkeys(names) if name not in handlers],
    }
    lines = [f"{kind}: {', '.join(each[:MOST_NAMED])}" for kind, each in listed.items() if each]
    if not lines and missed.reached:
        return ""
    return printable("\n".join([f"File: {missed.file}", *lines]))


def of_requirements(requirements: Requirements) -> list[Charter]:
    return [
        Charter("requirements", f"requirements {passage.title}", passage.title, passage.text)
        for passage in requirements.passages
    ]


def of_outgrown_rules(rules: Sequence[Rule], tracker: Tracker) -> list[Charter]:
    """Each wording of a rule is handed out once."""
    charters = []
    for rule, why in outgrown(rules, tracker):
        text = rule.flow.to_json()
        own = "\nIt is the user's own: write its successor under another name." * rule.is_adopted
        subject = f"rule {rule.wording}"
        charters.append(Charter("rule", subject, one_line(f"the rule {rule.name}"), f"{text}{why}{own}"))
    return charters


def of_drafts(drafts: Sequence[Rule]) -> list[Charter]:
    why = "It was never tried, since the round of the explorer that wrote it ended first."
    return [
        Charter("rule", f"rule {rule.wording}", one_line(f"the rule {rule.name}"), rule.flow.to_json() + why)
        for rule in drafts
    ]


def of_commits(workspace: Workspace) -> list[Charter]:
    """The newest first. An explorer is told a commit's message and files, and none of its code."""
    if not (source := workspace.source):
        return []
    shown = ("--format=%x00%H%n%B", "--name-only", "--no-renames", "--no-show-signature")
    scope = ("--", ".", *NOT_THE_APP)
    log = ask_git(workspace.project.root, "log", *RECENT, *shown, source.base_commit, *scope) or ""
    charters = []
    for entry in log.split("\0")[1:]:
        commit, _, message = printable(entry).partition("\n")
        title = one_line(f"{commit[:10]} {message.splitlines()[0] if message else ''}")
        charters.append(
            Charter("commit", f"commit {commit}", title, shortened(message.strip(), LONGEST_COMMIT))
        )
    return charters
