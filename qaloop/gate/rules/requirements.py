"""The right behaviour is written down."""

import re
from dataclasses import dataclass

from qaloop.core.receipt import Check
from qaloop.core.text import one_line
from qaloop.gate.checks import passed, refused
from qaloop.gate.diff import Change
from qaloop.gate.grounds import Grounds

FEWEST_WORDS = 3
FEWEST_LETTERS = 8
"""For scripts that put no spaces between words."""


@dataclass(frozen=True)
class Quote:
    path: str
    text: str


def find_quote(text: str, grounds: Grounds) -> Quote | None:
    """Line breaks and Markdown's emphasis do not matter. A heading is no requirement."""
    wanted = _plain(text)
    if _says_something(wanted):
        for path in sorted(filter(grounds.layout.is_requirement, grounds.files)):
            if wanted in _plain(re.sub(r"^\ufeff?#+ .*", "", grounds.read(path), flags=re.M)):
                return Quote(path, wanted)
    return None


def requirements(changes: list[Change], grounds: Grounds, quote: Quote | None) -> Check:
    if not (place := grounds.config.requirements):
        return passed("requirements", "No requirements are configured.")
    updated = [change for change in changes if grounds.layout.is_requirement(change.local)]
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
