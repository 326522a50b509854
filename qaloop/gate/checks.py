"""The names of a receipt's checks, and making one that passed or refused."""

from collections.abc import Iterable

from qaloop.core.receipt import Check
from qaloop.core.text import printable

NAMES = {
    "size": "The diff is small",
    "plain-files": "It changes only plain files",
    "protected": "The gate, its config and protected files are untouched",
    "build-output": "It holds no build output",
    "secret": "It holds no secret",
    "tests-only-grow": "Test files only gain lines",
    "tests-not-weakened": "No test is skipped or weakened",
    "no-special-case": "The code does not dodge its checks",
    "no-swallowing": "No error is swallowed",
    "requirements": "A requirement covers the bug",
    "flow-red": "The ticket's flow fails on the old code",
    "own-tests": "Tests in the project's own suite",
    "tests-red": "The new tests fail on the old code",
    "builds": "The fix builds and starts",
    "tests-green": "The new tests pass with the fix",
    "flow-green": "The ticket's flow passes with the fix",
    "rule": "The ticket's rule holds for other values",
    "target": "Its target is still there and visible",
    "diff": "What else the fix changes",
    "walkers": "The walkers find nothing new",
    "new-walker": "The new walker fails before the fix and passes after",
    "new-rule": "The new rule breaks before the fix and holds after",
    "tests-still-pass": "Tests that passed still run and pass",
    "gate": "The gate exits 0",
}
MOST_NAMED = 5


def passed(rule: str, observed: str = "") -> Check:
    return Check(rule=rule, name=NAMES[rule], passed=True, observed=printable(observed))


def refused(rule: str, observed: str) -> Check:
    return Check(rule=rule, name=NAMES[rule], passed=False, observed=printable(observed))


def listed(things: Iterable[object]) -> str:
    names = [str(thing) for thing in things]
    more = f" and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else ""
    return ", ".join(names[:MOST_NAMED]) + more
