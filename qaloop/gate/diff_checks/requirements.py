"""Checks that a requirement covers the bug: the fix adds one, or the model quotes one."""

import re
from dataclasses import dataclass

from qaloop.core.receipt import Check
from qaloop.core.requirements_readme import without_readme
from qaloop.core.text import one_line
from qaloop.gate.baseline import Baseline
from qaloop.gate.checks import passed, refused
from qaloop.gate.diff import Change

FEWEST_WORDS = 3
FEWEST_LETTERS = 8
"""For scripts that put no spaces between words."""


@dataclass(frozen=True)
class Quote:
    path: str
    text: str


def find_quote(text: str, baseline: Baseline) -> Quote | None:
    """Line breaks and Markdown's emphasis do not matter. A heading is no requirement."""
    wanted = _plain(text)
    if _says_something(wanted):
        for path in sorted(filter(baseline.kinds.is_requirement, baseline.files)):
            if wanted in _plain(
                re.sub(r"^\ufeff?#+ .*", "", without_readme(baseline.read(path)), flags=re.M)
            ):
                return Quote(path, wanted)
    return None


def requirements(changes: list[Change], baseline: Baseline, quote: Quote | None) -> Check:
    if not (place := baseline.config.requirements):
        return passed("requirements", "No requirements are configured.")
    updated = [change for change in changes if baseline.kinds.is_requirement(change.local)]
    for change in updated:
        if change.is_deleted:
            return refused("requirements", f"It deletes {change.local}. Put it back.")
    for change in updated:
        old = _plain(change.old)
        news = [line for line in map(_plain, change.added) if line not in old and not line.startswith("#")]
        if _says_something(" ".join(news)):
            return passed("requirements", f'{change.local} now says: "{one_line(" ".join(news))}"')
    if quote:
        return passed("requirements", f'The bug breaks {quote.path}: "{one_line(quote.text)}"')
    advice = (
        "Write the right behaviour there, or quote the requirement that the bug breaks (requirement_quote)."
    )
    return refused("requirements", f"No sentence in {place} is new. {advice}")


def _plain(text: str) -> str:
    return " ".join(re.sub(r"[*`]", "", text).split())


def _says_something(text: str) -> bool:
    letters = re.findall(r"[^\W\d_]", text)
    return (
        len(re.findall(r"\w+", text)) >= FEWEST_WORDS
        or sum(ord(each) > 0xDFF for each in letters) >= FEWEST_LETTERS
    )
