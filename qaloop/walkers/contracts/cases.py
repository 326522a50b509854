"""The inputs that a tool is tried with. Each generated one differs from the happy path in one place."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from itertools import islice
from typing import Any, Literal

from qaloop.walkers.contracts.examples import (
    DEEPEST,
    LONGEST,
    MOST_ITEMS,
    Examples,
    Schema,
    as_number,
    edge,
    kind_of,
    step_of,
)
from qaloop.walkers.contracts.input_schema import InputSchema, day_of

MOST_CASES = 80
MOST_FILLED = 6
NOT_AN_OPTION = "not-an-option"
OF_ANOTHER_TYPE = {"string": 12345, "boolean": "perhaps", "array": "one", "object": "none"}
AGAINST_PATTERNS = ("?! ?!", "zq", "9", "Zq-9 ?")
LARGEST_EXACT = 2**53
"""JavaScript cannot tell a larger whole number from its neighbour."""

CaseKind = Literal["happy", "number", "length", "missing", "type", "pattern", "enum", "model"]
Mutation = tuple[Any, CaseKind, str]
"""A changed value, its kind and its description."""


@dataclass(frozen=True)
class ToolCase:
    input: dict[str, Any]
    is_valid: bool
    kind: CaseKind
    description: str


def cases_for(input_schema: InputSchema, is_form: bool = False) -> list[ToolCase]:
    """The happy path comes first. There is no valid case if no example fits the schema."""
    mutator = _Mutator(input_schema, is_form)
    happy = mutator.examples.of(input_schema.schema | {"type": "object"})
    happy = happy if isinstance(happy, dict) else {}
    if is_form:  # Forms often need fields that they do not mark as required.
        texts = {key: each for key, each in input_schema.schema["properties"].items() if each.get("examples")}
        happy = {
            key: mutator.examples.of(each, key) for key, each in islice(texts.items(), MOST_FILLED)
        } | happy
    cases: dict[str, ToolCase] = {}
    for given, case_kind, description in [
        (happy, "happy", "plausible values"),
        *mutator.of_properties(input_schema.schema, happy, "", 0),
    ]:
        cases.setdefault(
            json.dumps(given, sort_keys=True),
            ToolCase(given, not input_schema.errors(given), case_kind, description),
        )
    return list(cases.values())[:MOST_CASES]


def proposed_case(input_schema: InputSchema, given: dict[str, Any]) -> ToolCase:
    errors = input_schema.errors(given)
    return ToolCase(given, not errors, "model", errors[0].message[:100] if errors else "realistic values")


class _Mutator:
    def __init__(self, input_schema: InputSchema, is_form: bool) -> None:
        self.examples = Examples(input_schema)
        self._input_schema, self._is_form = input_schema, is_form

    def of_properties(self, written: Any, good: dict[str, Any], path: str, depth: int) -> Iterator[Mutation]:
        schema = self.examples.resolved(written)
        for key, part in schema.get("properties", {}).items():
            name = f"{path}.{key}" if path else key
            if key in schema.get("required", ()):
                yield {other: each for other, each in good.items() if other != key}, "missing", f"no {name}"
            valid = good[key] if key in good else self.examples.of(part, key, depth + 1)
            for value, case_kind, description in islice(
                self._mutations(part, valid, name, depth + 1), MOST_CASES
            ):
                yield good | {key: value}, case_kind, description

    def _mutations(self, written: Any, good: Any, name: str, depth: int) -> Iterator[Mutation]:
        schema = self.examples.resolved(written)
        kind = kind_of(schema)
        if depth > DEEPEST or schema.get("x-as-given"):
            return
        if choices := schema.get("enum"):
            numbers = [each for each in choices if type(each) in (int, float)]
            yield max(numbers) + 1 if numbers else NOT_AN_OPTION, "enum", f"{name} outside its options"
        elif kind in ("integer", "number"):
            yield from self._numbers(schema, good, name)
        elif kind == "string" and isinstance(good, str):
            yield from self._texts(schema, good, name)
        elif kind == "array" and isinstance(good, list):
            yield from self._lists(schema, good, name, depth)
        elif kind == "object" and isinstance(good, dict):
            yield from self.of_properties(schema, good, name, depth)
        # To a form's server every value is a text.
        if kind in ("integer", "number") or (kind and not self._is_form):
            yield OF_ANOTHER_TYPE.get(kind, "plenty"), "type", f"{name} of the wrong type"

    def _numbers(self, schema: Schema, good: Any, name: str) -> Iterator[Mutation]:
        for side, beyond in (("minimum", "below"), ("maximum", "above")):
            for number, how in zip(edge(schema, side), ("at", beyond), strict=False):
                if abs(number) < LARGEST_EXACT:
                    yield number, "number", f"{name} {how} its {side}"
        if type(good) in (int, float) and ("multipleOf" in schema or kind_of(schema) == "integer"):
            halves = (as_number(Decimal(str(good)) + step_of(schema) / each) for each in (2, -2))
            if between := next(
                (each for each in halves if len(self._input_schema.errors(each, schema)) == 1), None
            ):
                yield between, "number", f"{name} between two steps"

    def _texts(self, schema: Schema, good: str, name: str) -> Iterator[Mutation]:
        for keyword, outward, description in (("minLength", -1, "short"), ("maxLength", 1, "long")):
            # A required field states no length, and when it is empty it is missing.
            least = int(self._is_form and keyword == "minLength")
            if least < (limit := schema.get(keyword, 0)) < LONGEST:
                for length, how in (
                    (limit, f"as {description} as allowed"),
                    (limit + outward, f"too {description}"),
                ):
                    texts, broken = self.examples.texts(schema, good, length), keyword * (length != limit)
                    yield from self._first_that_breaks(texts, schema, broken, "length", f"{name} {how}")
        if "pattern" in schema:
            texts = (next(self.examples.texts(schema, each)) for each in AGAINST_PATTERNS)
            yield from self._first_that_breaks(
                texts, schema, "pattern", "pattern", f"{name} against its pattern"
            )
        if "format" in schema:
            texts = self.examples.texts(schema, "unfitting")
            yield from self._first_that_breaks(
                texts, schema, "format", "type", f"{name} that is no {schema['format']}"
            )
        for keyword, days, beyond in (
            ("formatMinimum", -1, "before its first"),
            ("formatMaximum", 1, "after its last"),
        ):
            if (day := day_of(schema.get(keyword))) and 1 < day.year < 9999:
                yield day.isoformat(), "number", f"{name} on the very limit"
                yield (day + timedelta(days)).isoformat(), "number", f"{name} {beyond} day"

    def _first_that_breaks(
        self, texts: Iterator[str], schema: Schema, keyword: str, kind: CaseKind, description: str
    ) -> Iterator[Mutation]:
        """Yields the first text that breaks this keyword and no other."""
        for text in texts:
            if [each.validator for each in self._input_schema.errors(text, schema)] == [keyword] * bool(
                keyword
            ):
                yield text, kind, description
                return

    def _lists(self, schema: Schema, good: list[Any], name: str, depth: int) -> Iterator[Mutation]:
        for keyword, outward, description in (("minItems", -1, "few"), ("maxItems", 1, "many")):
            if 0 < (limit := schema.get(keyword, 0)) < MOST_ITEMS:
                for count, how in (
                    (limit, f"as {description} items as allowed"),
                    (limit + outward, f"too {description} items"),
                ):
                    yield self.examples.items(schema, name, count, depth), "length", f"{name} with {how}"
        if good:
            for value, case_kind, description in self._mutations(
                schema.get("items"), good[0], f"{name}[0]", depth + 1
            ):
                yield [value, *good[1:]], case_kind, description
