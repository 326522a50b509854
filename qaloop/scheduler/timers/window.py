"""The hours of the local clock in which nights run."""

import re
from datetime import UTC, datetime, time, timedelta, tzinfo

from qaloop.core.durations import parse_clock
from qaloop.core.errors import UsageError
from qaloop.core.record import Record

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
SETS_OF_DAYS = {"daily": "mon-sun", "all": "mon-sun", "weekdays": "mon-fri", "weekends": "sat-sun"}


class Opening(Record):
    """One night's window."""

    name: str
    """The local date and time at which it opens: the same however the clock is changed."""
    opens: datetime
    closes: datetime


class Window(Record):
    opens: time
    closes: time
    days: tuple[int, ...]
    """Those on which it opens; 0 is Monday."""

    def __str__(self) -> str:
        days = "every day" if len(self.days) == 7 else ", ".join(DAYS[day][:3].title() for day in self.days)
        return f"{self.opens:%H:%M} to {self.closes:%H:%M}, {days}"

    def opening(self, at: datetime, zone: tzinfo) -> Opening:
        """The one that is open at that moment, or else the next."""
        day = at.astimezone(zone).date() - timedelta(days=1)
        while True:
            opens = datetime.combine(day, self.opens, zone)
            closes = datetime.combine(day + timedelta(days=self.closes <= self.opens), self.closes, zone)
            # In UTC, since Python compares times of one zone by what the clock reads.
            found = Opening(
                name=f"{opens:%Y-%m-%dT%H:%M}", opens=opens.astimezone(UTC), closes=closes.astimezone(UTC)
            )
            if day.weekday() in self.days and found.closes > max(at, found.opens):
                return found
            day += timedelta(days=1)


def parse_window(opens: str, closes: str, days: str) -> Window:
    try:
        window = Window(opens=parse_clock(opens), closes=parse_clock(closes), days=_parse_days(days))
    except ValueError as error:
        raise UsageError(str(error)) from error
    if window.opens == window.closes:
        raise UsageError(f"The window opens and closes at {window.opens:%H:%M}. Give two different times.")
    return window


def _parse_days(text: str) -> tuple[int, ...]:
    chosen: set[int] = set()
    typed = re.sub(r"\s*(?:-|–|\bto\b)\s*", "-", text.lower())
    for part in typed.replace(",", " ").split() or [""]:
        first, is_range, last = SETS_OF_DAYS.get(part, part).partition("-")
        begin, end = _day(first, text), _day(last if is_range else first, text)
        chosen |= {(begin + step) % 7 for step in range((end - begin) % 7 + 1)}
    return tuple(sorted(chosen))


def _day(name: str, text: str) -> int:
    for number, day in enumerate(DAYS):
        if len(name) >= 2 and day.startswith(name):
            return number
    raise ValueError(f'--days: "{text}" is not a list of days. Write it like mon-fri, sat,sun or weekdays.')
