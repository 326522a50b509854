from datetime import time, timedelta

import pytest

from qaloop.core.durations import format_duration, parse_clock, parse_duration


@pytest.mark.parametrize(
    ("typed", "minutes"),
    [
        ("8h", 480),
        ("1h30m", 90),
        ("90 min", 90),
        ("1.5 Hours", 90),
        (" 1h 5m ", 65),
        ("30s", 0.5),
        ("1h30", 90),
        ("1 hour and 5 minutes", 65),
    ],
)
def test_durations_are_taken_as_people_type_them(typed, minutes):
    assert parse_duration(typed) == timedelta(minutes=minutes)


@pytest.mark.parametrize("typed", ["", "8", "soon", "8x", "-1h", "0m", "8h and more", "999d", "1e9h"])
def test_anything_else_is_refused_by_name(typed):
    with pytest.raises(ValueError, match=f'"{typed}"'):
        parse_duration(typed)


@pytest.mark.parametrize(
    ("typed", "clock"),
    [
        ("07:00", time(7)),
        ("7am", time(7)),
        ("7 a.m.", time(7)),
        ("0730", time(7, 30)),
        ("07:30:00", time(7, 30)),
        ("midnight", time(0)),
        ("12am", time(0)),
        ("12:30 PM", time(12, 30)),
        ("23.15", time(23, 15)),
    ],
)
def test_times_of_day_are_taken_as_people_type_them(typed, clock):
    assert parse_clock(typed) == clock


@pytest.mark.parametrize("typed", ["24:00", "13pm", "0am", "7:60", "dawn"])
def test_a_time_that_no_clock_shows_is_refused(typed):
    with pytest.raises(ValueError, match="not a time of day"):
        parse_clock(typed)


@pytest.mark.parametrize(("seconds", "shown"), [(-3, "0s"), (59, "59s"), (90, "1m 30s"), (3725, "1h 2m")])
def test_a_duration_is_shown_in_at_most_two_units(seconds, shown):
    assert format_duration(timedelta(seconds=seconds)) == shown
