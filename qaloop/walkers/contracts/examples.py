"""A plausible value for a schema."""

import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from functools import reduce
from math import ceil, floor
from random import Random
from typing import Any

from rstr.xeger import Xeger

from qaloop.screens.values import Hint, value_for
from qaloop.walkers.contracts.input_schema import InputSchema

DEEPEST = 5
LONGEST = 10_000
"""Characters. A higher length limit is not tested."""
MOST_ITEMS = 200
TRIES_AT_A_PATTERN = 40
BY_FORMAT = {
    "email": "ada@example.test",
    "uri": "https://example.test/",
    "url": "https://example.test/",
    "date": "2031-05-17",
    "time": "09:30:00Z",
    "date-time": "2031-05-17T09:30:00Z",
    "uuid": "3f2b8c1e-5a47-4d90-b6e2-7c1d9e0a4f58",
}
Schema = dict[str, Any]


class Examples:
    def __init__(self, input_schema: InputSchema) -> None:
        self._input_schema = input_schema

    def resolved(self, schema: Any) -> Schema:
        """Follows a local `$ref`, merges `allOf`, and takes the first alternative that is not null."""
        for _ in range(DEEPEST):
            if not isinstance(schema, dict):
                return {}
            choices = [
                each for each in schema.get("anyOf") or schema.get("oneOf") or () if each != {"type": "null"}
            ]
            parts = [*schema.get("allOf", ()), *choices[:1]]
            if str(reference := schema.get("$ref", "")).startswith("#"):
                with suppress(LookupError, TypeError):
                    parts.append(
                        reduce(lambda at, key: at[key], reference.split("/")[1:], self._input_schema.schema)
                    )
            if not parts:
                break
            own = {
                key: each for key, each in schema.items() if key not in ("anyOf", "oneOf", "allOf", "$ref")
            }
            schema = reduce(_merged, (each for each in parts if isinstance(each, dict)), own)
        return dict(schema)

    def of(self, written: Any, name: str = "", depth: int = 0) -> Any:
        """The first candidate that is valid, or else the first."""
        schema = self.resolved(written)
        stated = [
            *schema.get("examples", ()),
            *(schema[key] for key in ("const", "default") if key in schema),
        ]
        first = []
        for candidates in (stated, schema.get("enum", ()), self._made(schema, name, depth)):
            for candidate in candidates:
                if candidate not in ("", None) and not self._input_schema.errors(candidate, schema):
                    return candidate
                first.append(candidate)
        return first[0] if first else None

    def texts(self, schema: Schema, start: str, length: int | None = None) -> Iterator[str]:
        """Yields `start` and then texts that match the pattern, each fitted to the length."""

        def fitted(text: str) -> str:
            least, most = schema.get("minLength", 0), schema.get("maxLength", LONGEST)
            size = min(max(len(text), least), most, LONGEST) if length is None else length
            if "@" in text and size > len(text):  # An address grows before its @.
                return text[0] * (size - len(text)) + text
            return (text.replace(" ", "") if size != len(text) else text).ljust(size, text[-1:] or "a")[:size]

        yield fitted(start)
        maker = Xeger(Random(0))
        for _ in range(TRIES_AT_A_PATTERN if "pattern" in schema else 0):
            with suppress(re.error, LookupError, ValueError):
                if (text := maker.xeger(schema["pattern"])).isprintable():
                    yield fitted(text)

    def _made(self, schema: Schema, name: str, depth: int) -> Iterator[Any]:
        match kind_of(schema):
            case "object":
                yield {
                    key: self.of(each, key, depth + 1)
                    for key, each in schema.get("properties", {}).items()
                    if key in schema.get("required", ()) and depth < DEEPEST
                }
            case "array":
                yield self.items(schema, name, max(1, schema.get("minItems", 1)) * (depth < DEEPEST), depth)
            case "boolean":
                yield True
            case "integer" | "number":
                yield from (on_a_step(schema, each) for each in (3, 1))
                yield from (each for side in ("minimum", "maximum") for each in edge(schema, side)[:1])
            case _:
                limits = (schema[key] for key in ("formatMinimum", "formatMaximum") if key in schema)
                yield from limits
                plain = BY_FORMAT.get(schema.get("format", "")) or value_for("textbox", name, Hint(), False)
                yield from self.texts(schema, plain or "Garden plan")

    def items(self, schema: Schema, name: str, count: int, depth: int = 0) -> list[Any]:
        item = self.resolved(schema.get("items"))
        first = self.of(item, name, depth + 1) if count else None
        if not schema.get("uniqueItems") and "enum" not in item:
            return [first] * min(count, MOST_ITEMS)
        if choices := item.get("enum"):
            return [choices[at % len(choices)] for at in range(min(count, MOST_ITEMS))]
        return [_varied(first, at) for at in range(min(count, MOST_ITEMS))]


def kind_of(schema: Schema) -> str:
    kinds = schema.get("type") or (
        "object" if "properties" in schema else "array" if "items" in schema else ""
    )
    return kinds if isinstance(kinds, str) else next((each for each in kinds if each != "null"), "")


def step_of(schema: Schema) -> Decimal:
    return Decimal(str(schema.get("multipleOf") or (1 if kind_of(schema) == "integer" else 0.5)))


def on_a_step(schema: Schema, near: float, up: bool = True) -> int | float:
    step, base = step_of(schema), Decimal(str(schema.get("x-step-base", 0)))
    return as_number(base + step * (ceil if up else floor)((Decimal(str(near)) - base) / step))


def edge(schema: Schema, side: str) -> tuple[int | float, ...]:
    """The last number inside that limit and the first outside it; nothing if there is no such limit."""
    is_low, exclusive = side == "minimum", schema.get(f"exclusive{side.title()}")
    is_open = type(exclusive) in (int, float)
    if (limit := exclusive if is_open else schema.get(side)) is None:
        return ()
    inward = step_of(schema) * (1 if is_low else -1)
    is_stepped = "multipleOf" in schema or kind_of(schema) == "integer"
    inside = Decimal(str(on_a_step(schema, limit, is_low) if is_stepped else limit))
    inside += inward * ((is_open or exclusive is True) and inside == Decimal(str(limit)))
    return as_number(inside), as_number(inside - inward)


def as_number(number: Decimal) -> int | float:
    return int(number) if number == int(number) else float(number)


def _varied(first: Any, turn: int) -> Any:
    if isinstance(first, str):
        return first + "abcdefghijklmnopqrstuvwxyz"[turn % 26] * ceil(turn / 26)
    return first + turn if type(first) in (int, float) else first


def _merged(one: Schema, other: Schema) -> Schema:
    both = {
        "properties": other.get("properties", {}) | one.get("properties", {}),
        "required": [*one.get("required", ()), *other.get("required", ())],
    }
    return other | one | {key: each for key, each in both.items() if each}
