"""Durations and times of day as people type them."""

import re
from datetime import datetime, time, timedelta
from typing import Annotated

from pydantic import BeforeValidator, PlainSerializer

from qaloop.core.record import now

LONGEST = timedelta(days=7)

_UNITS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), 86400),
}
_PART = re.compile(r"\s*(\d{1,9}(?:\.\d+)?)\s*([a-z]+)\s*")
_CLOCK = re.compile(r"(\d{1,2})(?:[:.h]?(\d\d)(?::00)?)?\s*(am|pm)?")


def parse_duration(text: str) -> timedelta:
    typed = re.sub(r"(?<=[a-z])\s*(?:,|\band\b)\s*(?=\d)", " ", text.lower())
    typed = re.sub(r"(\dh\s*\d\d)\s*$", r"\1m", typed)  # 1h30
    parts = _PART.findall(typed)
    if not parts or _PART.sub("", typed) or any(unit not in _UNITS for _, unit in parts):
        raise ValueError(f'"{text}" is not a duration. Give a number and a unit, like 8h, 1h30m or 90 min.')
    seconds = sum(float(amount) * _UNITS[unit] for amount, unit in parts)
    if not 0 < seconds <= LONGEST.total_seconds():
        raise ValueError(f'The duration "{text}" must be more than zero and at most {LONGEST.days} days.')
    return timedelta(seconds=seconds)


def format_duration(duration: timedelta) -> str:
    minutes, seconds = divmod(max(0, round(duration.total_seconds())), 60)
    hours, minutes = divmod(minutes, 60)
    parts = ((hours, "h"), (minutes, "m"), (0 if hours else seconds, "s"))
    return " ".join(f"{amount}{unit}" for amount, unit in parts if amount) or "0s"


def parse_clock(text: str) -> time:
    typed = re.sub(r"([ap])\.m\.?$", r"\1m", text.strip().lower())
    if match := _CLOCK.fullmatch({"noon": "12", "midnight": "0"}.get(typed, typed)):
        hour, minute, half = int(match[1]), int(match[2] or 0), match[3]
        if minute < 60 and half and 1 <= hour <= 12:
            return time(hour % 12 + (12 if half == "pm" else 0), minute)
        if minute < 60 and not half and hour < 24:
            return time(hour, minute)
    raise ValueError(f'"{text}" is not a time of day. Write it like 07:00 or 7am.')


def next_time(clock: time, after: datetime) -> datetime:
    """The first moment past `after` at which the local clock reads `clock`."""
    today = after.astimezone().date()
    moments = (datetime.combine(today + timedelta(days), clock).astimezone() for days in (0, 1))
    return next(moment for moment in moments if moment > after)


Duration = Annotated[
    timedelta,
    BeforeValidator(
        lambda value: value if isinstance(value, timedelta) else parse_duration(str(value)),
        json_schema_input_type=str,
    ),
    PlainSerializer(
        lambda value: f"{value.total_seconds():.3f}".rstrip("0").rstrip(".") + "s", when_used="json"
    ),
]


def time_left(deadline: datetime) -> str:
    """For a model, in a few bytes."""
    seconds = max(0, int((deadline - now()).total_seconds()))
    return f"[{seconds // 60} min left]" if seconds >= 120 else f"[{seconds} s left]"
