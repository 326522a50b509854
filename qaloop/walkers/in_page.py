"""Walkers whose check runs inside the page. The check finds suspects; the walker puts them into words."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qaloop.core.errors import ActionError
from qaloop.core.findings import Severity
from qaloop.core.targets import Target
from qaloop.core.text import one_line
from qaloop.drivers.protocol import Identity, Scriptable
from qaloop.walkers.protocol import Fault, Screen, Walk

DOM = Path(__file__).parent / "dom"
SHARED = tuple(DOM / name for name in ("boxes.js", "naming.js", "scene.js", "sight.js", "intent.js"))
LOOK = DOM / "look.js"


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
    facts: Mapping[str, Any]

    def __str__(self) -> str:
        return spoken(self.noun, self.text)


@dataclass(frozen=True)
class Wording:
    title: str
    expected: str
    actual: str
    severity: Severity


@dataclass(frozen=True)
class PageCheck:
    """A `Walker.walk`. `script` registers the check under its own file name."""

    script: Path
    word: Callable[[Sequence[Suspect]], Wording]
    """Is given the suspects of one fault, the worst first."""
    needs: tuple[Path, ...] = ()

    async def __call__(self, screen: Screen) -> Walk:
        return (await run_checks(screen, [self]))[0]


async def run_checks(screen: Screen, checks: Sequence[PageCheck]) -> list[Walk]:
    """One trip to each frame, in which the checks share one reading of the layout."""
    if not (checks and isinstance(screen.driver, Scriptable)):
        return [Walk(0) for _ in checks]
    needs = [*SHARED, *(path for check in checks for path in (*check.needs, check.script))]
    frames = await screen.driver.evaluate(LOOK, [check.script.stem for check in checks], needs)
    return [await _walk(screen, check, answers) for check, *answers in zip(checks, *frames, strict=True)]


def spoken(noun: str, text: str) -> str:
    return f'{noun} "{one_line(text, 40)}"' if text else noun


def and_others(suspects: Sequence[Suspect]) -> str:
    """A sentence to append, or nothing."""
    others = len(suspects) - 1
    return f" The same goes for {others} more." if others else ""


async def _walk(screen: Screen, check: PageCheck, answers: Sequence[dict[str, Any]]) -> Walk:
    groups: dict[tuple[str, str], dict[str, Suspect]] = {}
    for suspect in (Suspect(**fields) for answer in answers for fields in answer["suspects"]):
        groups.setdefault((suspect.kind, suspect.template), {}).setdefault(suspect.id, suspect)
    faults = []
    for (kind, template), group in groups.items():
        suspects = list(group.values())
        words = check.word(suspects)
        culprits = await _culprits(screen, suspects)
        faults.append(
            Fault(kind, template, words.title, words.expected, words.actual, words.severity, culprits)
        )
    return Walk(
        sum(answer["examined"] for answer in answers),
        tuple(faults),
        frozenset(each for answer in answers for each in answer["unsure"]),
    )


async def _culprits(screen: Screen, suspects: Sequence[Suspect]) -> tuple[Identity, ...]:
    """Only the first, which a flow will look for, is worth the driver's search for a lasting target."""
    culprits = [_by_position(suspect) for suspect in suspects]
    if screen.names_culprits:
        with suppress(ActionError):  # It has left the page since.
            culprits[0] = await screen.driver.identify(suspects[0].id)
    return tuple(culprits)


def _by_position(suspect: Suspect) -> Identity:
    target = Target(css=suspect.path)
    label = Target(text=one_line(suspect.text, 80)) if one_line(suspect.text) else target
    return Identity(suspect.id, label, target, suspect.template)
