"""A ticket's flow as a person would follow it: as whom, at what size, what to do, and what to look for."""

import re
from dataclasses import dataclass
from typing import Any

from qaloop.core import steps
from qaloop.core.conditions import Condition
from qaloop.core.config import AppConfig
from qaloop.core.findings import Finding
from qaloop.core.record import Record
from qaloop.core.targets import Target
from qaloop.core.text import one_line
from qaloop.core.users import FIRST, VISITOR
from qaloop.walkers.wording import sentence

HOW_TO_SEE = {
    walker: step
    for walkers, step in {
        "unnamed-control unnamed-image": "Go to {it} with a screen reader, or inspect its accessible name",
        "script-error": "Look at the browser's console",
        "failed-request": "Look at the browser's list of requests",
        "server-error crash": "Look at the server's output",
        "hang freeze endless-spinner": "Wait for the page",
        "lost-login": "Open a page that needs the login",
        "broken-link dead-control ellipsis": "Click {it}",
        "focus-ring hidden-focus": "Press Tab until {it} has the focus",
        "focus-trap": "Press Tab until {it} has the focus, and then try to leave it",
        "enter-submits": "Fill in the form, and press Enter in {it}",
        "sideways-scroll": "Try to scroll the page sideways",
        "unreachable": "Try to scroll to {it}, and to use it",
        "command-search": "Search the app's commands for it",
        "pseudo-language": "Make the page's texts longer, or right to left, and look at {it}",
        "memory idle-frames": "Leave the page alone, and watch the browser's performance monitor",
    }.items()
    for walker in walkers.split()
}
"""What a person does in place of running a walker. For any other walker, they look."""
NOUNS = {
    **dict.fromkeys(("textbox", "searchbox", "spinbutton"), "field"),
    "combobox": "drop-down list",
    "listbox": "list",
    "listitem": "list item",
    "menuitem": "menu item",
    "columnheader": "column heading",
    "radio": "option",
    "img": "image",
    "banner": "header",
    "contentinfo": "footer",
    "main": "main part",
    "generic": "element",
}
HARDSHIPS = {"blocked-storage": "with the browser's storage blocked", "weak-gpu": "with a weak graphics card"}
_PLACEHOLDER = re.compile(r"\$\{(?:[^{}]|\{[^{}]*\})*\}")
_NOTED = re.compile(r"\$\{(\w+)\[(\d+)\]\.\w+\}")


@dataclass(frozen=True)
class Instructions:
    start: str
    steps: list[str]
    """One for each step of the flow."""
    should: str
    does: str


def instructions(finding: Finding, app: AppConfig) -> Instructions:
    flow = finding.flow
    said = [_said(step) for step in flow.steps]
    last = flow.steps[-1] if flow.steps else None
    if isinstance(last, steps.ExpectWalker):
        said[-1] = HOW_TO_SEE.get(last.walker, "Look at {it}").format(it=_culprit(finding))
    elif isinstance(last, steps.ExpectHolds):
        said[-1] = "Compare what you see with what should happen"
    first = flow.steps[0] if flow.steps else None
    who = _who(first.user if isinstance(first, steps.As) else FIRST, app)
    return Instructions(
        start=f"From a clean start, {who}, {_where(flow.condition)}",
        steps=[one_line(each, 500) for each in said],
        should=finding.expected,
        does=what_happens(finding),
    )


def what_happens(finding: Finding) -> str:
    """A broken rule's account opens with the expression that failed, which is for programs."""
    if finding.expectation and finding.actual.startswith(opening := f"{finding.expectation}: "):
        return sentence(finding.actual.removeprefix(opening))
    return finding.actual


def _who(user: str, app: AppConfig) -> str:
    login = app.login if user == FIRST else app.users[user].login if user in app.users else None
    if user == VISITOR or (user == FIRST and not login):
        return "as a visitor"
    name = "the first user" if user == FIRST else user
    return f"as {name} (logged in by {login})" if login else f"as {name}"


def _where(condition: Condition) -> str:
    size = f"{condition.width}×{condition.height}"
    parts = (
        f"on a phone of {size}" if condition.device else f"in a window of {size}",
        f"in the {condition.theme} theme",
        condition.locale != Condition().locale and f"in the locale {condition.locale}",
        condition.timezone and f"in the time zone {condition.timezone}",
        condition.hardship and HARDSHIPS[condition.hardship],
    )
    return ", ".join(part for part in parts if part)


def _culprit(finding: Finding) -> str:
    if not finding.targets:
        return "the page"
    label = finding.targets[0]
    if label.name or label.text:
        return _spoken(label)
    return f"the {NOUNS.get(label.role or 'generic', label.role)} that the picture outlines"


def _said(step: steps.AnyStep) -> str:
    match step:
        case steps.Template():
            return _said_with_blanks(step)
        case steps.Read(target=Target() as target):
            return f'Note what {_spoken(target, "each")} says, as "{step.read}"'
        case steps.Assume():
            return _said(step.assume).replace("Expect", "Before going on, expect", 1)
        case steps.ExpectCount():
            return str(step).replace(f"of {step.target}", _spoken(step.target, "", step.equals != 1))
        case steps.ExpectWalker():
            it = _spoken(step.target) if step.target else "the page"
            return HOW_TO_SEE.get(step.walker, "Look at {it}").format(it=it)
    return str(_with_spoken_targets(step))


def _said_with_blanks(step: steps.Template) -> str:
    """Its values are known only as it runs, so each is named by where it comes from."""
    said = step.sentence
    for written in (each for key in ("target", "to") if isinstance(each := step.written.get(key), dict)):
        spoken = _spoken(_known_part(written), "one" if isinstance(written.get("nth"), str) else "the")
        said = said.replace(_as_written(written), spoken)
    said = _NOTED.sub(lambda found: f"[the {_ordinal(int(found[2]))} of {found[1]}]", said)
    return _PLACEHOLDER.sub("[a value from an earlier step]", said)


def _known_part(written: dict[str, Any]) -> Target:
    """Without the places that are only known as it runs."""
    nth, within = written.get("nth"), written.get("within")
    known = {"nth": nth if isinstance(nth, int) else None, "within": within and _known_part(within)}
    return Target.model_validate(written | known)


def _as_written(written: dict[str, Any]) -> str:
    """A target as a template's sentence has it."""
    own = str(_known_part(written).model_copy(update={"within": None}))
    place = f" (nth {written['nth']})" if isinstance(written.get("nth"), str) else ""
    return own + place + (f" in {_as_written(written['within'])}" if written.get("within") else "")


class _SpokenTarget(Target):
    def __str__(self) -> str:
        return _spoken(self)


def _with_spoken_targets(step: Record) -> Record:
    """Each step has its own sentence. Only the way in which that names elements is for programs."""
    changed = {
        name: _SpokenTarget.model_construct(**dict(value))
        if isinstance(value, Target)
        else _with_spoken_targets(value)
        for name, value in step
        if isinstance(value, Record)
    }
    return step.model_copy(update=changed)


def _spoken(target: Target, article: str = "the", is_plural: bool = False) -> str:
    """As in `the 2nd "Delete" button in the table`. A selector shows only where nothing else tells."""
    noun = NOUNS.get(target.role or "", target.role) or ("text" if target.text else "element")
    noun += ("es" if noun.endswith(("x", "ch")) else "s") if is_plural else ""
    place = "" if target.nth is None else _ordinal(target.nth)
    selector = target.test_id or target.css or target.xpath
    if target.name:
        words = [place, f'"{target.name}"', noun]
    elif target.text:
        words = [place, noun, f'"{target.text}"' if not target.role else f'with "{target.text}"']
    else:
        words = [place, noun, f"({selector})" if selector else ""]
    within = f"in {_spoken(target.within)}" if target.within else ""
    return " ".join(filter(None, (article, *words, within)))


def _ordinal(index: int) -> str:
    number = index + 1
    return f"{number}{'th' if 10 < number % 100 < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"
