"""Values for the variables under a flow's `given`."""

import json
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any
from unicodedata import normalize

from pydantic_core import SchemaError, SchemaValidator, core_schema

from qaloop.core.errors import UsageError
from qaloop.core.flow import Flow
from qaloop.walkers.contracts.cases import LARGEST_EXACT
from qaloop.walkers.contracts.examples import Examples, Schema, edge, kind_of
from qaloop.walkers.contracts.input_schema import InputSchema, UnusableSchema

EDGE_TEXTS = ("", "a", " ", " a b ", "0", "-1", "a/b", "<b>a</b>", "a'b\"c", "a&b=c%", "Zoë 日本", "null")
EDGE_NUMBERS = (0, 1, -1, 0.01, 0.1, 2, 10, 1000, 1234.5)
LONG_TEXT = 200
DECIMALS = 6
"""More than any field keeps."""


class Given:
    """One variable. Every value that it gives fits its schema, and can be typed on a keyboard."""

    def __init__(self, name: str, schema: Schema) -> None:
        self._name, self._written = name, schema
        self._schema = InputSchema(schema, is_form=True)
        self._examples = Examples(self._schema)
        self._resolved = self._examples.resolved(schema)

    @cached_property
    def plain(self) -> Any:
        """Its first example or its default, or else what a person might enter."""
        for value in (
            self.fitting([self._examples.of(self._written, self._name)]) or self.edges or self.draw(0)
        ):
            return value
        raise UnusableSchema("no value was found that fits it")

    @cached_property
    def edges(self) -> list[Any]:
        return self.fitting(list(self._edges()))

    def draw(self, seed: int, count: int = 50) -> list[Any]:
        """Up to that many, at random."""
        return self.fitting([_typable(each) for each in _drawn(self._written, seed, count)])

    def fitting(self, values: list[Any]) -> list[Any]:
        """Those that fit, each once. CEL keeps whole numbers and others apart, so the schema decides."""
        typed = (self._typed(each, self._written) for each in values if self._fits(each))
        return list({json.dumps(each): each for each in typed}.values())

    def _edges(self) -> Iterator[Any]:
        schema = self._resolved
        yield from (*schema.get("examples", ()), *schema.get("enum", ()))
        yield from (schema[key] for key in ("const", "default") if key in schema)
        match kind_of(schema):
            case "boolean":
                yield from (False, True)
            case "integer" | "number":
                yield from (each for side in ("minimum", "maximum") for each in edge(schema, side)[:1])
                yield from EDGE_NUMBERS
            case "array":
                for size in (schema.get("minItems", 0), schema.get("maxItems", 2)):
                    yield self._examples.items(schema, self._name, size)
            case "string" | "":
                yield from self._texts_with_signs()
                for length in (schema.get("minLength", 0), min(schema.get("maxLength", LONG_TEXT), 10_000)):
                    yield from self.fitting(list(self._examples.texts(schema, "a", length)))[:1]
                yield from EDGE_TEXTS
                # A pattern may hold the limits itself.
                by_length = self.fitting([letter * n for letter in "a1" for n in range(1, LONG_TEXT)])
                yield from (
                    sorted(by_length, key=len)[:: max(1, len(by_length) - 1)] if "pattern" in schema else ()
                )

    def _texts_with_signs(self) -> Iterator[str]:
        """A few texts that between them hold each sign which the pattern names and allows.

        Whoever writes `[a-z_&é]` wants those three tried, and a trial has only a few cases.
        """
        pattern, plain = self._resolved.get("pattern", ""), self._examples.of(self._written, self._name)
        signs = [each for each in dict.fromkeys(pattern) if not (each.isascii() and each.isalnum())]
        while signs and isinstance(plain, str):
            text, placed = plain, set[str]()
            for sign in signs:
                keeping = (each for each in _with_sign(text, sign) if placed <= set(each))
                if found := next(filter(self._fits, keeping), None):
                    text, placed = found, placed | {sign}
            if not placed:
                return
            yield text
            signs = [each for each in signs if each not in placed]

    def _fits(self, value: Any) -> bool:
        if value != _typable(value) or (type(value) in (int, float) and abs(value) >= LARGEST_EXACT):
            return False
        if isinstance(value, str) and self._pattern and not self._pattern.isinstance_python(value):
            return False
        return not self._schema.errors(value)

    @cached_property
    def _pattern(self) -> SchemaValidator | None:
        """It is asked first, since `re` may take for ever over a text that does not match."""
        with suppress(SchemaError, KeyError):
            return SchemaValidator(core_schema.str_schema(pattern=self._resolved["pattern"]))
        return None

    def _typed(self, value: Any, written: Any) -> Any:
        schema = self._examples.resolved(written)
        if isinstance(value, list):
            return [self._typed(each, schema.get("items")) for each in value]
        if isinstance(value, dict):
            return {
                key: self._typed(each, schema.get("properties", {}).get(key)) for key, each in value.items()
            }
        convert = {"number": float, "integer": int}.get(kind_of(schema))
        return convert(value) if convert and type(value) in (int, float) else value


def given_of(flow: Flow) -> dict[str, Given]:
    """Raises `UsageError` for a schema that gives no value."""
    given = {}
    for name, schema in flow.given.items():
        try:
            given[name] = _usable(name, json.dumps(schema))
        except UnusableSchema as error:
            raise UsageError(f"given.{name}: {str(error).replace('its input', 'its')}.") from error
    return given


def plain_values(flow: Flow) -> dict[str, Any]:
    """The same in every replay."""
    return {name: each.plain for name, each in given_of(flow).items()}


@lru_cache(maxsize=1000)
def _usable(name: str, schema: str) -> Given:
    given = Given(name, json.loads(schema))
    _ = given.plain, given.edges
    return given


def _with_sign(text: str, sign: str) -> Iterator[str]:
    """The sign put in, or put in a character's place. The middle comes first, since apps trim the ends."""
    if sign in text:
        yield text
    for at in sorted(range(len(text) + 1), key=lambda at: abs(at - len(text) / 2))[:LONG_TEXT]:
        yield from (text[:at] + sign + text[at:], text[:at] + sign + text[at + 1 :])


def _drawn(schema: Schema, seed: int, count: int) -> list[Any]:
    from unittest.mock import patch

    import hypothesis  # It takes half a second.
    from hypothesis.configuration import set_hypothesis_home_dir
    from hypothesis.errors import HypothesisException

    values: list[Any] = []
    # It would keep its caches in the user's project.
    with tempfile.TemporaryDirectory() as home, warnings.catch_warnings(action="ignore"):
        set_hypothesis_home_dir(home)
        try:
            from hypothesis.internal.conjecture import providers
            from hypothesis_jsonschema import from_schema

            @hypothesis.seed(seed)
            @hypothesis.settings(
                max_examples=count,
                database=None,
                deadline=None,
                phases=[hypothesis.Phase.generate],
                suppress_health_check=list(hypothesis.HealthCheck),
            )
            @hypothesis.given(from_schema(schema, allow_x00=False))
            def gather(value: Any) -> None:
                values.append(value)

            # It would mix in the literals of whatever modules are loaded, and a seed would not repeat.
            no_modules = patch.object(providers, "is_local_module_file", lambda _: False, create=True)
            with suppress(HypothesisException), no_modules:
                gather()
        except Exception:  # It has errors of many kinds for a schema that it cannot draw from.
            return values
        finally:
            set_hypothesis_home_dir(None)
    return values


def _typable(value: Any) -> Any:
    """A field drops control characters and rounds long fractions, which is no fault of the app."""
    if isinstance(value, list):
        return [_typable(each) for each in value]
    if isinstance(value, dict):
        return {key: _typable(each) for key, each in value.items()}
    if isinstance(value, str):
        return normalize("NFC", "".join(filter(str.isprintable, value)))
    return round(value, DECIMALS) + 0.0 if isinstance(value, float) else value
