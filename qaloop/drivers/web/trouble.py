"""Makes the requests of one action slow, failing or late, as its `network` asks."""

import asyncio
from base64 import b64encode
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any

from qaloop.core.steps.actions import NetworkTrouble

READING_METHODS = ("GET", "HEAD", "OPTIONS")
STAGED = "x-qaloop-staged"
"""The header of a failure that a step asked for, and that is no fault of the app."""
FAILURE = b64encode(b'{"error": "Internal Server Error"}').decode()
SLOW_SECONDS = 1.0
ARRIVAL_SECONDS = 0.5
"""For answers that were held back to reach the page."""


class Trouble:
    def __init__(self, excuse: Callable[[str], None]) -> None:
        """`excuse` is told each address whose answer the action must not wait for."""
        self._excuse = excuse
        self._kind: NetworkTrouble | None = None
        self._held: list[asyncio.Event] = []

    @asynccontextmanager
    async def during(
        self, kind: NetworkTrouble | None, settle: Callable[[], Awaitable[None]]
    ) -> AsyncIterator[None]:
        """Around each action. Answers that an earlier one left waiting arrive at its end."""
        self._kind = kind
        try:
            yield
        finally:
            self._kind = None
        if self._held and kind != "late":
            self.end()
            await asyncio.sleep(ARRIVAL_SECONDS)
            await settle()

    def end(self) -> None:
        while self._held:
            self._held.pop().set()

    def command_for(self, method: str, resource: str) -> tuple[str, dict[str, Any]]:
        """What to tell DevTools about a request that may go out."""
        writes = method not in READING_METHODS and resource != "ping"
        if self._kind == "failing" and writes:
            headers = {STAGED: "1", "content-type": "application/json"}
            listed = [{"name": name, "value": value} for name, value in headers.items()]
            return "Fetch.fulfillRequest", {"responseCode": 500, "responseHeaders": listed, "body": FAILURE}
        # It is the answer that waits, so that the server has acted on the request by then.
        waits = writes if self._kind == "slow" else self._kind == "late" and resource in ("xhr", "fetch")
        return "Fetch.continueRequest", {"interceptResponse": True} if waits else {}

    async def hold_back(self, url: str) -> None:
        """Returns when the answer may go on to the page."""
        if self._kind != "late":
            await asyncio.sleep(SLOW_SECONDS)
            return
        self._held.append(may_go := asyncio.Event())
        self._excuse(url)
        await may_go.wait()
