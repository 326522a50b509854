"""The `${...}` in a step's values, as the step is written in JSON."""

import json
import re
import shlex
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from qaloop.core.expressions.evaluation import LONGEST, ExpressionError, evaluate
from qaloop.core.expressions.tokens import tokens_of, variables_in, with_values

Written = dict[str, Any]
FIXED = ("do", "expect", "assume", "read", "env", "walker")
"""These say what kind of step it is, or what it may reach, which must be known before it runs."""
ANY_TYPE = ("value", "input")
_OPENING = re.compile(r"\$?\$\{")
_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*"|(?P<open>['"])""", re.S)


@dataclass(frozen=True)
class Placeholder:
    source: str


Parts = list[str | Placeholder]


def parts_of(text: str) -> Parts:
    parts: Parts = []
    at = 0
    while found := _OPENING.search(text, at):
        parts.append(text[at : found.start()])
        if found[0] == "$${":
            parts.append("${")
            at = found.end()
        elif (end := tokens_of(text[: found.end() + LONGEST + 1], found.end())[1]) and text[end] == "}":
            parts.append(Placeholder(text[found.end() : end]))
            at = end + 1
        else:
            raise ExpressionError(text[found.start() :], "it has no closing }. Write $${ for a plain ${")
    return [part for part in (*parts, text[at:]) if part]


def texts_replaced(
    value: Any, replace: Callable[[str, tuple[str, ...]], Any], path: tuple[str, ...] = ()
) -> Any:
    """`replace` is given each text that may hold a placeholder, and the keys that lead to it."""
    if isinstance(value, dict):
        return {key: texts_replaced(each, replace, (*path, key)) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [texts_replaced(each, replace, path) for each in value]
    is_fixed = bool(path) and path[-1] in (*FIXED, "that") and "input" not in path  # `that` is CEL already.
    return replace(value, path) if isinstance(value, str) and not is_fixed else value


def expressions_in(written: Written) -> Iterator[tuple[str, str]]:
    """The field and the source of each."""
    texts: list[tuple[str, tuple[str, ...]]] = []
    texts_replaced(written, lambda text, path: texts.append((text, path)))
    for text, path in texts:
        yield from ((".".join(path), part.source) for part in parts_of(text) if isinstance(part, Placeholder))
    if isinstance(written.get("that"), str):
        yield "that", written["that"]


def has_placeholders(written: Written) -> bool:
    return any(field != "that" for field, _ in expressions_in(written))


def escaped(written: Written) -> Written:
    """For a step whose texts are all plain."""
    return dict(texts_replaced(written, lambda text, _: text.replace("${", "$${")))


def filled(written: Written, variables: Mapping[str, Any], locale: str) -> Written:
    """Its texts are plain afterwards. What a value holds is never looked into."""

    def fill(text: str, path: tuple[str, ...]) -> Any:
        parts = parts_of(text)
        values = [
            part if isinstance(part, str) else evaluate(part.source, variables, locale) for part in parts
        ]
        if path == ("run",):
            return _command(parts, values)
        if len(values) == 1 and (isinstance(values[0], list) or set(path) & set(ANY_TYPE)):
            return int(values[0]) if isinstance(values[0], float) and values[0].is_integer() else values[0]
        return "".join(map(as_text, values))  # In a number's place, pydantic reads it as a number again.

    return dict(texts_replaced(written, fill))


def given_values(written: Written, values: Mapping[str, Any], locale: str) -> Written:
    """Still as it is written, but with those variables gone from its expressions."""

    def rewrite(text: str, path: tuple[str, ...]) -> str:
        return "".join(
            part.replace("${", "$${") if isinstance(part, str) else f"${{{with_values(part.source, values)}}}"
            for part in parts_of(text)
        )

    sources = [source for field, source in expressions_in(written) if field != "that"]
    is_known = all(name in values for source in sources for name in variables_in(source))
    result = escaped(filled(written, values, locale)) if is_known else texts_replaced(written, rewrite)
    that = written.get("that")
    return {**result, "that": with_values(that, values)} if isinstance(that, str) else result


def as_text(value: Any) -> str:
    if isinstance(value, float):
        return format(Decimal(repr(value)), "f").removesuffix(".0")
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def _command(parts: Parts, values: list[Any]) -> str:
    """A value may be the app's own text, so the shell gets it in a variable, which it never runs."""
    assignments, command = "", ""
    for number, (part, value) in enumerate(zip(parts, values, strict=True)):
        if isinstance(part, str):
            command += part
            continue
        assignments += f"qaloop_{number}={shlex.quote(as_text(value))}; "
        quote = next((each["open"] for each in _QUOTED.finditer(command) if each["open"]), "")
        command += f'{quote}"$qaloop_{number}"{quote}'
    return assignments + command
