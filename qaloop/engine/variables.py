"""A flow's variables: those that it was given, and those that its steps read from the app."""

import base64
import csv
import io
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from qaloop.core import steps
from qaloop.core.errors import ActionError
from qaloop.core.expressions.evaluation import is_true
from qaloop.core.expressions.functions import clean
from qaloop.core.expressions.wording import why_false
from qaloop.core.nodes import Element
from qaloop.core.secrets import without_secrets
from qaloop.core.signals import Signal
from qaloop.core.steps.variables import STATES
from qaloop.core.steps.writing import filled_in
from qaloop.core.targets import Target
from qaloop.drivers.protocol import Driver
from qaloop.engine.expectations.outputs import downloads_named

Values = Mapping[str, Any]
LARGEST_DOWNLOAD = 2_000_000
"""Bytes."""


@dataclass(frozen=True)
class Held:
    """An expression that was true, and the variables that it had."""

    that: str
    values: Values
    locale: str


class Variables:
    def __init__(
        self,
        driver: Driver,
        given: Values,
        find: Callable[[Target], Awaitable[list[Element]]],
        locale: str | None = None,
    ) -> None:
        self.values = dict(given)
        self._driver, self._find, self._own_locale = driver, find, locale
        self._recent: list[steps.Read] = []

    @property
    def _locale(self) -> str:
        return self._own_locale or self._driver.condition.locale

    def filled_in(self, step: steps.AnyStep) -> steps.PlainStep:
        return filled_in(step, self.values, self._locale)

    def note_action(self) -> None:
        """What was read before it is never read again."""
        self._recent = []

    async def read(self, step: steps.Read, downloads: Sequence[Signal]) -> None:
        if step.target:
            records = [_record(each) for each in await self._find(step.target) if each.visible]
        else:
            records = [file_record(each) for each in downloads_named(step.download, downloads)]
        self.values[step.read] = records
        self._recent = [*(each for each in self._recent if each.read != step.read), step]

    async def read_again(self, downloads: Sequence[Signal]) -> None:
        for step in list(self._recent):
            await self.read(step, downloads)

    @property
    def may_change(self) -> bool:
        return bool(self._recent)

    def holds(self, that: str) -> bool:
        return is_true(that, self.values, self._locale)

    def snapshot(self, that: str) -> Held:
        return Held(that, dict(self.values), self._locale)

    def why_false(self, that: str) -> str:
        return why_false(that, self.values, self._locale)


def _record(element: Element) -> dict[str, Any]:
    return {
        "text": clean(element.text or element.value or ""),
        "name": element.name,
        "value": element.value or "",
        **{state: state in element.states for state in STATES},
        "cells": [clean(cell) for cell in element.cells],
    }


def file_record(download: Signal) -> dict[str, Any]:
    if not download.file:
        raise ActionError("This driver does not keep what is downloaded.")
    try:
        if download.file.stat().st_size > LARGEST_DOWNLOAD:
            raise ActionError(f"{download.text} is larger than the limit of {LARGEST_DOWNLOAD:,} bytes.")
        content = download.file.read_bytes()
    except OSError as error:
        raise ActionError(f"The download {download.text} cannot be read: {error.strerror}.") from error
    text = without_secrets(whole := content.decode("utf-8-sig", errors="replace"))
    return {
        "name": download.text,
        "text": text,
        "rows": _rows(download.text, text),
        "base64": base64.b64encode(content if text == whole else text.encode()).decode(),
    }


def _rows(name: str, text: str) -> list[list[str]]:
    if not name.lower().endswith((".csv", ".tsv")):
        return []
    delimiter = max(",;\t", key=text.partition("\n")[0].count)
    try:
        return [row for row in csv.reader(io.StringIO(text, newline=""), delimiter=delimiter) if row]
    except csv.Error:
        return []
