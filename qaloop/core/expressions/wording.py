"""Says why an expression is false, with the values that make it so."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from qaloop.core.expressions.evaluation import ExpressionError, evaluate
from qaloop.core.expressions.tokens import Token, split, tokens_of, variables_in
from qaloop.core.text import counted, one_line

LONGEST_VALUE = 200
WANTED = {
    "==": "not",
    "!=": "which should differ from",
    "<": "not less than",
    "<=": "more than",
    ">": "not more than",
    ">=": "less than",
    "in": "not among",
}
_ONE = re.compile(r"(?:number\(|clean\()?(\w+)\[0\]\.(?:text|value)\)?")
_SUM = re.compile(r"sum\((\w+)\.map\((?:(?!sum\().)*\)\)")
_COUNT = re.compile(r"size\((\w+)\)|(\w+)\.size\(\)")


def why_false(source: str, variables: Mapping[str, Any], locale: str) -> str:
    return _Explainer(source, variables, locale).explain(tokens_of(source)[0])


def shown(value: Any) -> str:
    return one_line(json.dumps(_brief(value), ensure_ascii=False, default=str), LONGEST_VALUE)


class _Explainer:
    def __init__(self, source: str, variables: Mapping[str, Any], locale: str) -> None:
        self._source, self._variables, self._locale = source, variables, locale

    def explain(self, tokens: Sequence[Token]) -> str:
        with suppress(ExpressionError):  # A part may be an error that the whole passed over.
            if told := self._by_its_shape(tokens):
                return told
        source = self._text(tokens)
        values = (f"{name} is {shown(self._variables[name])}" for name in variables_in(source))
        return " and ".join(values) or "it is false"

    def _by_its_shape(self, tokens: Sequence[Token]) -> str | None:
        texts = [token.text for token in tokens]
        if texts == ["("]:
            return self.explain(tokens[0].inner)
        if "?" in texts:
            ask, colon = texts.index("?"), texts.index(":")
            return self.explain(tokens[ask + 1 : colon] if self._value(tokens[:ask]) else tokens[colon + 1 :])
        if "||" in texts:
            return "; and ".join(map(self.explain, split(tokens, ["||"])))
        if "&&" in texts:
            return next((self.explain(p) for p in split(tokens, ["&&"]) if not self._value(p)), None)
        if len(sides := split(tokens, WANTED)) == 2:
            return self._compared(sides[0], sides[1], texts[len(sides[0])])
        arguments = split(tokens[-1].inner, [","])
        if texts == ["near", "("]:
            return self._compared(arguments[0], arguments[1], "==")
        if texts in (["ordered", "("], ["distinct", "("]):
            fault = "is out of order" if texts[0] == "ordered" else "holds something twice"
            return f"{shown(self._value(tokens[-1].inner))} {fault}"
        if texts[-3:] == [".", "all", "("] and texts[0] != "!":
            items, (own, test) = self._text(tokens[:-3]), map(self._text, arguments)
            failing = evaluate(f"{items}.filter({own}, !({test}))", self._variables, self._locale)
            return f"it is false for {shown(failing)}"
        return None

    def _compared(self, left: Sequence[Token], right: Sequence[Token], operator: str) -> str:
        values = self._value(left), self._value(right)
        one, other = _as_amounts(values) or map(shown, values)
        if isinstance(values[0], list) and isinstance(values[1], list):
            one, other = _from_the_difference(*values)
        elif one == other and values[0] != values[1]:  # They differ in what was left out.
            one, other = (one_line(repr(value), 2 * LONGEST_VALUE) for value in values)
        if not variables_in(self._text(right)):
            return f"{self._saying(left, one)}, {WANTED[operator]} {other}"
        link = "and" if operator == "!=" else "but"
        return f"{self._saying(left, one)}, {link} {self._saying(right, other)}"

    def _saying(self, tokens: Sequence[Token], value: str) -> str:
        source = self._text(tokens)
        if not variables_in(source):
            return f"it should be {value}"
        if found := _ONE.fullmatch(source):
            return f"{_noun(found[1])} is {value}"
        if found := _SUM.fullmatch(source):
            return f"{_noun(found[1])} add up to {value}"
        if (found := _COUNT.fullmatch(source)) and isinstance(
            items := self._variables[found[1] or found[2]], list
        ):
            return f"{found[1] or found[2]} has {counted(len(items), 'item')}"
        return f"{one_line(source, 100)} is {value}"

    def _text(self, tokens: Sequence[Token]) -> str:
        return self._source[tokens[0].start : tokens[-1].end] if tokens else ""

    def _value(self, tokens: Sequence[Token]) -> Any:
        return evaluate(self._text(tokens), self._variables, self._locale)


def _noun(variable: str) -> str:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", variable).replace("_", " ").lower()
    return f"the one {words}" if words in ("before", "after") else f"the {words}"


def _as_amounts(values: Sequence[Any]) -> list[str]:
    """With two decimals each, where that says all. Empty otherwise."""
    are_cents = all(type(each) in (int, float) and round(each, 2) == each for each in values)
    return [f"{each:.2f}" for each in values] if are_cents and any(each % 1 for each in values) else []


def _from_the_difference(one: list[Any], other: list[Any]) -> tuple[str, str]:
    """Long lists mostly begin alike."""
    same = next(
        (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other))
    )
    if same < 2 or max(len(shown(one)), len(shown(other))) < LONGEST_VALUE:
        return shown(one), shown(other)
    return f"[…, {shown(one[same - 1 :])[1:]}", f"[…, {shown(other[same - 1 :])[1:]}"


def _brief(value: Any) -> Any:
    """A record is its text, and whatever else it has to say."""
    if isinstance(value, list):
        return [_brief(each) for each in value]
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if isinstance(value, dict) and {"text", "name"} <= value.keys():
        states = [key for key, each in value.items() if each is True]
        return f"{value['text'] or value['name']}" + (f" ({', '.join(states)})" if states else "")
    return value
