"""Writes a night's events to the tracker from a thread.

So a full disk, or a round that froze with the tracker locked, never holds up the watchdog.
"""

import threading

from qaloop.core.errors import CannotRun
from qaloop.core.events import Event
from qaloop.scheduler.progress import PROGRESS_EVENTS
from qaloop.tracker.nights import Entry, Nights

RETRY_SECONDS = 0.5
MAX_UNWRITTEN = 5000
"""Beyond this many, only the night's own events and those that `NightProgress` reads are kept."""


class EventWriter:
    def __init__(self, nights: Nights, night: int) -> None:
        self._nights, self._night = nights, night
        self._unwritten: list[Entry] = []
        self._changed = threading.Condition()
        self._is_closed = False
        self.trouble = ""
        """Why the last try to write failed; empty if it did not."""
        threading.Thread(target=self._write, daemon=True).start()

    def add(self, number: int | None, event: Event) -> None:
        with self._changed:
            if len(self._unwritten) < MAX_UNWRITTEN or number is None or isinstance(event, PROGRESS_EVENTS):
                self._unwritten.append((number, event))
                self._changed.notify_all()

    def flush(self, seconds: float) -> bool:
        """Waits at most that long until every event is written, and says whether they are."""
        with self._changed:
            return self._changed.wait_for(lambda: not self._unwritten, seconds)

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()

    def _write(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._unwritten or self._is_closed)
                if self._is_closed:
                    return
                batch = list(self._unwritten)
            try:
                self._nights.record_all(self._night, batch)
            except CannotRun as error:
                self.trouble = str(error)
                with self._changed:
                    self._changed.wait_for(lambda: self._is_closed, RETRY_SECONDS)
                continue
            with self._changed:
                self.trouble = ""
                del self._unwritten[: len(batch)]
                self._changed.notify_all()
