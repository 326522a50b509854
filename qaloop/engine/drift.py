"""Trouble with the machine or the server that could pass for a fault of the app, or for its cure.

The sandbox itself refuses a stale build and another program on the port. `login.py` tells of a lost login.
"""

import asyncio
import shutil
import threading
import time
from itertools import pairwise
from typing import Self

from qaloop.engine.server_trouble import ANSWER_SECONDS, is_answering
from qaloop.engine.stage import Stage
from qaloop.engine.trace import Unjudgeable

LEAST_FREE_BYTES = 32 * 2**20
"""Below this, a browser's profile or an app's database can fill the rest within one run."""
BUSY, STARVED = 2.5, 30
"""How many times longer than its CPU time a piece of work takes."""
LONGEST_PAUSE_SECONDS = 10
PULSE_SECONDS, STANDSTILL_SECONDS = 0.25, 3


def full_disk(stage: Stage) -> Unjudgeable | None:
    for folder in (stage.sandbox.code, stage.project.root):
        if folder.exists() and shutil.disk_usage(folder).free < LEAST_FREE_BYTES:
            message = f"The disk that holds {folder} is full, so nothing can be proved. Free some space."
            return Unjudgeable("disk-full", message)
    return None


def slowdown() -> float:
    """Load averages count other containers' work and ignore quotas, so this times a little work instead."""
    began, used = time.monotonic(), time.thread_time()
    while time.thread_time() - used < 0.03:
        pass
    return (time.monotonic() - began) / (time.thread_time() - used)


async def wait_if_busy() -> bool:
    """Gives the app more time if the machine is busy, and says whether it was."""
    if (times := slowdown()) > STARVED:
        message = f"The machine is starved: work takes {times:.0f} times as long as it should."
        raise Unjudgeable("machine-busy", message)
    if times >= BUSY:
        await asyncio.sleep(min(times, LONGEST_PAUSE_SECONDS))
    return times >= BUSY


class StandstillWatch:
    """Notices if this process stands still for longer than a step waits, as when a laptop sleeps.

    A thread keeps the time, so that qaloop's own slow work, such as restoring data, is no standstill.
    """

    def __enter__(self) -> Self:
        self._beats, self._is_over = [time.monotonic()], threading.Event()
        threading.Thread(target=self._pulse, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._is_over.set()
        self._beats.append(time.monotonic())

    def require_none(self) -> None:
        if (longest := max(later - at for at, later in pairwise(self._beats))) > STANDSTILL_SECONDS:
            raise Unjudgeable("machine-busy", f"The machine is starved: it stood still for {longest:.0f} s.")

    def _pulse(self) -> None:
        while not self._is_over.wait(PULSE_SECONDS):
            self._beats.append(time.monotonic())


async def require_answering(stage: Stage) -> None:
    if not await is_answering(stage.sandbox.url):
        stage.sandbox.stop()  # The next clean start brings up a new one.
        raise Unjudgeable("app-down", f"The app gave no answer for {ANSWER_SECONDS} s.")
