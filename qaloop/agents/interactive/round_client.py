"""The agent's side of the `connected` back end: taking the open round, and calling its tools."""

import base64
import time
from pathlib import Path
from typing import Any

import mcp.types as wire

from qaloop.agents.interactive.backend import OVER, TAKE, OpenRound, open_round
from qaloop.agents.relay import connect_to_tools
from qaloop.core.errors import UsageError
from qaloop.core.tools import Answer

ANNOUNCE_AGAIN_SECONDS = 90
"""A subagent that was started in the background takes a moment to call."""


class RoundClient:
    def __init__(self, state_folder: Path) -> None:
        self._folder = state_folder
        self._taken: OpenRound | None = None
        self._announced: tuple[OpenRound, float] | None = None

    def has_new_round(self) -> bool:
        """Whether a round is ready of which the agent has not just been told."""
        offered = open_round(self._folder)
        if not offered or offered == self._taken:
            return False
        if self._announced and self._announced[0] == offered and time.monotonic() < self._announced[1]:
            return False
        self._announced = offered, time.monotonic() + ANNOUNCE_AGAIN_SECONDS
        return True

    async def take(self) -> Answer:
        offered = open_round(self._folder)
        if not offered or offered == self._taken:
            raise UsageError("No round is waiting to be taken.")
        self._taken = offered
        return await self.call(TAKE, {})

    async def call(self, tool: str, arguments: dict[str, Any]) -> Answer:
        if not self._taken:
            raise UsageError(f"Take a round first, with {TAKE}.")
        try:
            async with connect_to_tools(self._taken.address) as tools:
                result = await tools.call_tool(tool, arguments)
        except Exception:
            # A round's server just disappears when its time is up.
            if open_round(self._folder) == self._taken:
                raise
            return Answer(OVER, is_error=True)
        text = "\n".join(part.text for part in result.content if isinstance(part, wire.TextContent))
        pictures = (
            base64.b64decode(part.data) for part in result.content if isinstance(part, wire.ImageContent)
        )
        return Answer(text, next(pictures, None), bool(result.is_error))
