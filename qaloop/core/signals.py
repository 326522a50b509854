"""What an app does besides changing its screen."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, Literal, TypeVar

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
    "server-crash",
    "server-error",
    "no-answer",
    "unsettled",
    "tool",
]


class Raised(Record):
    """An exception that a server logged, and where it was raised."""

    type: str
    message: str
    file: str
    """From the top of the repository, or of the folder in which a package is installed."""
    function: str
    code: str = ""
    """The line, if it is the project's own."""

    @property
    def name(self) -> str:
        return re.split(r"[.:\\]", self.type)[-1]

    @property
    def place(self) -> str:
        return ", ".join(filter(None, (self.file, self.function)))

    @property
    def key(self) -> str:
        """The same each time that this bug shows."""
        return f"{self.type} in {self.place}" + (f": {self.code}" if self.code else "")

    def __str__(self) -> str:
        return ": ".join(filter(None, (self.name, self.message)))


class Signal(Record):
    kind: SignalKind
    text: str
    url: str = ""
    status: int | None = None
    resource: str = ""
    """For a request, what it was for: `document`, `image`, `stylesheet`, `font`, `fetch` and so on.

    For a crash of the app, the step that it followed. For a dialog, its type, such as `confirm` or `file`.
    """
    method: str = ""
    """Of a request that is unsettled, or whose 5xx a server's error explains."""
    file: Path | None = None
    """Where a download lies, until the driver is next opened."""
    raised: Raised | None = None
    """For a server's error, whose text is the traceback."""

    @property
    def may_change_data(self) -> bool:
        """A request that writes, other than a beacon."""
        return self.kind == "write" and self.resource != "ping"


@dataclass
class Request:
    """One that the app's page made. The status is filled in when the answer comes."""

    method: str
    url: str
    resource: str
    status: int | None = None


Entry = TypeVar("Entry")


class ListReader(Generic[Entry]):
    """Gives each entry of a driver's growing list once, even though the list is cleared now and then."""

    def __init__(self, entries: list[Entry]) -> None:
        self._entries = entries
        self._count = 0
        self._last: Entry | None = None

    def fresh(self) -> list[Entry]:
        is_intact = 0 < self._count <= len(self._entries) and self._entries[self._count - 1] is self._last
        unread = self._entries[self._count if is_intact else 0 :]
        self._count, self._last = len(self._entries), self._entries[-1] if self._entries else None
        return unread


SignalReader = ListReader[Signal]
