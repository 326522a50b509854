"""`python -m qaloop.agents.relay`: a round's tools on stdio, which every MCP client speaks."""

import asyncio
import os
from typing import Any

import mcp.types as wire
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from qaloop.agents.tools_client import tools_at

ADDRESS = "QALOOP_TOOLS_URL"
"""In the environment, since any user can read a command line."""


async def relay(address: str) -> None:
    async with tools_at(address) as tools:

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
