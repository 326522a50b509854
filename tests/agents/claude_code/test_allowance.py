from datetime import datetime, timedelta

import pytest

from qaloop.agents.claude_code.allowance import Allowance
from qaloop.core.config import ModelConfig
from qaloop.core.events import AllowanceRead
from qaloop.core.record import now
from qaloop.rounds.model_runner import round_ended
from tests.support.claude_code import HOUR, limits, qa
from tests.support.messages_api import fail


def looking(**told):
    return qa("look").with_headers(limits(**told))


def at(clock):
    return datetime.fromisoformat(f"2026-03-10 {clock}").astimezone()


async def test_a_usage_limit_is_a_pause_until_its_reset_and_no_failure(claude):
    headers = limits("rejected", window=1, resets_in=HOUR)

    worked = await claude([fail(429, headers=headers)])

    ended = round_ended(worked.ending, "done")
    assert (ended.outcome, ended.is_final) == ("cut", False)
    assert 0 < ended.model_resumes.timestamp() - headers["anthropic-ratelimit-unified-reset"] < 60


@pytest.mark.parametrize(
    "told",
    [{"status": "rejected", "window": 1}, {"status": "allowed_warning", "window": 0.99}],
    ids=["begun", "near"],
)
async def test_the_model_is_left_alone_at_paid_overage(claude, told):
    worked = await claude(lambda request: looking(overage="allowed", **told))

    assert worked.ending.reason == "paused" and "overage" in worked.ending.detail
    assert len(worked.requests) == 1


async def test_the_model_is_left_alone_once_the_night_has_had_its_share_of_the_week(claude):
    earlier = [AllowanceRead(week_used=0.2)]

    worked = await claude([looking(week=0.3), looking(week=0.35)], allowance=earlier)

    assert "has used 15% of the weekly limit" in worked.ending.detail
    assert [read.week_used for read in worked.of(AllowanceRead)] == [0.3, 0.35]
    assert round_ended(worked.ending, "done").model_resumes > now() + timedelta(days=1)


async def test_no_call_is_made_that_would_open_a_window_past_ready_by(claude):
    soon = (now() + timedelta(hours=4)).astimezone()

    worked = await claude([], ready_by=f"{soon:%H:%M}")

    assert worked.ending.reason == "out-of-budget" and "ready_by" in worked.ending.detail


@pytest.mark.parametrize(
    ("clock", "window_ends", "may_call"),
    [
        ("03:59", None, True),
        ("04:01", None, False),
        ("07:00", "08:00", True),
        ("08:01", "08:00", False),
        ("03:00", "02:00", True),
        ("05:00", "09:30", False),
    ],
)
def test_a_call_is_made_only_in_a_window_that_ends_by_ready_by(clock, window_ends, may_call):
    heard = [AllowanceRead(window_resets=at(window_ends))] if window_ends else []

    stop = Allowance(ModelConfig(ready_by="9am"), heard, at("00:30")).reason_to_stop(at(clock))

    assert (stop is None) == may_call


@pytest.mark.parametrize(
    ("week", "why"),
    [
        ([0.5, 0.6], None),
        ([0.7], "weekly_ceiling"),
        ([0.5, 0.6, 0.0, 0.06], "weekly_share"),
        ([0.6, 0.0], None),
    ],
)
def test_the_weeks_use_is_counted_across_its_reset(week, why):
    heard = [AllowanceRead(week_used=used) for used in week]

    stop = Allowance(ModelConfig(), heard, now()).reason_to_stop(now())

    assert why in stop.detail if why else stop is None


def test_ready_by_survives_the_trip_to_a_rounds_process():
    config = ModelConfig(ready_by="7:30pm")

    assert ModelConfig.model_validate_json(config.model_dump_json()) == config
