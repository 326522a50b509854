"""One MCP session with the app."""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress
from typing import Any, TypeVar

import httpx2
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client
from mcp.types import CONNECTION_CLOSED, INTERNAL_ERROR, CallToolResult, TextContent

from qaloop.core.errors import AppError
from qaloop.core.text import one_line

ANSWER_SECONDS = 30
LARGEST_ANSWER = 64 * 2**20
"""In bytes. The SDK's own limit is less than one screenshot of a busy window."""
Result = TypeVar("Result")


class McpConnection:
    def __init__(self, url: str) -> None:
        self.tools: dict[str, dict[str, Any]] = {}
        """Each tool's input schema."""
        self._url = url
        self._client: asyncio.Future[Client] = asyncio.get_running_loop().create_future()
        self._task = asyncio.create_task(self._keep_session())

    @property
    def is_open(self) -> bool:
        return self._client.done() and not self._task.done()

    async def open(self) -> None:
        await self._while_connected(asyncio.shield(self._client))

    async def close(self) -> None:
        self._task.cancel()
        await asyncio.gather(self._task, return_exceptions=True)

    async def call(self, tool: str, arguments: dict[str, Any]) -> CallToolResult:
        try:
            return await self._while_connected(self._client.result().call_tool(tool, arguments))
        except MCPError as error:
            if error.code in (CONNECTION_CLOSED, INTERNAL_ERROR):
                raise AppError(f"The app gave no answer to {tool}: {one_line(str(error))}") from error
            return CallToolResult(content=[TextContent(text=str(error))], is_error=True)

    async def _keep_session(self) -> None:
        """The SDK's session must end in the task that began it."""
        async with (
            httpx2.AsyncClient(trust_env=False, timeout=ANSWER_SECONDS) as http,
            Client(
                streamable_http_client(self._url, http_client=http, max_sse_event_size=LARGEST_ANSWER),
                mode="legacy",
            ) as client,
        ):
            pages = [await client.list_tools()]
            while cursor := pages[-1].next_cursor:
                pages.append(await client.list_tools(cursor=cursor))
            self.tools = {tool.name: tool.input_schema for page in pages for tool in page.tools}
            self._client.set_result(client)
            await asyncio.Event().wait()

    async def _while_connected(self, work: Awaitable[Result]) -> Result:
        asked = asyncio.ensure_future(work)
        try:
            await asyncio.wait([asked, self._task], timeout=ANSWER_SECONDS, return_when="FIRST_COMPLETED")
            if asked.done():
                return asked.result()
        finally:
            asked.cancel()
        with suppress(Exception):
            await self.close()
        raise AppError(f"No MCP server answers at {self._url}.")
