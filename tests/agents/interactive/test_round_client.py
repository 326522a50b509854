import asyncio
import os
import socket

import pytest

from qaloop.agents.interactive.round_client import RoundClient
from qaloop.core.errors import UsageError


async def borrowed(work, folder):
    working, client = asyncio.create_task(work([], backend="connected")), RoundClient(folder)
    while not client.has_new_round():
        assert not working.done()
        await asyncio.sleep(0.01)
    return working, client, await client.take()


async def test_a_round_is_taken_once_and_its_tools_answer_until_it_is_over(work, tmp_path):
    working, client, brief = await borrowed(work, tmp_path)

    assert brief.text.startswith("Test it.") and "- look: Look." in brief.text and brief.text.endswith("Go.")
    with pytest.raises(UsageError, match="No round is waiting"):
        await client.take()
    assert (await client.call("look", {"at": "the page"})).text == "You see the page."
    assert "The round is over." in (await client.call("finish", {})).text
    assert (await working).ending.reason == "finished"
    assert (await client.call("look", {})).text == "The round is over."


async def test_a_round_is_reached_whatever_proxy_is_set(work, tmp_path):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        os.environ["HTTP_PROXY"] = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        working, client, _ = await borrowed(work, tmp_path)
        await client.call("finish", {})

    assert (await working).ending.reason == "finished"


async def test_a_round_can_be_handed_back(work, tmp_path):
    working, client, _ = await borrowed(work, tmp_path)

    await client.call("round_return", {"reason": "I am stuck."})

    assert (await working).ending.detail == "The agent handed the round back: I am stuck."


async def test_a_round_that_no_agent_takes_rests_the_model(work):
    worked = await work([], backend="connected", silence="0.1s")

    assert (worked.ending.reason, worked.ending.detail) == ("paused", "No agent took the round.")
