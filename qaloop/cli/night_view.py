"""A night as it happens: lines that stay, and in a terminal a live panel below them."""

import os
import sys
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime, timedelta
from queue import Full, Queue

from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from qaloop.core import events
from qaloop.core.durations import format_duration
from qaloop.core.events import Event
from qaloop.core.nights import Activity, Pulse
from qaloop.core.record import now
from qaloop.core.text import counted, printable
from qaloop.scheduler.activity import Activities
from qaloop.scheduler.supervisor import Show

MOST_UNPRINTED = 10_000
Line = tuple[str, str]
"""Its text and its style."""


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Rich would exit. `qaloop run 8h | head` must not end the night."""
        _discard_output()


@contextmanager
def night_view() -> Iterator[Show]:
    """Prints from a thread, so that a paused terminal or a full pipe never holds up the watchdog."""
    console = _Console(soft_wrap=True, highlight=False)
    view = _View()
    printer = threading.Thread(target=_print_lines, args=(console, view.lines), daemon=True)
    printer.start()
    live = ExitStack()
    if console.is_terminal:
        live.enter_context(Live(view, console=console, transient=True, refresh_per_second=2))
    try:
        yield view.show
    finally:
        view.lines.put(None)
        printer.join()
        with suppress(OSError):
            live.close()


def _print_lines(console: Console, lines: Queue[Text | None]) -> None:
    while (line := lines.get()) is not None:
        try:
            console.print(line)
        except OSError:  # The terminal was closed, or the disk with the log is full.
            _discard_output()


def _discard_output() -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.__stdout__.fileno() if sys.__stdout__ else 1)


class _View:
    def __init__(self) -> None:
        self.lines: Queue[Text | None] = Queue(MOST_UNPRINTED)
        self._activities, self._pulse = Activities(0), Pulse(night=0)
        self._deadline: datetime | None = None
        self._filed = self._fixed = 0
        self._has_overlapped = self._was_reached = False
        self._last_failure = self._unshown_failure = ""
        self._not_checked: deque[str] = deque(maxlen=1000)
        """The same screen is met again and again."""

    def show(self, number: int | None, event: Event) -> None:
        self._activities.on_event(number, event)
        self._pulse = self._activities.pulse()
        self._has_overlapped |= len(self._pulse.rounds) > 1
        self._filed += isinstance(event, events.TicketFiled)
        self._fixed += isinstance(event, events.FixCommitted)
        self._was_reached |= isinstance(event, events.AppReached)
        if isinstance(event, events.NightStarted):
            self._deadline = event.deadline
        is_stopped = isinstance(event, events.NightEnded) and event.state == "stopped"
        if self._unshown_failure and (self._was_reached or is_stopped):
            self._add(event, f"  The earlier round had failed: {self._unshown_failure}", "red")
            self._unshown_failure = ""
        if line := self._line_of_night(event):
            self._add(event, *line)
        elif line := self._line_of_round(event):
            self._add(event, (f"  [{number}] " if self._has_overlapped else "  ") + line[0], line[1])

    def __rich__(self) -> Group:
        if not self._deadline:
            return Group()
        left = f"{format_duration(self._deadline - now())} left"
        head = Text(f"\n{left} · {counted(self._filed, 'ticket')} filed · {self._fixed} fixed", "bold cyan")
        waiting = (
            [Text(f"waiting: {printable(self._pulse.waiting)}", "yellow")] if self._pulse.waiting else []
        )
        rows = [*map(_row, self._pulse.rounds), *waiting]
        for row in rows:
            row.no_wrap, row.overflow = True, "ellipsis"
        return Group(head, *rows)

    def _add(self, event: Event, text: str, style: str) -> None:
        with suppress(Full):
            stamp = f"{event.at.astimezone():%H:%M:%S} "
            self.lines.put_nowait(Text.assemble((stamp, "dim"), (printable(text), style)))

    def _line_of_night(self, event: Event) -> Line | None:
        match event:
            case events.NightStarted():
                return f"Night {event.night} runs until {event.deadline.astimezone():%a %H:%M:%S}.", "bold"
            case events.NightResumed():
                since = f"{event.last_seen.astimezone():%H:%M:%S}"
                return f"It was interrupted at {since}, and is resumed with its own deadline.", "yellow"
            case events.Notice():
                return event.text, "yellow"
            case events.Slept():
                return f"The machine slept for {format_duration(timedelta(seconds=event.seconds))}.", "yellow"
            case events.Waiting():
                return f"Waiting until {event.until.astimezone():%H:%M:%S}. {event.reason}", "yellow"
            case events.RoundStarted():
                ticket = f" #{event.ticket}" if event.ticket else ""
                return f"Round {event.number}: {event.kind}{ticket}", "bold"
            case events.NightEnded() if event.state != "failed":
                return f"The night is over. {event.reason}", "bold"
        return None

    def _line_of_round(self, event: Event) -> Line | None:
        match event:
            case events.CommandStarted():
                return f"{event.purpose}: {event.command}", "dim"
            case events.ExploreBegan():
                return f"{event.persona} at {event.condition}: {event.charter}", "dim"
            case events.ScreenWalked():
                return f"walked {event.url}", "dim"
            case events.TicketFiled():
                return f"filed #{event.ticket} ({event.severity}): {event.title}", "magenta"
            case events.TicketChanged():
                return f"#{event.ticket} {event.title}. {event.text}", ""
            case events.FindingDropped():
                return f"dropped: {event.title}. {event.reason}", "dim"
            case events.NotChecked() if str(event) not in self._not_checked:
                self._not_checked.append(str(event))
                return str(event), "dim"
            case events.CodeNotMeasured():
                return event.text, "dim"
            case events.FixRefused():
                return event.reason, "yellow"
            case events.RoundEnded(outcome="failed"):
                return f"failed{self._why_failed(event)}", "red"
            case events.RoundEnded():
                self._last_failure = ""
                return f"{event.outcome}: {event.summary}", "red" if event.outcome == "stalled" else ""
        return None

    def _why_failed(self, ended: events.RoundEnded) -> str:
        """Each cause is told once. If the app is never reached, the night ends with it as its error."""
        if not self._was_reached:
            self._unshown_failure = ended.summary
            return " before it reached the app."
        is_repeat, self._last_failure = ended.summary == self._last_failure, ended.summary
        return " in the same way." if is_repeat else f": {ended.summary}"


def _row(activity: Activity) -> Text:
    name = f"round {activity.round}: {activity.kind}" + (f" #{activity.ticket}" if activity.ticket else "")
    return Text.assemble((" · ".join(filter(None, (name, activity.condition))), "cyan"), "  ", activity.doing)
