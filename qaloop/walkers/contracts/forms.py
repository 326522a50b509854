"""The JSON Schema that a form's own attributes come to."""

from contextlib import suppress
from decimal import Decimal, InvalidOperation
from typing import Any

from qaloop.core.record import Record
from qaloop.screens.values import Hint, value_for

FORMATS = {"email": "email", "url": "url", "date": "date"}
NUMBERS = ("number", "range")
PICKED = ("time", "month", "week", "datetime-local", "color")
"""Their texts have a form that no keyword states, so they are only ever given a fitting one."""


class FormField(Record):
    name: str
    type: str
    label: str
    required: bool
    is_secret: bool = False
    value: str
    options: tuple[str, ...] | None
    min: str = ""
    max: str = ""
    step: str = ""
    pattern: str = ""
    minlength: str = ""
    maxlength: str = ""


class Form(Record):
    name: str
    description: str
    button: str
    is_declared: bool
    is_get: bool
    fields: tuple[FormField, ...]


def schema_of(form: Form) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": {each.name: _schema_of(each) for each in form.fields},
        "required": [each.name for each in form.fields if each.required],
        "additionalProperties": False,
    }


def _schema_of(field: FormField) -> dict[str, Any]:
    if field.type == "checkbox":
        return {"const": True} if field.required else {"type": "boolean"}
    if field.type == "select-multiple":
        return {
            "type": "array",
            "items": {"enum": list(field.options or ())},
            "minItems": int(field.required),
        }
    if field.options is not None:
        return {"enum": list(field.options), "examples": [field.value] * bool(field.value)}
    if field.type in NUMBERS:
        return _number(field)
    hint = Hint(field.type * (not field.type.startswith("text")), field.name, field.min, field.max)
    examples = [each for each in (field.value, value_for("textbox", field.label, hint, False)) if each]
    if field.type in PICKED:
        return {"type": "string", "minLength": int(field.required), "examples": examples, "x-as-given": True}
    limits = {
        "minLength": max(_whole(field.minlength) or 0, int(field.required)) or None,
        "maxLength": _whole(field.maxlength),
        "pattern": field.pattern and f"^(?:{field.pattern})$",
        "format": FORMATS.get(field.type),
        "formatMinimum": field.type == "date" and field.min,
        "formatMaximum": field.type == "date" and field.max,
    }
    return {"type": "string", "examples": examples, **{key: limit for key, limit in limits.items() if limit}}


def _number(field: FormField) -> dict[str, Any]:
    """Steps count from the minimum, and are 1 unless stated."""
    low, high = _decimal(field.min), _decimal(field.max)
    step = None if field.step.lower() == "any" else max(_decimal(field.step) or 0, 0) or 1
    is_whole = step == 1 and not (low or 0) % 1
    limits = {
        "minimum": low,
        "maximum": high,
        "multipleOf": None if is_whole else step,
        "x-step-base": None if is_whole else low,
    }
    examples = [each for each in [_decimal(field.value)] if each is not None]
    known = {key: limit for key, limit in limits.items() if limit is not None}
    return {"type": "integer" if is_whole else "number", "examples": examples, **known}


def _whole(text: str) -> int | None:
    return int(text) if text.strip().isdecimal() else None


def _decimal(text: str) -> int | float | None:
    with suppress(InvalidOperation):
        if (number := Decimal(text)).is_finite() and abs(number) < 10**30:
            return int(number) if number == int(number) else float(number)
    return None
