"""Schedules: which projects run in which hours, and the file in which `schedule install` keeps them."""

import json
import os
import re
from datetime import UTC, datetime, time, timedelta, tzinfo
from pathlib import Path

from dotenv import dotenv_values

from qaloop.core.documents import load_document
from qaloop.core.durations import parse_clock
from qaloop.core.errors import UsageError
from qaloop.core.record import Record
from qaloop.scheduler.plan import NightOptions

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
SETS_OF_DAYS = {"daily": "mon-sun", "all": "mon-sun", "weekdays": "mon-fri", "weekends": "sat-sun"}

KEPT_VARIABLES = (
    *("PATH", "LANG", "LC_ALL", "TZ", "QALOOP_BROWSER", "PLAYWRIGHT_BROWSERS_PATH", "XDG_CACHE_HOME"),
    *("JAVA_HOME", "NVM_DIR", "PYENV_ROOT", "RUSTUP_HOME", "SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"),
)
"""What an app needs to find its tools, and a timer does not give it. Never a key."""


class Opening(Record):
    """One night's window."""

    name: str
    """The local date and time at which it opens: the same however the clock is changed."""
    opens: datetime
    closes: datetime


class Window(Record):
    """The hours of the local clock in which nights run."""

    opens: time
    closes: time
    days: tuple[int, ...]
    """Those on which it opens; 0 is Monday."""

    def __str__(self) -> str:
        days = "every day" if len(self.days) == 7 else ", ".join(DAYS[day][:3].title() for day in self.days)
        return f"{self.opens:%H:%M} to {self.closes:%H:%M}, {days}"

    def opening(self, at: datetime, zone: tzinfo) -> Opening:
        """The window that is open at that moment, or else the next."""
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


class Schedule(Record):
    projects: tuple[Path, ...]
    """They take their turns in this order."""
    window: Window
    choices: NightOptions
    environment: dict[str, str] = {}


class _Saved(Record):
    schedules: tuple[Schedule, ...]


def config_home() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")


def schedule_file() -> Path:
    return config_home() / "qaloop" / "schedule.json"


def keys_file(file: Path) -> Path:
    """The env file beside the schedule, in which the user may put keys. qaloop never writes it."""
    return file.with_suffix(".env")


def read_keys(file: Path) -> dict[str, str]:
    values = dotenv_values(keys_file(file), encoding="utf-8-sig", interpolate=False)
    return {name: value for name, value in values.items() if value is not None}


def kept_environment() -> dict[str, str]:
    return {name: os.environ[name] for name in KEPT_VARIABLES if name in os.environ}


def load_schedules(file: Path) -> list[Schedule]:
    return list(load_document(file, json.loads, _Saved).schedules) if file.exists() else []


def save_schedules(file: Path, schedules: list[Schedule]) -> None:
    if not schedules:
        file.unlink(missing_ok=True)
        return
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_suffix(".new")
    draft.write_text(_Saved(schedules=tuple(schedules)).model_dump_json(indent=2), encoding="utf-8")
    draft.replace(file)


def without(schedules: list[Schedule], projects: tuple[Path, ...]) -> list[Schedule]:
    kept = ((each, tuple(root for root in each.projects if root not in projects)) for each in schedules)
    return [schedule.model_copy(update={"projects": left}) for schedule, left in kept if left]
