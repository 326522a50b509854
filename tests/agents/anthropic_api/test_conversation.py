import base64
import io
import itertools
import random

import pytest
from PIL import Image

from qaloop.agents.anthropic_api.conversation import LONGEST_ANSWER, LONGEST_EDGE, TRIM_AT
from qaloop.core.tools import Answer
from tests.support.messages_api import call, fail, say, think
from tests.support.messages_cache import PromptCache

FINISH = call("finish")
PAGE = Answer('- button "Save" [ref=e12]\n' * 500)


def png(image):
    data = io.BytesIO()
    image.save(data, "PNG")
    return data.getvalue()


def times(count, reply):
    return [*[reply] * count, FINISH]


def cache_misses(requests):
    """How many requests could not read all of the one before from the cache."""
    cache = PromptCache()
    read = [cache.input_usage(request)["cache_read_input_tokens"] for request in requests]
    return sum(tokens < before.tokens for before, tokens in zip(requests, read[1:], strict=False))


async def test_each_request_finds_the_one_before_in_the_cache(work):
    many = sum((call("look", at=str(n)) for n in range(25)), say("All at once."))
    worked = await work([call("look"), say("Hm."), many, many, FINISH])

    assert cache_misses(worked.requests) == 0


async def test_the_context_stays_flat_and_is_trimmed_in_batches(work):
    worked = await work(times(40, call("look")), sees=PAGE)

    assert max(request.tokens for request in worked.requests) < TRIM_AT
    assert 1 <= cache_misses(worked.requests) <= 5
    assert {request.last_answer for request in worked.requests[1:]} == {PAGE.text}
    assert "[Old answer, shortened] - button" in str(worked.requests[-1].messages[2])


async def test_the_earliest_turns_go_when_the_calls_themselves_are_long(work):
    worked = await work(times(20, call("look", at="line\n" * 4000)), sees=Answer("Seen."))

    assert max(request.tokens for request in worked.requests) < TRIM_AT
    assert worked.requests[-1].first_prompt == "Go.\n[Your earliest turns are left out here.]"


async def test_old_screenshots_go_before_there_are_many(work):
    worked = await work(times(25, call("look")), sees=Answer("", png(Image.new("RGB", (8, 8)))))

    assert all(1 <= len(request.images) <= 20 for request in worked.requests[1:])


async def test_thinking_is_handed_back_until_a_trim_voids_its_signature(work):
    worked = await work(times(15, think("Where next?") + call("look")), sees=PAGE)

    thoughts = [
        sum(block.get("type") == "thinking" for block in request.blocks()) for request in worked.requests
    ]
    assert worked.ending.reason == "finished"
    assert thoughts[:3] == [0, 1, 2]
    assert any(pair == (0, 1) for pair in itertools.pairwise(thoughts[1:]))


@pytest.mark.parametrize(
    "overflow",
    [
        call("look", at="lost").stopping("model_context_window_exceeded"),
        fail(400, "prompt is too long: 9000 tokens > 8192 maximum"),
        fail(413),
    ],
)
async def test_a_full_window_is_trimmed_until_nothing_more_can_go(work, overflow):
    looks = [call("look")] * 6
    worked = await work([*looks, overflow, FINISH], sees=PAGE)

    assert worked.ending.reason == "finished"
    assert worked.requests[-1].tokens < worked.requests[-2].tokens / 2
    assert "lost" not in worked.looked_at

    worked = await work([*looks, *[overflow] * 10], sees=PAGE)
    assert "does not fit" in worked.ending.detail


async def test_a_runaway_answer_keeps_its_start_and_its_end(work):
    worked = await work(times(1, call("look")), sees=Answer("start" + "." * 500_000 + "end"))

    answer = worked.requests[1].last_answer
    assert answer.startswith("start") and answer.endswith("end")
    assert len(answer) < LONGEST_ANSWER + 100


@pytest.mark.parametrize(
    "answer",
    [
        Answer(""),
        Answer(" \n", is_error=True),
        Answer("half an emoji \ud83d"),
        Answer("Failed.", png(Image.new("RGB", (8, 8))), is_error=True),
        Answer("A picture.", b"not a picture"),
    ],
)
async def test_an_answer_that_the_api_would_reject_is_mended(work, answer):
    assert (await work(times(1, call("look")), sees=answer)).ending.reason == "finished"


async def test_a_brief_that_the_api_would_reject_is_mended(work):
    assert (await work([FINISH], system="", prompt="half an emoji \ud83d")).ending.reason == "finished"


@pytest.mark.parametrize(("size", "kind"), [((100, 9000), "PNG"), ((1280, 1200), "JPEG")])
async def test_a_tall_or_heavy_screenshot_is_made_to_fit(work, size, kind):
    noise = Image.frombytes("RGB", size, random.Random(0).randbytes(size[0] * size[1] * 3))
    worked = await work(times(1, call("look")), sees=Answer("The page.", png(noise)))

    sent = Image.open(io.BytesIO(base64.b64decode(worked.requests[1].images[0]["source"]["data"])))
    assert max(sent.size) <= LONGEST_EDGE
    assert sent.format == kind
