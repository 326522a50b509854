"""What to enter in a field, how to enter it, and how to expect it back."""

import re
from contextlib import suppress
from datetime import date, timedelta
from typing import Literal

from qaloop.core import steps
from qaloop.core.targets import Target
from qaloop.screens.filling import text_entry
from qaloop.screens.records.forms import Field, Value
from qaloop.screens.uploads import endings_for, upload_of
from qaloop.screens.values import PICKED, PLAIN_TEXT, Hint, value_for
from qaloop.screens.words import destroys

Entries = dict[Field, Value]
Shape = Literal["words", "number", "date", "formatted", "unknown"]
"""What a text field takes. Only words can carry a mark."""

MARKS = "Quillon Dulcimer Gambrel Theorbo Firkin Merlon Corbel Sextant Bodkin Finial Zither Gimbal".split()  # noqa: SIM905
"""Rare words, by which an entry is known wherever the app shows it."""
DATES = ("2024-05-17", "2024-06-21")
LEAST_YEAR = 1000
NUMBER = re.compile(r"-?\d+([.,]\d+)?")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_FORMATTED = re.compile(r"^[\W\d_]*$|^\S+@\S+$|^\w+://|^[{\[/#]")


def shape_of(field: Field, sample: Value) -> Shape:
    """`sample` is a value that the app has accepted there, if one is known."""
    if field.kind != "text" or not isinstance(sample, str):
        return "unknown"
    guess = value_for("textbox", field.label, field.hint, False)
    if field.hint.type == "date" or (_DATE.fullmatch(sample or guess) and field.hint.type not in PICKED):
        return "date"
    is_named_otherwise = guess not in ("3", "2020", "", "ada", "a", PLAIN_TEXT[: field.hint.length or None])
    if field.hint.type == "number" or (NUMBER.fullmatch(sample or guess) and not is_named_otherwise):
        return "number"
    if sample and not _FORMATTED.search(sample) and not field.hint.type:
        return "words"
    if is_named_otherwise:
        return "formatted"
    return "words" if guess and not (sample or field.hint.pattern) else "unknown"


def plain_value(field: Field, sample: Value, mark: str) -> Value | None:
    """An ordinary one that differs from what the field holds. None where none is known."""
    if field.kind == "tick":
        return not field.value
    if field.options:
        held = field.value if isinstance(field.value, tuple) else (field.value,)
        labels = [each.label for each in field.options if each.label and not each.is_blank]
        others = [label for label in labels if label not in held and not destroys(label)]
        if field.kind != "choices":
            return others[0] if others else None
        wanted = [*others, *labels][:2]
        return tuple(label for label in labels if label in wanted) if others else None
    match shape_of(field, sample):
        case "words":
            return mark[: field.hint.length or None].ljust(field.hint.least_length, "a")
        case "number":
            whole = int(re.split("[.,]", str(sample))[0]) if NUMBER.fullmatch(str(sample)) else 2
            near = (
                2 * whole if abs(whole) < LEAST_YEAR else whole + 1,  # The next one might be rounded back.
                whole + 1,
                whole - 1,
                *(int(each) for each in (field.hint.min, field.hint.max) if each.isdecimal()),
            )
            return next((str(each) for each in near if each and is_within_limits(field, each)), None)
        case "date":
            return next((each for each in _dates_within(field.hint) if each != field.value), None)
        case "formatted":
            guesses = (
                value_for("textbox", field.label, field.hint, is_awkward) for is_awkward in (False, True)
            )
            return next((each for each in guesses if each != field.value), None)
    return None


def _dates_within(hint: Hint) -> list[str]:
    """A limit is often today, which the page may show for other reasons. So they keep away from it."""
    dates = list(DATES)
    for limit, days in ((hint.min, 10), (hint.max, -10)):
        with suppress(ValueError, OverflowError):
            dates.append(str(date.fromisoformat(limit) + timedelta(days)))
    return [each for each in dates if (hint.min or each) <= each <= (hint.max or each)]


def is_within_limits(field: Field, number: int) -> bool:
    least, most = (
        float(each.replace(",", ".")) if NUMBER.fullmatch(each) else number
        for each in (field.hint.min, field.hint.max)
    )
    return least <= number <= most


def entering(field: Field, value: Value) -> steps.Action:
    if isinstance(value, bool):
        return steps.SetValue(target=field.target, value=value)
    if field.kind == "file":
        return upload_of(field.target, endings_for(field.hint.accept)[0], "fitting").model_copy(
            update={"file": value}
        )
    if field.kind == "radio":
        return steps.SetValue(target=_radio_button(field, value), value=True)
    if isinstance(value, tuple) or field.options:
        return steps.Select(target=field.target, option=value)
    return text_entry(field.target, field.hint, value)


def expecting(field: Field, value: Value, is_exact: bool = False) -> steps.PlainExpectation:
    """Unless `is_exact`, it allows for what `is_alike` does."""
    if isinstance(value, bool):
        return steps.ExpectState(target=field.target, state="checked", equals=value)
    if field.kind == "radio":
        return steps.ExpectState(target=_radio_button(field, value), state="checked")
    text = ", ".join(value) if isinstance(value, tuple) else value
    if not is_exact and field.kind == "text" and re.fullmatch(r"-?\d+", text):
        return steps.ExpectValue(target=field.target, matches=f"^{text}([.,]0+)?$")
    if not is_exact and field.kind == "text" and re.search("[a-z]", text, re.I):
        return steps.ExpectValue(
            target=field.target, matches=f"(?i)^{re.escape(text).replace(chr(92) + ' ', ' ')}$"
        )
    return steps.ExpectValue(target=field.target, equals=text)


def is_alike(one: Value | None, other: Value | None) -> bool:
    """An app may trim, change case, add decimals and reorder choices."""
    return _plain(one) == _plain(other)


def in_words(value: Value | None) -> str:
    if isinstance(value, bool):
        return "ticked" if value else "unticked"
    return (
        ", ".join(f'"{each}"' for each in (value if isinstance(value, tuple) else [value]) if each) or "empty"
    )


def _plain(value: Value | None) -> object:
    if isinstance(value, str):
        return float(value.replace(",", ".")) if NUMBER.fullmatch(value) else value.casefold().split()
    return frozenset(value) if isinstance(value, tuple) else value


def _radio_button(field: Field, label: Value) -> Target:
    return next((each.target for each in field.options if each.label == label and each.target), field.target)
