"""Reaching a round's tools, which it serves over HTTP on loopback.

`python -m qaloop.agents.relay` offers them on stdio, which every MCP client speaks.
"""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import httpx2
import mcp.types as wire
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

ADDRESS = "QALOOP_TOOLS_URL"
"""The variable with the tools' secret address. Any user could read it on a command line."""


@asynccontextmanager
async def connect_to_tools(address: str) -> AsyncIterator[Client]:
    """An MCP client that uses no proxy, and has no time limit but the round's own."""
    async with (
        httpx2.AsyncClient(trust_env=False, timeout=None) as http,
        Client(streamable_http_client(address, http_client=http)) as client,
    ):
        yield client


async def relay(address: str) -> None:
    async with connect_to_tools(address) as tools:

        async def list_tools(context: Any, request: Any) -> wire.ListToolsResult:
            return wire.ListToolsResult(tools=(await tools.list_tools()).tools)

        async def call_tool(context: Any, request: wire.CallToolRequestParams) -> wire.CallToolResult:
            result = await tools.call_tool(
                request.name, request.arguments, progress_callback=context.session.report_progress
            )
            return wire.CallToolResult(content=result.content, is_error=result.is_error)

        server = Server("qaloop", on_list_tools=list_tools, on_call_tool=call_tool)
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())


if __name__ == "__main__":
    asyncio.run(relay(os.environ[ADDRESS]))
