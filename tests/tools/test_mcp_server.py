import asyncio
import base64
import sys
from io import BytesIO

import pytest
from mcp import Client, StdioServerParameters
from PIL import Image
from pydantic import BaseModel

from qaloop.agents.relay import ADDRESS
from qaloop.core.errors import AppError
from qaloop.core.tools import Answer, Tool
from qaloop.tools import mcp_server
from qaloop.tools.mcp_server import served_on_loopback, server_for


class Words(BaseModel):
    text: str


async def echo(words):
    if words.text == "down":
        raise AppError("The app is down.")
    return Answer(words.text, png=b"picture")


ECHO = Tool("echo", "Says it back.", Words, echo)


async def test_a_child_process_can_call_live_tools_at_a_loopback_address():
    called = []

    async def logged(tool, arguments):
        called.append(tool.name)
        return await tool.call(arguments)

    async with served_on_loopback([ECHO], logged) as url, Client(url) as client:
        (listed,) = (await client.list_tools()).tools
        text, picture = (await client.call_tool("echo", {"text": "hello"})).content
    assert (listed.name, listed.input_schema) == ("echo", ECHO.schema)
    assert (text.text, base64.b64decode(picture.data), called) == ("hello", b"picture", ["echo"])


@pytest.mark.parametrize("is_relayed", [False, True])
async def test_a_long_call_tells_of_progress_so_that_no_client_gives_it_up(is_relayed, monkeypatch):
    monkeypatch.setattr(mcp_server, "PROGRESS_SECONDS", 0.01)
    is_heard = asyncio.Event()

    async def hear(progress, total, message):
        is_heard.set()

    async def slow(words):
        await asyncio.wait_for(is_heard.wait(), 30)
        return Answer("At last.")

    async with served_on_loopback([Tool("slow", "", Words, slow)]) as url:
        relay = StdioServerParameters(
            command=sys.executable, args=["-m", "qaloop.agents.relay"], env={ADDRESS: url}
        )
        async with Client(relay if is_relayed else url) as client:
            result = await client.call_tool("slow", {"text": ""}, progress_callback=hear)
    assert result.content[0].text == "At last."


async def test_a_photograph_fits_a_streamed_answer_at_its_full_size():
    Image.effect_noise((1280, 800), 40).convert("RGB").save(png := BytesIO(), "PNG")

    async def photograph(words):
        return Answer("", png=png.getvalue())

    async with (
        served_on_loopback([Tool("see", "", Words, photograph)]) as url,
        Client(url, mode="legacy") as client,
    ):
        _, sent = (await client.call_tool("see", {"text": ""})).content
    picture = Image.open(BytesIO(base64.b64decode(sent.data)))
    assert len(png.getvalue()) > 2**20
    assert (picture.size, picture.get_format_mimetype()) == ((1280, 800), sent.mime_type)


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("shout", {}, "There is no tool called shout. Choose from: echo."),
        ("echo", {}, "Wrong arguments: text is required"),
        ("echo", {"text": "down"}, "The app is down."),
    ],
)
async def test_what_goes_wrong_reaches_the_client_as_an_answer(name, arguments, message):
    async with Client(server_for([ECHO])) as client:
        result = await client.call_tool(name, arguments)
    assert (result.is_error, result.content[0].text) == (True, message)


async def test_calls_sent_together_run_one_after_the_other():
    log = []

    async def slow(words):
        log.append("begin")
        await asyncio.sleep(0.02)
        log.append("end")
        return Answer("")

    async with Client(server_for([Tool("slow", "", Words, slow)])) as client:
        await asyncio.gather(*(client.call_tool("slow", {"text": ""}) for _ in range(2)))
    assert log == ["begin", "end", "begin", "end"]
