"""What to enter in a field: something that it should accept, or something awkward that a person might."""

import re
from dataclasses import dataclass

AWKWARD_TEXT = 'Zoë O\'Neil & Søn <b>"100%"</b> 日本語 🙂 and a good many more words than anyone planned for'
"""Odd, yet nothing that a maintainer could call unfair: every word is short enough to wrap."""
SECRET = "Example-pass-42!"


@dataclass(frozen=True)
class Hint:
    """What a driver with a DOM can add to a field's name."""

    type: str = ""
    name: str = ""
    min: str = ""
    max: str = ""
    length: int = 0


_KINDS = (
    (r"^datetime-local", "2024-05-17T09:30", "1900-01-01T00:00"),
    (r"^month", "2024-05", "1900-01"),
    (r"^week", "2024-W20", "2020-W53"),
    (r"^color|colou?r", "#336699", "#ffffff"),
    (r"^password|pass(word|phrase)", SECRET, SECRET),
    (r"e-?mail", "ada@example.test", "zoe.o'neil+lists@mail.example.test"),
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
        ["Garden plan", AWKWARD_TEXT],
    )
    value = (hint.max or hint.min if is_awkward else hint.min or hint.max) or values[is_awkward]
    return value[: hint.length or None]
