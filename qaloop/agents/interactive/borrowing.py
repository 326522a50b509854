"""The agent's side of a loan: which round it holds, and its calls to that round's tools."""

import base64
import time
from pathlib import Path
from typing import Any

import mcp.types as wire

from qaloop.agents.interactive.loan import OVER, TAKE, Loan, current_loan
from qaloop.agents.tools_client import tools_at
from qaloop.core.errors import UsageError
from qaloop.core.tools import Answer

ANNOUNCE_AGAIN_SECONDS = 90
"""A subagent that was started in the background takes a moment to call."""


class Borrower:
    def __init__(self, state_folder: Path) -> None:
        self._folder = state_folder
        self._held: Loan | None = None
        self._announced: tuple[Loan, float] | None = None

    def has_news(self) -> bool:
        """Whether a round is ready of which the agent has not just been told."""
        loan = current_loan(self._folder)
        if not loan or loan == self._held:
            return False
        if self._announced and self._announced[0] == loan and time.monotonic() < self._announced[1]:
            return False
        self._announced = loan, time.monotonic() + ANNOUNCE_AGAIN_SECONDS
        return True

    async def take(self) -> Answer:
        loan = current_loan(self._folder)
        if not loan or loan == self._held:
            raise UsageError("No round is waiting to be taken.")
        self._held = loan
        return await self.call(TAKE, {})

    async def call(self, tool: str, arguments: dict[str, Any]) -> Answer:
        if not self._held:
            raise UsageError(f"Take a round first, with {TAKE}.")
        try:
            async with tools_at(self._held.address) as tools:
                result = await tools.call_tool(tool, arguments)
        except Exception:
            # A round's server goes without a word when its time is up.
            if current_loan(self._folder) == self._held:
                raise
            return Answer(OVER, is_error=True)
        text = "\n".join(part.text for part in result.content if isinstance(part, wire.TextContent))
        pictures = (
            base64.b64decode(part.data) for part in result.content if isinstance(part, wire.ImageContent)
        )
        return Answer(text, next(pictures, None), bool(result.is_error))
