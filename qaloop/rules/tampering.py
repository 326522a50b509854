"""Whether a rule could fail at all. One that still holds when what it read is changed checks nothing."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from qaloop.core import steps
from qaloop.core.expressions.evaluation import ExpressionError, is_true
from qaloop.core.expressions.tokens import variables_in
from qaloop.core.steps.variables import STATES
from qaloop.engine.variables import Held
from qaloop.rules.cases import Case

Records = list[dict[str, Any]]
MADE_UP = {"text": "7", "name": "7", "value": "7", "cells": ["7"], "rows": [], "base64": ""} | dict.fromkeys(
    STATES, False
)
MOST_CHANGED = 10
"""Records at each end of a list."""


def can_fail(case: Case) -> bool:
    """For a case that held. It asks nothing of the app.

    One case may be too poor to tell, as an empty list is for an order. So one `True` among many decides.
    """
    assumed: list[steps.AnyStep] = []
    for step in case.rule.flow.steps:
        if isinstance(step, steps.Assume):
            assumed.append(step.assume)
        elif not isinstance(step, steps.Expectation | steps.Read):
            assumed = []
        elif isinstance(step, steps.Expectation) and step not in assumed and _asks_something(step):
            return True
    return any(_fails_if_tampered_with(held, set(case.values)) for held in case.held)


def _asks_something(step: steps.Expectation) -> bool:
    if isinstance(step, steps.ExpectCount):
        return not (step.equals is None and step.at_most is None and not step.at_least)
    return not isinstance(step, steps.ExpectHolds)


def _fails_if_tampered_with(held: Held, given: set[str]) -> bool:
    for name in (each for each in variables_in(held.that) if each not in given):
        for records in _tampered(held.values[name]):
            with suppress(ExpressionError):  # That would be `could-not-run`, which files nothing.
                if not is_true(held.that, {**held.values, name: records}, held.locale):
                    return True
    return False


def _tampered(records: Records) -> Iterator[Records]:
    yield from ([], records[1:], records[:-1], records[::-1], [*records, *records[-1:]], records * 20)
    for stranger in (MADE_UP, *_changed(MADE_UP)):
        yield from ([*records, stranger], [stranger, *records])
    for at, record in enumerate(records):
        if min(at, len(records) - 1 - at) < MOST_CHANGED:
            yield from ([*records[:at], other, *records[at + 1 :]] for other in _changed(record))


def _changed(value: Any) -> Iterator[Any]:
    """With one thing in it changed."""
    if isinstance(value, dict):
        for key, each in value.items():
            yield from (value | {key: other} for other in _changed(each))
    elif isinstance(value, list):
        yield value[:-1]
        for at, each in enumerate(value[:MOST_CHANGED]):
            yield from ([*value[:at], other, *value[at + 1 :]] for other in _changed(each))
    elif isinstance(value, bool):
        yield not value
    else:
        yield from ("", f"{value} x", f" {value} ", "~")
        for number in (r"-\g<0>", "0", r"9\g<0>"):
            yield re.sub(r"\d+", number, value, count=1)
