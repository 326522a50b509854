"""A night as it happens: lines that stay, and in a terminal a live line below them."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime

from rich.console import Console
from rich.live import Live
from rich.text import Text

from qaloop.core import events
from qaloop.core.durations import format_duration
from qaloop.core.events import Emit, Event
from qaloop.core.record import now
from qaloop.core.text import counted, one_line, printable


@contextmanager
def night_view(deadline: datetime) -> Iterator[Emit]:
    console = Console(soft_wrap=True)
    view = _View(console, deadline)
    if console.is_terminal:
        with Live(view, console=console, transient=True, refresh_per_second=2):
            yield view.show
    else:
        yield view.show


class _View:
    def __init__(self, console: Console, deadline: datetime) -> None:
        self._console = console
        self._deadline = deadline
        self._round = self._condition = self._doing = ""
        self._filed = self._fixed = 0

    def show(self, event: Event) -> None:
        match event:
            case events.RoundStarted():
                self._round, self._condition, self._doing = f"round {event.number}: {event.kind}", "", ""
            case events.Progress():
                self._doing, self._condition = event.doing, str(event.condition or self._condition)
            case events.CommandStarted():
                self._doing = f"{event.purpose}: {event.command}"
            case events.TicketFiled():
                self._filed += 1
            case events.FixCommitted():
                self._fixed += 1
        if line := _line_for(event):
            text, style = line
            with suppress(OSError):  # A closed terminal must not end the night.
                self._console.print(
                    Text.assemble((f"{event.at.astimezone():%H:%M:%S} ", "dim"), (printable(text), style))
                )

    def __rich__(self) -> Text:
        tally = f"{counted(self._filed, 'ticket')}, {self._fixed} fixed"
        facts = (f"{format_duration(self._deadline - now())} left", self._round, self._condition, tally)
        live = Text.assemble((" · ".join(filter(None, facts)), "bold cyan"), "\n", one_line(self._doing, 76))
        return Text("\n") + live


def _line_for(event: Event) -> tuple[str, str] | None:
    match event:
        case events.NightStarted():
            return f"Night {event.night} runs until {event.deadline.astimezone():%a %H:%M:%S}.", "bold"
        case events.Notice():
            return event.text, "yellow"
        case events.RoundStarted():
            return f"Round {event.number}: {event.kind}" + (
                f" #{event.ticket}" if event.ticket else ""
            ), "bold"
        case events.CommandStarted():
            return f"  {event.purpose}: {event.command}", "dim"
        case events.ScreenWalked():
            return f"  walked {event.url}", "dim"
        case events.TicketFiled():
            return f"  filed #{event.ticket} ({event.severity}): {event.title}", "magenta"
        case events.FindingDropped():
            return f"  dropped: {event.title}. {event.reason}", "dim"
        case events.FixRefused():
            return f"  {event.reason}", "yellow"
        case events.RoundEnded():
            return f"  {event.outcome}: {event.summary}", "red" if event.outcome in (
                "failed",
                "stalled",
            ) else ""
        case events.NightEnded() if event.state != "failed":
            return f"The night is over. {event.reason}", "bold"
    return None
