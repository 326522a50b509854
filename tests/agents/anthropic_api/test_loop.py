import asyncio

import pytest

from qaloop.agents.protocol import Ending
from qaloop.core.errors import BrowserError
from qaloop.core.events import ModelReplied, ToolCalled
from qaloop.core.prompts import render_prompt
from tests.support.messages_api import Reply, call, say, think

FINISH = call("finish")


async def test_tools_are_called_until_an_answer_ends_the_round(work):
    worked = await work([say("First the list.") + call("look", at="the café"), FINISH])

    first, second = worked.requests
    assert worked.ending == Ending("finished", "Done.")
    assert (first.system, first.first_prompt, first.tool_names) == ("Test it.", "Go.", ["look", "finish"])
    assert (first.body["model"], first.body["stream"]) == ("claude-sonnet-5-6", True)
    assert (second.turn, second.last_answer) == (1, "You see the café.")
    assert [reply.text for reply in worked.of(ModelReplied)] == ["First the list.", ""]
    assert [(called.tool, called.arguments, called.answer) for called in worked.of(ToolCalled)] == [
        ("look", '{"at": "the café"}', "You see the café."),
        ("finish", "{}", "Done."),
    ]


async def test_several_calls_run_in_order_and_none_after_the_end(work):
    worked = await work([call("look", at="a") + call("look", at="b"), FINISH + call("look", at="c")])

    assert worked.looked_at == ["a", "b"]
    assert worked.requests[1].last_answer == "You see a.\nYou see b."


@pytest.mark.parametrize(
    ("mistake", "told"),
    [(call("look", at=3), "Wrong arguments"), (call("peek").inventing_tools(), "Choose from: look, finish")],
)
async def test_a_wrong_call_is_answered_with_an_error(work, mistake, told):
    worked = await work([mistake, FINISH])

    assert told in worked.requests[1].last_answer
    assert worked.requests[1].last_results[0]["is_error"]


@pytest.mark.parametrize(
    "idle",
    [
        say("Shall I go on?"),
        say("Up to").stopping("stop_sequence"),
        say("One moment").stopping("pause_turn"),
        say("On and on").stopping("max_tokens"),
        think("On and on").stopping("max_tokens"),
        say("No call after all").stopping("tool_use"),
        say("\n"),
        Reply(),
    ],
)
async def test_a_reply_without_a_call_is_nudged_and_a_second_ends_the_round(work, idle):
    worked = await work([idle, idle])

    assert worked.requests[1].last_prompt == render_prompt("nudge")
    assert worked.ending.reason == "gave-up"


async def test_a_tool_call_earns_another_nudge(work):
    worked = await work([say("Hm."), call("look"), say("Hm."), FINISH])

    assert worked.ending.reason == "finished"


async def test_a_call_cut_by_the_length_limit_is_not_run_but_those_before_it_are(work):
    cut = (call("look", at="whole") + call("look", at="only half of this")).stopping("max_tokens")
    worked = await work([cut, FINISH])

    assert worked.looked_at == ["whole"]
    assert "Not run" in worked.requests[1].last_answer


@pytest.mark.parametrize("reason", ["max_tokens", "schema_enforcement_failed"])
async def test_two_unusable_calls_in_a_row_end_the_round(work, reason):
    worked = await work(lambda request: call("look", at="x").stopping(reason))

    assert (worked.ending.reason, len(worked.requests), worked.looked_at) == ("gave-up", 2, [])


@pytest.mark.parametrize(("reason", "told"), [("refusal", "refused"), ("newly_invented", "newly_invented")])
async def test_a_refusal_or_an_unknown_stop_reason_ends_the_round_and_runs_nothing(work, reason, told):
    worked = await work([call("look").stopping(reason)])

    assert (worked.ending.reason, worked.looked_at) == ("gave-up", [])
    assert told in worked.ending.detail


async def test_no_call_is_made_after_the_deadline(work):
    worked = await work([], seconds=-1)

    assert (worked.ending.reason, worked.requests) == ("out-of-time", [])


async def test_the_deadline_cuts_a_silent_stream(work):
    worked = await work([say("Let me").going_silent()], seconds=0.3)

    assert worked.ending.reason == "out-of-time"


async def test_the_deadline_cuts_a_tool_that_hangs(work):
    worked = await work([call("look")], sees=asyncio.Event().wait, seconds=0.3)

    assert worked.ending.reason == "out-of-time"


@pytest.mark.parametrize("trouble", [BrowserError, TimeoutError, ValueError])
async def test_trouble_in_a_tool_is_raised_as_it_is(work, trouble):
    async def sees():
        raise trouble("It went away.")

    with pytest.raises(trouble, match="went away"):
        await work([call("look")], sees=sees)
