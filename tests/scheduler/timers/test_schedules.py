from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from qaloop.core.errors import UsageError
from qaloop.scheduler.timers.due import deadline_of_next
from qaloop.scheduler.timers.schedules import parse_window

BERLIN = ZoneInfo("Europe/Berlin")


def hours_of(window, local):
    opening = window.opening(datetime.fromisoformat(local).replace(tzinfo=BERLIN), BERLIN)
    return opening.name, (opening.closes - opening.opens) / timedelta(hours=1)


@pytest.mark.parametrize(
    ("local", "expected"),
    [
        ("2027-01-04T12:00", ("2027-01-04T23:00", 8)),
        ("2027-01-05T06:59", ("2027-01-04T23:00", 8)),
        ("2027-01-05T07:00", ("2027-01-05T23:00", 8)),
        ("2027-03-28T04:00", ("2027-03-27T23:00", 7)),
        ("2027-10-31T04:00", ("2027-10-30T23:00", 9)),
    ],
)
def test_a_window_keeps_to_the_local_clock(local, expected):
    assert hours_of(parse_window("11pm", "7am", "daily"), local) == expected


def test_a_window_belongs_to_the_day_on_which_it_opens():
    window = parse_window("23:00", "07:00", "weekdays")
    assert hours_of(window, "2027-01-09T03:00")[0] == "2027-01-08T23:00"
    assert hours_of(window, "2027-01-09T08:00")[0] == "2027-01-11T23:00"


@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/Santiago", "Australia/Lord_Howe"])
@pytest.mark.parametrize("opens", ["00:00", "02:15", "23:30"])
def test_each_day_of_a_year_has_one_window_even_if_its_start_is_skipped_or_repeated(zone, opens):
    window, new_year = parse_window(opens, "07:00", "daily"), datetime(2027, 1, 1, tzinfo=UTC)
    moments = (new_year + timedelta(hours=hour) for hour in range(0, 367 * 24, 3))
    found = ((at, window.opening(at, ZoneInfo(zone))) for at in moments)
    opened = {each for at, each in found if each.opens <= at and each.name.startswith("2027")}
    assert len(opened) == len({each.name[:10] for each in opened}) >= 364
    assert all(timedelta(hours=3) < each.closes - each.opens < timedelta(hours=9) for each in opened)


@pytest.mark.parametrize(
    ("typed", "days"),
    [
        ("Mon-Fri", (0, 1, 2, 3, 4)),
        ("sunday to tues", (0, 1, 6)),
        ("sat, sun", (5, 6)),
        ("weekends wed", (2, 5, 6)),
    ],
)
def test_days_are_taken_as_people_type_them(typed, days):
    assert parse_window("23:00", "07:00", typed).days == days


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (("23:00", "07:00", "mon-"), "not a list of days"),
        (("23:00", "07:00", ""), "not a list of days"),
        (("25:00", "07:00", "daily"), "not a time of day"),
        (("7am", "07:00", "daily"), "two different times"),
    ],
)
def test_a_wrong_window_is_explained(arguments, complaint):
    with pytest.raises(UsageError, match=complaint):
        parse_window(*arguments)


def test_waiting_projects_share_what_is_left_and_the_last_keeps_the_windows_deadline():
    at = datetime(2027, 1, 5, 1, tzinfo=UTC)
    closes = at + timedelta(hours=6)
    assert [deadline_of_next(closes, at, 3), deadline_of_next(closes, at, 1)] == [
        at + timedelta(hours=2),
        closes,
    ]
    assert deadline_of_next(closes, closes - timedelta(seconds=2), 1) is None
