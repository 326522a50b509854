"""Reading the tree, and waiting until it has stopped changing."""

import asyncio
import time

from qaloop.drivers.trees.reading import Entry, Refs
from qaloop.drivers.trees.surface import Surface
from qaloop.drivers.trees.widgets import Widget

POLL_SECONDS = 0.03
LIMIT_SECONDS = 3.0
"""An app that still changes after this long, as one with a running clock does, is taken as it is."""


class Eyes:
    def __init__(self, surface: Surface) -> None:
        self.refs = Refs()
        self._surface = surface
        self._last: Widget | None = None

    async def look(self) -> Entry:
        self._last = await self._surface.read()
        return self.refs.read(self._last)

    async def settle(self, awaits_effect: bool = True) -> None:
        """Toolkits answer an action before they act on it, so a tree that is as it was proves little."""
        surface, before = self._surface, self._last
        if await surface.idle():
            return
        began = changed = time.monotonic()
        seen = (await self.look()).widget
        while time.monotonic() < began + LIMIT_SECONDS:
            await asyncio.sleep(POLL_SECONDS)
            asked = time.monotonic()
            if (now := (await self.look()).widget) != seen:
                seen, changed, awaits_effect = now, time.monotonic(), False
            elif asked - changed >= (
                surface.effect_seconds if awaits_effect and seen == before else surface.quiet_seconds
            ):
                return
