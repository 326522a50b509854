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
    "unsettled",
]


class Signal(Record):
    kind: SignalKind
    text: str
    url: str = ""
    status: int | None = None
    resource: str = ""
    """For a request, what it was for: `document`, `image`, `stylesheet`, `font`, `fetch` and so on."""
    file: Path | None = None
    """Where a download lies, until the driver is next opened."""
