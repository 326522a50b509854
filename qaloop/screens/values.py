"""What to enter in a field: something that it should accept, or something awkward that a person might."""

import re
from dataclasses import dataclass
from random import Random
from zlib import crc32

from qaloop.screens.view import View

AWKWARD_TEXT = 'Zoë O\'Neil & Søn <b>"100%"</b> 日本語 🙂 and a good many more words than anyone planned for'
"""Odd, yet nothing that a maintainer could call unfair: every word is short enough to wrap."""
SECRET = "Example-pass-42!"
PLAIN_TEXT = "Garden plan"
PLAIN_EMAIL = "ada@example.test"
WORDS = ("Kiwi", "Tulip", "Walnut", "Heron", "Quince", "Otter")
"""Short, since each key takes time, and unlikely to be an app's own."""
PICKED = ("date", "time", "month", "week", "datetime-local", "color")
"""Fields whose value is chosen rather than typed."""
TEXT_EDGES = ("", "", " ", "0", "-1", "a/b", " Kiwi ", "Kiwi's <b>", "%Kiwi?#&", AWKWARD_TEXT, "Kiwi " * 60)
NUMBER_EDGES = ("", "0", "-1", "0.5", "1", "9999999999", "99999999999999999999")
_SYLLABLES = [consonant + vowel for consonant in "lmrv" for vowel in "aeio"]
_CODE = re.compile(r"NaN|undefined|null|Infinity|Invalid Date|[{\[]")
"""Typed into a field and shown again, it would look like a value that the app has leaked."""
_MADE_UP = re.compile(rf"(?<![a-z])({'|'.join(WORDS)}|Zoë|zo%C3|Garden.{{1,3}}plan)(?![a-z])", re.I)


@dataclass(frozen=True)
class Hint:
    """What a driver with a DOM can add to a field's name."""

    type: str = ""
    name: str = ""
    min: str = ""
    max: str = ""
    length: int = 0
    least_length: int = 0
    pattern: str = ""
    placeholder: str = ""
    accept: str = ""
    autocomplete: str = ""
    is_required: bool = False
    browsers_complaint: str = ""
    """Why the browser would not send the field's value."""
    complaint: str = ""
    """What the page says against that value."""


_KINDS = (
    (r"^datetime-local", "2024-05-17T09:30", "1900-01-01T00:00"),
    (r"^month", "2024-05", "1900-01"),
    (r"^week", "2024-W20", "2020-W53"),
    (r"^color|colou?r", "#336699", "#ffffff"),
    (r"^password|pass(word|phrase)", SECRET, SECRET),
    (r"e-?mail", PLAIN_EMAIL, "zoe.o'neil+lists@mail.example.test"),
    (r"\b(url|website|homepage)\b", "https://example.test/", "https://example.test/a%20b?c=d&e#f"),
    (r"\b(date|birthday|dob|due)\b", "2024-05-17", "2024-02-29"),
    (r"\btime\b", "09:30", "23:59"),
    (r"\btel\b|phone|mobile", "2025550123", "+44 (0)20 7946 0000"),
    (r"\bzip|post(al)? ?code", "10001", "00501"),
    (r"\byear\b", "2020", "0"),
    (r"^number|\b(number|amount|price|quantity|qty|count|age|limit|id|integer)\b", "3", "0"),
    (r"\b(sql|json)\b", "", ""),
    (r"^search|search|filter|find", "a", AWKWARD_TEXT),
    (r"user ?name|\blogin\b|\bslug\b", "ada", AWKWARD_TEXT),
)


def value_for(role: str, name: str, hint: Hint, is_awkward: bool) -> str:
    """Empty where no guess is better than what the field holds."""
    kind = hint.type or {"spinbutton": "number", "searchbox": "search"}.get(role, "")
    described = (kind, f"text {name} {re.sub(r'[_-]', ' ', hint.name)}")
    values = next(
        (values for text in described for sign, *values in _KINDS if re.search(sign, text, re.I)),
        [PLAIN_TEXT, AWKWARD_TEXT],
    )
    value = (hint.max or hint.min if is_awkward else hint.min or hint.max) or values[is_awkward]
    return value[: hint.length or None]


def is_for_searching(name: str, hint: Hint) -> bool:
    return value_for("textbox", f"{name} {hint.placeholder}", hint, False) == "a"


def ordinary_value(role: str, name: str, hint: Hint, rng: Random) -> str:
    """As `value_for`, but names and numbers differ each time."""
    value = value_for(role, name, hint, False)
    if value == "3" or (hint.type == "number" and hint.min.isdecimal() and not hint.max):
        return str(int(value) + rng.randrange(-2 * (value == "3"), 10))
    if value in (PLAIN_TEXT[: hint.length or None], ""):
        return fresh_word(rng).ljust(hint.least_length, "a")[: hint.length or None]
    return re.sub(r"^ada\b", fresh_word(rng).lower(), value)


def edges_for(role: str, name: str, hint: Hint) -> list[str]:
    """Values at and just past what the field takes. Each is something that a person could enter there."""
    awkward = value_for(role, name, hint, True)
    limits = [each for each in (hint.min, hint.max) if each]
    if hint.type in PICKED:
        return ["", awkward, *limits] if hint.type != "color" else [awkward]
    whole = [int(each) for each in limits if re.fullmatch(r"-?\d{1,18}", each)]
    if hint.type == "number" or role == "spinbutton":
        return [*NUMBER_EDGES, *limits, *(str(limit + step) for limit in whole for step in (-1, 1))]
    lengths = [each for each in (hint.length, hint.least_length, hint.least_length - 1) if 0 < each <= 1000]
    edges = [awkward, *TEXT_EDGES, *(("Kiwi " * length)[: length - 1] + "a" for length in lengths)]
    return [edge[: hint.length or None] for edge in edges]


def shown_names(view: View) -> list[str]:
    """What the records on a screen are called."""
    in_rows = (spot.node for spot in view.spots if spot.is_in_row)
    texts = (node.value or node.name for node in in_rows if node.role in ("text", "link", "cell"))
    return list(dict.fromkeys(text for text in texts if 1 < len(text) <= 40 and not _CODE.search(text)))[:20]


def fresh_word(rng: Random) -> str:
    return f"{rng.choice(WORDS)}{rng.randrange(100)}"


def mark_of(seed: str) -> str:
    """A plausible text that no other seed gives. It has no digit, since those are masked as counts."""
    number = crc32(seed.encode(errors="replace"))
    return f"{PLAIN_TEXT} " + "".join(_SYLLABLES[number >> shift & 15] for shift in (0, 4, 8, 12))


def is_a_mark(text: str) -> bool:
    return bool(re.fullmatch(rf"{PLAIN_TEXT} ({'|'.join(_SYLLABLES)}){{4}}", text))


def is_made_up(text: str) -> bool:
    """Whether it holds something that qaloop typed."""
    return bool(_MADE_UP.search(text))
