"""Offers any tools over MCP: on stdio, or at a loopback address for a child process."""

import asyncio
import base64
import secrets
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, nullcontext
from importlib.metadata import version
from io import BytesIO
from itertools import count
from typing import Any

import mcp.types as wire
import uvicorn
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from PIL import Image

from qaloop.core.errors import QaloopError
from qaloop.core.text import printable
from qaloop.core.tools import Answer, Tool

PROGRESS_SECONDS = 10.0
"""A gate may take an hour, and Claude Code gives up a call that is silent for five minutes."""
LARGEST_PICTURE = 750_000
"""Bytes. In base64 it must fit one streamed event, of which the MCP library's client takes 1 MiB."""

Call = Callable[[Tool, dict[str, Any]], Awaitable[Answer]]
"""Runs one call. A back end passes its own to log calls, or to notice the answer that ends a round."""


def server_for(tools: Sequence[Tool], call: Call = Tool.call, in_turn: bool = True) -> Server[Any]:
    by_name = {tool.name: tool for tool in tools}
    # Clients send calls in parallel, and there is one app.
    one_at_a_time = asyncio.Lock() if in_turn else nullcontext()

    async def list_tools(context: Any, request: Any) -> wire.ListToolsResult:
        return wire.ListToolsResult(
            tools=[
                wire.Tool(name=tool.name, description=tool.description, input_schema=tool.schema)
                for tool in tools
            ]
        )

    async def call_tool(context: Any, request: wire.CallToolRequestParams) -> wire.CallToolResult:
        if request.name not in by_name:
            text = f"There is no tool called {request.name}. Choose from: {', '.join(by_name)}."
            return _result(Answer(text, is_error=True))
        async with _progress_told(context), one_at_a_time:
            try:
                return _result(await call(by_name[request.name], request.arguments or {}))
            except QaloopError as error:
                return _result(Answer(str(error), is_error=True))

    return Server("qaloop", version=version("qaloop"), on_list_tools=list_tools, on_call_tool=call_tool)


async def serve_on_stdio(tools: Sequence[Tool], in_turn: bool = True) -> None:
    """Returns when the client hangs up."""
    server = server_for(tools, in_turn=in_turn)
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


@asynccontextmanager
async def served_on_loopback(tools: Sequence[Tool], call: Call = Tool.call) -> AsyncIterator[str]:
    """Gives a streamable HTTP address. Its path is random, so that only whoever is told it can call."""
    path = f"/{secrets.token_urlsafe(24)}/mcp"
    app = server_for(tools, call).streamable_http_app(streamable_http_path=path, stateless_http=True)
    web = _GuestServer(uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=1))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        serving = asyncio.create_task(web.serve([listener]))
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}{path}"
        finally:
            web.should_exit = True
            await serving


@asynccontextmanager
async def _progress_told(context: Any) -> AsyncIterator[None]:
    async def tell() -> None:
        for beat in count(1):
            await asyncio.sleep(PROGRESS_SECONDS)
            await context.session.report_progress(beat)

    progress = asyncio.create_task(tell())
    try:
        yield
    finally:
        progress.cancel()


class _GuestServer(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals belong to the round that hosts the server."""
        yield


def _result(answer: Answer) -> wire.CallToolResult:
    content: list[wire.ContentBlock] = [wire.TextContent(text=printable(answer.text))]
    if answer.png:
        content.append(_image(answer.png))
    return wire.CallToolResult(content=content, is_error=answer.is_error)


def _image(data: bytes) -> wire.ImageContent:
    if len(data) > LARGEST_PICTURE:
        picture = Image.open(BytesIO(data)).convert("RGB")
        while len(data) > LARGEST_PICTURE:
            picture.save(jpeg := BytesIO(), "JPEG")
            data, picture = jpeg.getvalue(), picture.reduce(2)
    kind = "jpeg" if data.startswith(b"\xff\xd8") else "png"  # /qa-loop hands on what another server made.
    return wire.ImageContent(data=base64.b64encode(data).decode(), mime_type=f"image/{kind}")
