"""Walkers whose check runs inside the page. The check finds suspects; the walker puts them into words."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from qaloop.core.errors import ActionError
from qaloop.core.findings import Category, Severity
from qaloop.core.signals import Signal
from qaloop.core.targets import Target
from qaloop.core.text import one_line
from qaloop.drivers.protocol import Driver, Identity, Scriptable
from qaloop.walkers.protocol import Fault, Screen, Walk
from qaloop.walkers.wording import spoken

DOM = Path(__file__).parent / "dom"
_LIBRARIES = ("boxes", "colours", "sheets", "lettering", "naming", "scene", "sight", "hits", "intent")
SHARED = tuple(DOM / f"{name}.js" for name in _LIBRARIES)
LOOK = DOM / "look.js"
FONT_SHEET = re.compile(r"font|typekit|typography|icon", re.I)
"""The address of a style sheet that brings fonts and lays nothing out."""


@dataclass(frozen=True)
class Suspect:
    """One element at fault, as the page told it."""

    kind: str
    template: str
    id: str
    path: str
    """A CSS selector by position."""
    noun: str
    text: str
    place: str
    neighbour: str
    others: Sequence[str]
    facts: Mapping[str, Any]

    def __str__(self) -> str:
        return spoken(self.noun, self.text, self.place, self.neighbour)


@dataclass(frozen=True)
class Wording:
    title: str
    expected: str
    actual: str
    severity: Severity
    category: Category | None = None


Word = Callable[[Sequence[Suspect]], Wording]
"""Is given the suspects of one fault, the worst first."""


@dataclass(frozen=True)
class PageCheck:
    """A `Walker.walk`. `script` registers the check under its own file name."""

    script: Path
    word: Word
    needs: tuple[Path, ...] = ()
    needs_style: bool = True
    """While a style sheet is blocked, it cannot tell."""

    async def __call__(self, screen: Screen) -> Walk:
        return (await run_checks(screen, [self]))[0]


async def run_checks(screen: Screen, checks: Sequence[PageCheck], is_brief: bool = False) -> list[Walk]:
    """One trip to each frame, in which the checks share one reading of the layout.

    A brief walk has only the first culprit of each fault.
    """
    if not (checks and isinstance(screen.driver, Scriptable)):
        return [Walk(0) for _ in checks]
    needs = dict.fromkeys([*SHARED, *(path for check in checks for path in (*check.needs, check.script))])
    request = {
        "names": [check.script.stem for check in checks],
        "needStyle": [check.script.stem for check in checks if check.needs_style],
        "blocked": dict.fromkeys(blocked_looks(screen.driver.signals), True),
        "sweepId": screen.sweep and screen.sweep.id,
        "isBrief": is_brief,
    }
    frames = [json.loads(answer) for answer in await screen.driver.evaluate(LOOK, request, list(needs))]
    return [await _walk(screen, check, answers) for check, *answers in zip(checks, *frames, strict=True)]


def blocked_looks(signals: Sequence[Signal]) -> set[str]:
    """Which of "font" and "style" the page asked of an origin that it may not load."""
    return {
        "font" if signal.resource == "font" or FONT_SHEET.search(signal.url) else "style"
        for signal in signals
        if signal.kind == "blocked-origin" and signal.resource in ("font", "stylesheet")
    }


async def faults_of(screen: Screen, suspects: Sequence[Suspect], word: Word) -> tuple[Fault, ...]:
    groups: dict[tuple[str, str], dict[str, Suspect]] = {}
    for suspect in suspects:
        groups.setdefault((suspect.kind, suspect.template), {}).setdefault(suspect.id, suspect)
    faults = [_fault(list(group.values()), word) for group in groups.values()]
    return tuple([await named(screen.driver, fault) for fault in faults] if screen.names_culprits else faults)


async def named(driver: Driver, fault: Fault) -> Fault:
    """Only the first culprit, which a flow will look for, is worth the search for a lasting target."""
    if fault.culprits:
        with suppress(ActionError):  # It has left the page since.
            return replace(fault, culprits=(await driver.identify(fault.culprits[0].id), *fault.culprits[1:]))
    return fault


async def _walk(screen: Screen, check: PageCheck, answers: Sequence[dict[str, Any]]) -> Walk:
    suspects = [Suspect(**fields) for answer in answers for fields in answer["suspects"]]
    return Walk(
        sum(answer["examined"] for answer in answers),
        await faults_of(screen, suspects, check.word),
        frozenset(each for answer in answers for each in answer["unsure"]),
        {thing: side for answer in answers for thing, side in answer["sides"].items()},
        frozenset((kind, template) for answer in answers for kind, template in answer["traces"]),
    )


def _fault(suspects: Sequence[Suspect], word: Word) -> Fault:
    words = word(suspects)
    return Fault(
        suspects[0].kind,
        suspects[0].template,
        words.title,
        words.expected,
        words.actual,
        words.severity,
        tuple(_by_position(suspect) for suspect in suspects),
        frozenset(other for suspect in suspects for other in suspect.others),
        category=words.category,
    )


def _by_position(suspect: Suspect) -> Identity:
    target = Target(css=suspect.path)
    label = Target(text=one_line(suspect.text, 80)) if one_line(suspect.text) else target
    return Identity(suspect.id, label, target, suspect.template)
