"""Emitting `Progress` during a long wait, so that the watchdog does not take it for a stall."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from qaloop.core.events import Emit, Progress

BEAT_SECONDS = 5.0


@contextmanager
def heartbeat(emit: Emit, doing: str) -> Iterator[None]:
    async def beat() -> None:
        while True:
            await asyncio.sleep(BEAT_SECONDS)
            emit(Progress(doing=doing))

    emit(Progress(doing=doing))
    beating = asyncio.create_task(beat())
    try:
        yield
    finally:
        beating.cancel()
