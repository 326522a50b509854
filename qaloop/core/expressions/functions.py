"""The functions that flows add to CEL. Each raises `ValueError` in words for the flow's author."""

import math
import re
from collections.abc import Callable
from functools import cache, partial
from itertools import pairwise
from typing import Any
from unicodedata import normalize

from qaloop.core.text import one_line

PATTERN_SECONDS = 0.5
ROUNDING = 1e-9
"""In doubles, 1.01 and 1.00 are a little more than 0.01 apart."""
EXTENSIONS = "bool indexOf lowerAscii max min reverse slice sort split substring trim upperAscii"
"""Those of CEL's usual extensions whose result is never much larger than what they are given."""


def functions_for(locale: str) -> dict[str, Callable[..., Any]]:
    from cel.stdlib import STDLIB_FUNCTIONS

    own: dict[str, Callable[..., Any]] = {
        "number": partial(number, locale),
        "sum": total,
        "near": near,
        "clean": clean,
        "extract": extract,
        "ordered": ordered,
        "distinct": distinct,
    }
    return {name: STDLIB_FUNCTIONS[name] for name in EXTENSIONS.split()} | own


def number(locale: str, text: Any) -> float:
    if _is_number(text):
        return float(text)
    pattern, decimal = _number_pattern(locale)
    found = list(pattern.finditer(_text(text)))
    if len(found) != 1:
        advice = " Pick one with extract()." if found else ""
        held = f"{len(found)} numbers" if found else "no number"
        raise ValueError(f'"{one_line(text, 80)}" holds {held} as {locale} writes them.{advice}')
    whole, _, fraction = found[0]["digits"].partition(decimal)
    size = float(f"0{''.join(filter(str.isdecimal, whole))}.{fraction}0")
    return -size if found[0]["minus"] else size


def total(numbers: Any) -> float:
    if not all(map(_is_number, _list(numbers))):
        raise ValueError("it takes a list of numbers. Read each with number().")
    return math.fsum(numbers)


def near(one: Any, other: Any, tolerance: Any) -> bool:
    if not all(map(_is_number, (one, other, tolerance))):
        raise ValueError("it takes three numbers.")
    return bool(abs(one - other) <= tolerance + ROUNDING * (tolerance > 0))


def clean(text: Any) -> str:
    return " ".join(normalize("NFC", _text(text)).split())


def extract(text: Any, pattern: Any) -> str:
    import regex  # Unlike `re`, it can give up.

    try:
        found = regex.search(_text(pattern), _text(text), timeout=PATTERN_SECONDS)
    except (regex.error, TimeoutError) as error:
        raise ValueError(f"/{pattern}/ cannot be used: {error}.") from error
    if not found:
        raise ValueError(f'/{pattern}/ is not found in "{one_line(text, 80)}".')
    return found[1 if found.re.groups else 0] or ""


def ordered(items: Any) -> bool:
    if not (all(map(_is_number, _list(items))) or all(isinstance(each, str) for each in items)):
        raise ValueError("it takes a list of numbers, or one of texts.")
    return all(one <= other for one, other in pairwise(items))


def distinct(items: Any) -> bool:
    return len(set(map(_hashable, _list(items)))) == len(items)


@cache
def _number_pattern(locale: str) -> tuple[re.Pattern[str], str]:
    """A group has three digits, so that a number in another locale's style is refused and not misread."""
    from babel import Locale, UnknownLocaleError
    from babel.numbers import get_decimal_symbol, get_group_symbol

    try:
        known = Locale.parse(locale, sep="-")
    except (UnknownLocaleError, ValueError) as error:
        raise ValueError(f"it does not know how {locale} writes numbers.") from error
    decimal, group = get_decimal_symbol(known), get_group_symbol(known)
    point, gap = (
        re.escape(decimal),
        r"\s" if group.isspace() else "['’]" if group in "'’" else re.escape(group),
    )
    whole = rf"\d{{1,3}}(?:{gap}\d{{2,3}})*{gap}\d{{3}}(?!\d)|\d+"
    # A dash with a space after it may only part a label from its amount.
    minus = r"(?:(?<!\w)[-\u2013]|\u2212)(?:(?:[A-Z]{0,2}[^\w\s.,-]|[A-Z]{3})\s?)?"
    digits = rf"(?:{whole})(?:{point}\d+)?|(?<!\w){point}\d+"
    return re.compile(rf"(?P<minus>{minus})?(?P<digits>{digits})"), decimal


def _hashable(value: Any) -> Any:
    if isinstance(value, dict):
        return frozenset((key, _hashable(each)) for key, each in value.items())
    return tuple(map(_hashable, value)) if isinstance(value, list) else (isinstance(value, bool), value)


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError("it takes a text, such as rows[0].text.")
    return value


def _list(value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise ValueError("it takes a list.")
    return value
