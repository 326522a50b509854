"""An MCP client for the tools that a round serves on loopback."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client


@asynccontextmanager
async def tools_at(address: str) -> AsyncIterator[Client]:
    """Through no proxy, and with no time limit but the round's own."""
    async with (
        httpx2.AsyncClient(trust_env=False, timeout=None) as http,
        Client(streamable_http_client(address, http_client=http)) as client,
    ):
        yield client
