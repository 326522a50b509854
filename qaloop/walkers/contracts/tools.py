"""Finds the tools of a page: those that it declares, and its forms, each with a JSON Schema."""

import asyncio
import json
import time
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any

from qaloop.core.record import Record
from qaloop.drivers.protocol import Driver
from qaloop.screens.values import Hint, value_for
from qaloop.screens.words import SUBMITTING, destroys, is_secret, leaves
from qaloop.walkers.page_script import Script

FORMATS = {"email": "email", "url": "url", "date": "date"}
NUMBERS = ("number", "range")
PICKER_TYPES = ("time", "month", "week", "datetime-local", "color")
"""No schema keyword describes their format, so they are given only valid values."""
HERE = Path(__file__).parent
PAGE = Script((HERE / "declared.js", HERE / "forms.js"))
LATE_SECONDS = 8.0
POLL_SECONDS = 0.1

_mentions_tools: dict[str, bool] = {}
"""Whether a script mentions `modelContext`, by its address."""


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


class HtmlForm(Record):
    name: str
    description: str
    button: str
    is_declared: bool
    is_get: bool
    fields: tuple[FormField, ...]


def schema_of(form: HtmlForm) -> dict[str, Any]:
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
    if field.type in PICKER_TYPES:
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


@dataclass(frozen=True)
class PageTool:
    name: str
    description: str
    schema: Any
    writes: bool
    form: HtmlForm | None = None

    def __str__(self) -> str:
        return f'the {"form" if self.form else "tool"} "{self.name}"'

    @property
    def is_unsafe(self) -> bool:
        """It may destroy data or end the login, even though it is sent by GET."""
        words = f"{self.name} {self.form.button if self.form else ''}"
        return destroys(words) or leaves(words)

    @property
    def takes_a_secret(self) -> bool:
        if self.form:
            return any(each.is_secret or is_secret(each.label) for each in self.form.fields)
        fields = self.schema.get("properties") if isinstance(self.schema, dict) else None
        return isinstance(fields, dict) and any(map(is_secret, fields))

    @property
    def verb(self) -> str:
        """What it says that it does. Enter sends a form that has no button."""
        return (self.form.button or "submit") if self.form else self.name


async def tools_of(driver: Driver, is_patient: bool) -> list[PageTool]:
    """The page's declared tools, or else its forms.

    Waits for late ones if the page's scripts mention `modelContext`, or if `is_patient`.
    """
    end = time.monotonic() + LATE_SECONDS * (is_patient or await may_declare_tools(driver))
    while True:
        declared, may_add_more = await declared_tools(driver)
        forms = await form_tools(driver)
        declared += [each for each in forms if each.form and each.form.is_declared]
        if (declared and not may_add_more) or time.monotonic() >= end:
            return declared or forms
        await asyncio.sleep(POLL_SECONDS)


async def tool_named(driver: Driver, name: str) -> PageTool | None:
    end = time.monotonic() + LATE_SECONDS
    while True:
        tools = (*(await declared_tools(driver))[0], *await form_tools(driver))
        if (tool := next((each for each in tools if each.name == name), None)) or time.monotonic() >= end:
            return tool
        await asyncio.sleep(POLL_SECONDS)


async def may_declare_tools(driver: Driver) -> bool:
    frames = await PAGE.each_frame(driver, "speaksOfTools", _mentions_tools)
    for frame in frames:
        _mentions_tools.update(frame["files"])
    return any(frame["inline"] or any(frame["files"].values()) for frame in frames)


async def declared_tools(driver: Driver) -> tuple[list[PageTool], bool]:
    """The declared tools, and whether a pending timer may add more."""
    frames = await PAGE.each_frame(driver, "declaredTools")
    by_name = {tool["name"]: tool for frame in frames for tool in frame["tools"]}
    tools = [PageTool(**each | {"schema": _parsed(each["schema"])}) for each in by_name.values()]
    return tools, any(frame["mayAddMore"] for frame in frames)


async def form_tools(driver: Driver) -> list[PageTool]:
    forms = [
        HtmlForm.model_validate(each) for each in await PAGE.all(driver, "formTools", SUBMITTING.pattern)
    ]
    return [PageTool(each.name, each.description, schema_of(each), not each.is_get, each) for each in forms]


def _parsed(schema: Any) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(schema) if isinstance(schema, str) else schema
    return schema
