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
        self._good_until = 0.0

    async def look(self) -> Entry:
        """A reading that took long serves again for a moment: a new one would be as old by its end."""
        if not self._last or time.monotonic() > self._good_until:
            return await self._read()
        return self.refs.read(self._last)

    async def _read(self) -> Entry:
        began = time.monotonic()
        self._last = await self._surface.read()
        self._good_until = time.monotonic() + (time.monotonic() - began) / 4
        return self.refs.read(self._last)

    async def settle(self, awaits_effect: bool = True) -> None:
        """Toolkits answer an action before they act on it, so a tree that is as it was proves little."""
        surface, before, self._good_until = self._surface, self._last, 0.0
        if await surface.idle():
            return
        began = changed = time.monotonic()
        seen = (await self._read()).widget
        while time.monotonic() < began + LIMIT_SECONDS:
            await asyncio.sleep(POLL_SECONDS)
            asked = time.monotonic()
            if (now := (await self._read()).widget) != seen:
                seen, changed, awaits_effect = now, time.monotonic(), False
            elif asked - changed >= (
                surface.effect_seconds if awaits_effect and seen == before else surface.quiet_seconds
            ):
                return
