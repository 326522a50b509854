"""Checks and evaluates an expression, within limits on its size and its time."""

import logging
import re
import time
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Any

from qaloop.core.errors import CannotRun
from qaloop.core.expressions.functions import functions_for
from qaloop.core.expressions.tokens import edited, names_in, tokens_of, variables_in
from qaloop.core.text import one_line

LONGEST = 4000
"""Characters."""
SECONDS = 2.0
"""Of the processor's time, so that a busy machine changes no verdict."""
MOST_MADE = 2_000_000
"""The characters that the `map`s of one evaluation may make."""
ITEM_SIZE = 10
"""What any value counts as, besides its characters."""
BUILT_IN = (
    "has size contains startsWith endsWith matches int uint double string bytes dyn type timestamp duration "
    "getDate getDayOfMonth getDayOfWeek getDayOfYear getFullYear getHours getMilliseconds getMinutes "
    "getMonth getSeconds"
)
_FUNCTIONS_ERROR = re.compile(
    r"Function '_?(\w+)' error: (?:Python function call failed: \w+: )?(.*?)\.* Check function", re.S
)


class ExpressionError(CannotRun):
    def __init__(self, source: str, problem: str) -> None:
        super().__init__(f"`{one_line(source, 120)}`: {one_line(problem, 300).rstrip('.')}")


def check(source: str, variables: Collection[str] | None = None, fields: Collection[str] = ()) -> None:
    """Raises for what is wrong whatever the values. If `fields` are given, no value has any other."""
    _program(source)
    functions = {*BUILT_IN.split(), *functions_for("")}
    for name in names_in(tokens_of(source)[0]):
        text = name.token.text
        if name.arguments is not None and not (name.is_macro or text in functions):
            raise ExpressionError(source, f"there is no function {text}")
        if name.is_variable and variables is not None and text not in variables:
            known = f"There are: {', '.join(variables)}" if variables else "Add it to given, or read it first"
            raise ExpressionError(source, f"there is no variable {text}. {known}")
        if fields and name.is_member and name.arguments is None and text not in fields and "{" not in source:
            raise ExpressionError(source, f"a record has no {text}. It has: {', '.join(fields)}")


def evaluate(source: str, variables: Mapping[str, Any], locale: str) -> Any:
    import cel  # It takes most of a second.

    check(source, variables)
    budget = _Budget()
    # The library counts a text's bytes, where CEL counts its characters.
    own: dict[str, Any] = {"_size": _size, "_may_go_on": budget.may_go_on, "_made": budget.made}
    try:
        context = cel.Context(
            {name: variables[name] for name in variables_in(source)}, functions_for(locale) | own
        )
        value = _program(source).execute(context)
    except Exception as error:
        raise ExpressionError(source, budget.exceeded or _in_words(error)) from error
    if budget.exceeded:  # `||` and `exists` swallow errors.
        raise ExpressionError(source, budget.exceeded)
    return value


def is_true(source: str, variables: Mapping[str, Any], locale: str) -> bool:
    if not isinstance(value := evaluate(source, variables, locale), bool):
        raise ExpressionError(source, f"it gives {one_line(repr(value), 60)}, and neither true nor false")
    return value


class _Budget:
    """The library cannot be interrupted, so each turn of a macro asks here first."""

    def __init__(self) -> None:
        self.exceeded = ""
        self._end, self._left = time.thread_time() + SECONDS, MOST_MADE

    def may_go_on(self) -> bool:
        if time.thread_time() > self._end:
            self.exceeded = f"it takes longer than the limit of {SECONDS:g} s"
        if self.exceeded:
            raise ValueError(self.exceeded)
        return True

    def made(self, value: Any) -> Any:
        waiting = [value]
        for each in waiting:
            self._left -= ITEM_SIZE + (len(each) if isinstance(each, str | bytes) else 0)
            waiting += (
                [*each, *each.values()] if isinstance(each, dict) else each if isinstance(each, list) else []
            )
        if self._left < 0:
            self.exceeded = f"it makes more than the limit of {MOST_MADE:,} characters"
            raise ValueError(self.exceeded)
        return value


@lru_cache(maxsize=1000)
def _program(source: str) -> Any:
    import cel

    logging.getLogger("cel").setLevel(logging.CRITICAL)  # It logs each error that it also raises.
    if len(source) > LONGEST:
        raise ExpressionError(source, f"it is longer than the limit of {LONGEST:,} characters")
    try:
        cel.compile(source)
        return cel.compile(_with_limits(source))
    except ValueError as error:
        place = re.search(
            r"ERROR: <input>:\d+:(\d+): (?:Syntax error: )?(.*?)(?: expecting .*)?$", str(error), re.M
        )
        why = f" at character {place[1]}: {place[2].replace('<EOF>', 'the end')}" if place else ""
        raise ExpressionError(source, f"it is not CEL{why}") from error


def _with_limits(source: str) -> str:
    edits = []
    for name in names_in(tokens_of(source)[0]):
        if name.token.text == "size" and name.arguments is not None:
            edits.append((name.token.start, name.token.end, "_size"))
        for body in name.arguments[1:] if name.arguments and name.is_macro else ():
            opening = "_made(" if name.token.text == "map" else "("
            start, end = body[0].start, body[-1].end
            edits += [(start, start, f"_may_go_on() ? {opening}"), (end, end, ") : false")]
    return edited(source, edits)


def _size(value: Any) -> int:
    if not isinstance(value, str | bytes | list | dict):
        raise ValueError("it takes a text or a list.")
    return len(value)


def _in_words(error: Exception) -> str:
    if isinstance(error, IndexError):
        return f"the list has no item {str(error).rpartition(' ')[2]}"
    if isinstance(error, KeyError):
        return f"there is no field {error}"
    if found := _FUNCTIONS_ERROR.match(str(error)):
        return f"{found[1]}(): {found[2]}"
    return str(error)
