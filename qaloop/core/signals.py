"""What an app does besides changing its screen."""

from pathlib import Path
from typing import Literal

from qaloop.core.record import Record

SignalKind = Literal[
    "script-error",
    "console-error",
    "failed-request",
    "dialog",
    "download",
    "write",
    "blocked-write",
    "blocked-origin",
    "crash",
    "app-crash",
    "app-quit",
    "unsettled",
    "tool",
]


class Signal(Record):
    kind: SignalKind
    text: str
    url: str = ""
    status: int | None = None
    resource: str = ""
    """For a request, what it was for: `document`, `image`, `stylesheet`, `font`, `fetch` and so on.

    For a crash of the app, the step that it followed.
    """
    file: Path | None = None
    """Where a download lies, until the driver is next opened."""


class SignalReader:
    """Gives each signal of a driver's list once, even though the list is cleared now and then."""

    def __init__(self, signals: list[Signal]) -> None:
        self._signals = signals
        self._count = 0
        self._last: Signal | None = None

    def fresh(self) -> list[Signal]:
        is_intact = 0 < self._count <= len(self._signals) and self._signals[self._count - 1] is self._last
        unread = self._signals[self._count if is_intact else 0 :]
        self._count, self._last = len(self._signals), self._signals[-1] if self._signals else None
        return unread
