"""Printing. Text from apps and models is never read as markup or as terminal codes."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from qaloop.core.events import Event, NotChecked, Notice
from qaloop.core.text import one_line, printable


def say(text: str = "") -> None:
    print(printable(text), flush=True)


def say_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def say_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Only the last column wraps, and only in a terminal."""
    table = Table(box=None, pad_edge=False)
    for heading in headings:
        table.add_column(heading, no_wrap=heading != headings[-1])
    for row in rows:
        table.add_row(*(Text(one_line(str(cell), 500)) for cell in row))
    console = Console(width=None if sys.stdout.isatty() else 1000)
    with console.capture() as drawn:
        console.print(table)
    print("\n".join(line.rstrip() for line in drawn.get().splitlines()))


def tell_notices(event: Event) -> None:
    """An `Emit` for commands other than a night: it prints notices, and drops other events."""
    if isinstance(event, Notice | NotChecked):
        print(f"Note: {printable(event.text if isinstance(event, Notice) else str(event))}", file=sys.stderr)
