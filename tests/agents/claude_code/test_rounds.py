import asyncio
import io
import json
import os
import random
from contextlib import asynccontextmanager

import psutil
import pytest
from PIL import Image

from qaloop.core.errors import BrowserError, ModelError, UsageError
from qaloop.core.events import ModelReplied, Progress, ToolCalled
from qaloop.core.tools import Answer
from qaloop.tools.mcp_server import served_on_loopback
from tests.support.claude_code import CLI, qa
from tests.support.messages_api import fail, say, think

FINISH = qa("finish")


def running_clis():
    return [each for each in psutil.Process().children(recursive=True) if each.name() == CLI.name]


async def test_the_model_gets_our_tools_and_prompt_and_nothing_of_the_users(claude, tmp_path):
    (tmp_path / ".claude").mkdir()
    (tmp_path / ".claude" / "CLAUDE.md").write_text("PRIVATE instructions")
    (tmp_path / "CLAUDE.md").write_text("PRIVATE instructions")
    (tmp_path / "secret.txt").write_text("PRIVATE file")
    looking = (say("Looking.") + qa("look", at="the page")).using(input_tokens=1000, output_tokens=100)

    worked = await claude(
        [looking, FINISH], prompt=f"/help The page says @~/secret.txt @{tmp_path}/secret.txt"
    )

    first, second = worked.requests
    assert sorted(first.tool_names) == ["mcp__qa__finish", "mcp__qa__look"]
    assert "Test it." in first.system and "@~/secret.txt" in first.first_prompt
    assert "PRIVATE" not in json.dumps([first.body, second.body])
    assert "You see the page." in second.last_answer
    assert (worked.ending.reason, worked.ending.detail) == ("finished", "Done.")
    assert [event.tool for event in worked.of(ToolCalled)] == ["look", "finish"]
    reply, _ = worked.of(ModelReplied)
    assert (reply.text, reply.input_tokens, reply.output_tokens) == ("Looking.", 1000, 100)
    assert (reply.cost_usd, reply.covered_usd) == (0, pytest.approx(0.003))
    assert running_clis() == []


async def test_a_reply_without_a_call_is_nudged_and_a_second_ends_the_round(claude):
    worked = await claude([say("Hm."), qa("look"), say("Shall I?"), say("I will wait.")])

    assert "called no tool" in worked.requests[1].last_prompt
    assert (worked.ending.reason, len(worked.requests)) == ("gave-up", 4)
    assert "I will wait." in worked.ending.detail


async def test_a_long_answer_and_a_heavy_screenshot_both_reach_the_model(claude):
    png = io.BytesIO()
    Image.frombytes("RGB", (700, 700), random.Random(1).randbytes(3 * 700 * 700)).save(png, "PNG")
    text = "START " + "word " * 12_000 + "END"
    answers = iter([Answer(text), Answer("The window.", png=png.getvalue())])

    async def sees():
        return next(answers)

    worked = await claude([qa("look"), qa("look"), FINISH], sees=sees)

    told = worked.requests[1].last_answer
    assert told.startswith("START") and "word END" in told and "characters left out" in told
    assert len(png.getvalue()) > 2**20 and len(worked.requests[2].images) == 1
    assert worked.ending.reason == "finished"


async def test_a_slow_tool_outlasts_the_clis_timeout_and_is_no_silence(claude):
    os.environ["MCP_TOOL_TIMEOUT"] = "1000"  # Stands for the CLI's own minute.

    async def slowly():
        await asyncio.sleep(2)
        return Answer("At last.")

    worked = await claude([qa("look"), FINISH], sees=slowly)

    assert "At last." in worked.requests[1].last_answer


async def test_tools_that_cannot_be_reached_are_an_error_and_no_quiet_success(claude):
    @asynccontextmanager
    async def dead(tools, call):
        async with served_on_loopback(tools, call) as address:
            yield address + "-gone"

    with pytest.raises(ModelError, match="did not connect to qaloop's tools"):
        await claude(lambda request: say("All is well."), serve=dead)


async def test_tools_that_are_denied_are_an_error_and_no_quiet_success(claude):
    policy = json.dumps({"permissions": {"ask": ["mcp__qa__look"]}})

    with pytest.raises(ModelError, match="denied qaloop's tools"):
        await claude(
            lambda request: say("All is well.") if request.turn else qa("look"),
            command=[str(CLI), "--settings", policy],
        )


async def test_an_api_failure_is_not_taken_for_the_success_that_the_cli_calls_it(claude):
    worked = await claude(lambda request: fail(400, "Bad request."))

    assert worked.ending.reason == "gave-up" and "Bad request." in worked.ending.detail


async def test_a_refused_login_is_an_error_for_the_night(claude):
    os.environ["CLAUDE_CODE_MAX_RETRIES"] = "0"

    with pytest.raises(ModelError, match="claude auth status"):
        await claude(lambda request: fail(401))


async def test_a_plain_429_is_tried_again_and_then_rests_the_model(claude):
    os.environ["CLAUDE_CODE_MAX_RETRIES"] = "1"

    worked = await claude(lambda request: fail(429), allow_api_key=True)

    assert worked.ending.reason == "paused" and worked.ending.resumes
    assert any("tries again after 429" in event.doing for event in worked.of(Progress))


async def test_retries_do_not_carry_the_round_past_its_deadline(claude):
    worked = await claude(lambda request: fail(529), seconds=2)

    assert worked.ending.reason == "out-of-time" and running_clis() == []


async def test_a_stalled_stream_ends_the_round(claude):
    worked = await claude(lambda request: say("Half of a long sentence.").going_silent(), silence="2s")

    assert worked.ending.reason == "gave-up" and "silent for 2s" in worked.ending.detail
    assert running_clis() == []


async def test_trouble_in_a_tool_ends_the_round_with_its_own_error(claude):
    async def crash():
        raise BrowserError("The browser went away.")

    with pytest.raises(BrowserError, match="went away"):
        await claude([qa("look")], sees=crash)


async def test_a_cli_that_would_send_the_files_that_a_page_names_is_refused(claude):
    older = f'[ "$1" = --version ] && exec echo "2.1.247 (Claude Code)"; exec {CLI} "$@"'

    with pytest.raises(UsageError, match=r"needs Claude Code 2\.1\.248 or newer.*2\.1\.247"):
        await claude([FINISH], command=["/bin/sh", "-c", older, "claude"])


async def test_a_missing_cli_is_named(claude):
    os.environ["PATH"] = os.environ["HOME"]

    with pytest.raises(UsageError, match=r'"claude" was not found\. Install Claude Code'):
        await claude([], command=[])


async def test_what_a_model_says_in_thinking_blocks_is_kept(claude):
    worked = await claude([think("Next, the basket.") + say("Done.") + FINISH])

    assert (
        next(each.text for each in worked.events if isinstance(each, ModelReplied))
        == "Next, the basket.\nDone."
    )
