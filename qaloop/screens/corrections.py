"""Values that may satisfy what a form said about a field."""

import re
from collections.abc import Iterator
from contextlib import suppress
from random import Random

from rstr.xeger import Xeger

from qaloop.screens.values import SECRET, Hint, fresh_word, value_for

LONGEST = 500
ONE_OF_EACH_KIND = ("3", "2024-05-17", "ada@example.test", "https://example.test/", "09:30", "{}", SECRET)
"""For a message that says nothing of use, or in words that qaloop does not know."""
_EXAMPLE = re.compile(
    r"(?:e\.g\.|\blike|such as|for example|example:|\bone of:?)[ ,]+[\"'“]?([^\s\"'”,)]+)", re.I
)
_QUOTED = re.compile(r"[\"“‘]([^\"”’]{1,40})[\"”’]")
_MASK = re.compile(r"(?<!\w)(?=[\w#(]*[-/.: )])(?:[YMDHS#9XAN]{2,}[-/.: ()]*){2,}(?!\w)")
_DATE_PARTS = {"YYYY": "2024", "YY": "24", "DD": "17", "HH": "09", "MM": "05", "SS": "00"}
_AFFIX = re.compile(r"\b(start|begin|end)s? with [\"'“]?([^\s\"'”,]+?)[\"'”.]*(?:\s|$)", re.I)


def corrections_for(message: str, name: str, hint: Hint, held: str, above: str, rng: Random) -> Iterator[str]:
    """The likeliest first. `held` is what was refused, and `above` was entered in the field before."""
    usual = value_for("textbox", name, hint, False)
    if above and re.search(r"match|same", message, re.I):
        yield above
    if re.search(r"already|taken|exists|unique|in use", message, re.I):
        yield f"{fresh_word(rng).lower()}{held[held.find('@') :] if '@' in held else ''}"
        yield str(rng.randrange(100, 10_000))
    yield from (example.rstrip(".") for example in _EXAMPLE.findall(message))
    yield from map(_filled_mask, _MASK.findall(f"{message}\n{hint.placeholder}"))
    if hint.pattern:
        with suppress(re.error, LookupError, ValueError):
            yield Xeger(rng).xeger(hint.pattern)[:LONGEST]
    yield from _by_numbers(message, held or usual)
    if affix := _AFFIX.search(message):
        yield f"{held}{affix[2]}" if affix[1].lower() == "end" else f"{affix[2]}{held}"
    if not held:
        yield usual
    yield value_for("textbox", message, Hint(), False)
    yield from _QUOTED.findall(message)
    yield fresh_word(rng).lower()
    yield from ONE_OF_EACH_KIND


def _by_numbers(message: str, held: str) -> Iterator[str]:
    """A number in a message is a limit: of the length, or of the value."""
    for written, unit in re.findall(r"(-?\d{1,9})[ -]?(digit|char|letter)?", message, re.I):
        number = int(written)
        if not unit:
            yield from (str(number + step) for step in (0, 1, -1))
        elif 0 < number <= LONGEST:
            filler = "1234567890" if unit.lower() == "digit" else re.sub(r"\s", "", held) or "a"
            yield (filler * number)[:number]


def _filled_mask(mask: str) -> str:
    dated = re.sub("|".join(_DATE_PARTS), lambda part: _DATE_PARTS[part[0]], mask.strip(" .:"))
    return re.sub("[#N]", "1", dated).replace("X", "A")
