"""A tool's input schema, which validates inputs with `jsonschema`."""

import json
import re
from collections.abc import Iterator
from datetime import date
from decimal import Decimal, InvalidOperation
from typing import Any

from jsonschema import Draft202012Validator, FormatChecker, SchemaError, ValidationError, validators
from referencing import Registry
from referencing.exceptions import Unresolvable

from qaloop.core.errors import ActionError
from qaloop.core.text import one_line

LARGEST_SCHEMA = 200_000
"""In characters."""

FORM_FORMATS = FormatChecker(["email", "date"])
FORM_FORMATS.checks("url")(lambda text: not isinstance(text, str) or bool(re.match(r"\w+:\S", text)))


class UnusableSchema(ActionError):
    pass


class InputSchema:
    def __init__(self, schema: Any, is_form: bool = False) -> None:
        """`format` is enforced only for a form, as a browser does. In JSON Schema it is an annotation."""
        if not isinstance(schema, dict):
            raise UnusableSchema("its input schema is not a JSON object")
        if len(json.dumps(schema)) > LARGEST_SCHEMA:
            raise UnusableSchema(f"its input schema has more than {LARGEST_SCHEMA:,} characters")
        dialect = validators.validator_for(schema, Draft202012Validator)
        try:
            dialect.check_schema(schema)
        except (SchemaError, RecursionError) as error:
            why = one_line(getattr(error, "message", "it is nested too deeply"))
            raise UnusableSchema(f"its input schema cannot be used: {why}") from error
        own = {"multipleOf": _multiple_of, "formatMinimum": _not_before, "formatMaximum": _not_after}
        self.schema = schema
        self._validator = validators.extend(dialect, own)(  # type: ignore[no-untyped-call]
            schema,
            registry=Registry(),  # An empty one: a $ref to another host is never fetched.
            format_checker=FORM_FORMATS if is_form else None,
        )

    def errors(self, given: Any, part: Any = None) -> list[ValidationError]:
        """Validates against the whole schema, or against `part`."""
        validator = self._validator if part is None else self._validator.evolve(schema=part)
        try:
            return list(validator.iter_errors(given))
        except (Unresolvable, RecursionError, re.error) as error:
            raise UnusableSchema(f"its input schema cannot be used: {one_line(str(error))}") from error


def _multiple_of(validator: Any, step: float, given: Any, schema: Any) -> Iterator[ValidationError]:
    """In decimals: by floats, 0.07 is no multiple of 0.01."""
    if validator.is_type(given, "number"):
        try:
            rest = (Decimal(str(given)) - Decimal(str(schema.get("x-step-base", 0)))) % Decimal(str(step))
        except InvalidOperation:
            return
        if rest:
            yield ValidationError(f"{given} is not in steps of {step}")


def _not_before(validator: Any, limit: str, given: Any, schema: Any) -> Iterator[ValidationError]:
    if (day := day_of(given)) and (first := day_of(limit)) and day < first:
        yield ValidationError(f"{given} is before {limit}")


def _not_after(validator: Any, limit: str, given: Any, schema: Any) -> Iterator[ValidationError]:
    if (day := day_of(given)) and (last := day_of(limit)) and day > last:
        yield ValidationError(f"{given} is after {limit}")


def day_of(text: Any) -> date | None:
    try:
        return date.fromisoformat(text)
    except (TypeError, ValueError):
        return None
