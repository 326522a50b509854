import asyncio
import socket
import threading
from datetime import timedelta
from email.utils import format_datetime

import pytest

from qaloop.agents import heartbeat
from qaloop.agents.anthropic_api import retries
from qaloop.core.errors import ModelError
from qaloop.core.events import Progress
from qaloop.core.record import now
from tests.support.messages_api import call, fail, say

FINISH = call("finish")
LOOK = say("Now for the list.") + call("look", at="the list")


@pytest.mark.parametrize("status", [408, 429, 500, 503, 529])
async def test_a_passing_error_is_waited_out(work, status):
    worked = await work([fail(status), fail(status), FINISH])

    assert worked.ending.reason == "finished"
    assert sum(f"answered {status}" in progress.doing for progress in worked.of(Progress)) >= 2


@pytest.mark.parametrize("broken", [LOOK.breaking(), LOOK.ending_early(), LOOK.failing(529)])
async def test_a_broken_reply_is_asked_for_again_and_its_calls_are_not_run(work, broken):
    worked = await work([broken, FINISH])

    assert (worked.ending.reason, worked.looked_at) == ("finished", [])
    assert worked.requests[0].body == worked.requests[1].body


async def test_a_silent_stream_is_given_up_and_asked_for_again(work):
    replies = iter([LOOK.going_silent()])
    worked = await work(lambda request: next(replies, FINISH), silence="0.2s")

    assert worked.ending.reason == "finished"
    assert any("went silent" in progress.doing for progress in worked.of(Progress))


async def test_waits_double_unless_the_server_names_one(work, monkeypatch):
    monkeypatch.setattr(retries.random, "uniform", lambda least, most: most)
    monkeypatch.setattr(retries, "FIRST_WAIT_SECONDS", 300)
    worked = await work([fail(429, retry_after=0), fail(429, retry_after=0), fail(529)])

    assert "No time is left to wait 20m" in worked.ending.detail


@pytest.mark.parametrize(
    "retry_after", [7200, format_datetime(now() + timedelta(days=1), usegmt=True)], ids=["seconds", "date"]
)
async def test_a_wait_past_the_deadline_is_not_begun(work, retry_after):
    worked = await work([fail(429, retry_after=retry_after)])

    assert worked.ending.reason == "out-of-time"
    assert "429" in worked.ending.detail


@pytest.mark.parametrize("retry_after", ["soon", "-5", "nan", "1e999"])
async def test_a_retry_after_that_makes_no_sense_is_ignored(work, retry_after):
    worked = await work([fail(429, retry_after=retry_after), FINISH])

    assert worked.ending.reason == "finished"


async def test_a_long_outage_ends_the_round_and_the_sdk_adds_no_tries(work):
    worked = await work(lambda request: fail(529))

    assert (worked.ending.reason, len(worked.requests)) == ("gave-up", retries.MOST_TRIES)


async def test_a_reply_starts_the_count_of_failures_anew(work):
    outage = [fail(529, retry_after=0)] * (retries.MOST_TRIES - 1)
    worked = await work([*outage, LOOK, *outage, FINISH])

    assert worked.ending.reason == "finished"


async def test_a_server_that_is_not_listening_is_named(work):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        worked = await work([], base_url=f"http://127.0.0.1:{unheard.getsockname()[1]}", silence="0.2s")

    assert worked.ending.reason == "gave-up"
    assert "127.0.0.1" in worked.ending.detail


@pytest.mark.parametrize(
    ("status", "advice"),
    [(401, "ANTHROPIC_API_KEY"), (402, "credit"), (403, "may use"), (404, "name and base_url")],
)
async def test_an_error_that_no_retry_mends_says_what_to_do(work, status, advice):
    with pytest.raises(ModelError, match=f"answered {status}: No. .*{advice}"):
        await work([LOOK, fail(status, "No.")])


@pytest.mark.parametrize("code", ["enforced_spend_limit_reached", "contract_spend_limit_reached"])
async def test_a_spend_limit_is_not_waited_out_like_other_429s(work, code):
    with pytest.raises(ModelError, match="Raise the spend limit"):
        await work(lambda request: fail(429, code=code))


async def test_a_rejected_first_request_stops_the_model_but_a_later_one_only_the_round(work):
    with pytest.raises(ModelError, match="balance is too low"):
        await work([fail(400, "Your credit balance is too low")])

    assert (await work([LOOK, fail(400)])).ending.reason == "gave-up"


async def test_a_server_that_is_no_messages_api_is_named(work):
    with pytest.raises(ModelError, match="does not answer like the Messages API"):
        await work([FINISH.with_headers({"content-type": "text/html"})])


async def test_signs_of_life_go_on_while_the_model_is_slow_and_stop_with_the_round(work, monkeypatch):
    monkeypatch.setattr(heartbeat, "BEAT_SECONDS", 0.001)
    beats, has_beaten = [], threading.Event()

    def emit(event):
        beats.append(event)
        if len(beats) == 3:
            has_beaten.set()

    def slow(request):
        assert has_beaten.wait(30)
        return FINISH

    await work([slow], emit=emit)
    count = len(beats)
    await asyncio.sleep(0.01)

    assert [beat.doing for beat in beats[:3]] == ["Waiting for claude-sonnet-5-6"] * 3
    assert len(beats) == count
