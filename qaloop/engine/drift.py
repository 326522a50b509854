"""Trouble with the night that could pass for a fault of the app, or for its cure.

The stage itself refuses a stale build and another program on the port, and tells of a dead app or browser.
"""

import asyncio
import re
import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import pairwise, takewhile
from urllib.parse import urlsplit

from qaloop.core.errors import CannotRun
from qaloop.core.flow import Flow
from qaloop.core.steps import Expectation, Gesture, Goto, Type
from qaloop.engine.stage import Stage
from qaloop.screens.words import leaves

LEAST_FREE_BYTES = 32 * 2**20
"""Below this, a browser's profile or an app's database can fill the rest within one replay."""
BUSY, STARVED = 2.5, 30
"""How many times longer than its CPU time a piece of work takes."""
ANSWER_SECONDS = 15
PULSE_SECONDS, STANDSTILL_SECONDS = 0.25, 3


class Drift(CannotRun):
    """This replay says nothing about the app. Another may."""


def require_room(stage: Stage) -> None:
    for folder in (stage.sandbox.code, stage.project.root):
        if folder.exists() and shutil.disk_usage(folder).free < LEAST_FREE_BYTES:
            raise CannotRun(
                f"The disk that holds {folder} is full, so nothing can be proved. Free some space."
            )


def slowdown() -> float:
    """Load averages count other containers' work and ignore quotas, so this times a little work instead."""
    began, used = time.monotonic(), time.thread_time()
    while time.thread_time() - used < 0.03:
        pass
    return (time.monotonic() - began) / (time.thread_time() - used)


@contextmanager
def running_steadily() -> Iterator[None]:
    """Raises `Drift` if meanwhile this process stood still for longer than a step waits.

    A thread keeps the time, so that qaloop's own slow work, such as restoring data, is no standstill.
    """
    beats, is_over = [time.monotonic()], threading.Event()

    def pulse() -> None:
        while not is_over.wait(PULSE_SECONDS):
            beats.append(time.monotonic())

    threading.Thread(target=pulse, daemon=True).start()
    try:
        yield
    finally:
        is_over.set()
    if (
        longest := max(later - at for at, later in pairwise([*beats, time.monotonic()]))
    ) > STANDSTILL_SECONDS:
        raise Drift(f"The machine is starved: it stood still for {longest:.0f} s.")


async def require_answering(stage: Stage) -> None:
    """A frozen app still holds its port open. Any answer will do, even a refusal."""
    address = urlsplit(stage.sandbox.url)
    if address.scheme != "http":
        return
    try:
        async with asyncio.timeout(ANSWER_SECONDS):
            with suppress(ConnectionError):
                reader, writer = await asyncio.open_connection(address.hostname, address.port or 80)
                try:
                    writer.write(
                        f"HEAD / HTTP/1.0\r\nHost: {address.netloc.rpartition('@')[2]}\r\n\r\n".encode()
                    )
                    await reader.read(1)
                finally:
                    writer.close()
    except TimeoutError:
        stage.sandbox.stop()  # The next clean start brings up a new one.
        raise Drift(f"The app gave no answer for {ANSWER_SECONDS} s.") from None


async def require_logged_in(stage: Stage, flow: Flow) -> None:
    """The login is lost if its form is on the screen, and the flow asked neither for that nor to log out."""
    if not (login := stage.project.login()) or any(leaves(str(step)) for step in flow.steps):
        return
    gestures = [step for step in login.steps if isinstance(step, Gesture)]
    if (first := next((at for at, step in enumerate(gestures) if isinstance(step, Type)), None)) is None:
        return
    fields = list(takewhile(lambda step: isinstance(step, Type), gestures[first:]))
    for step in gestures[first : first + len(fields) + 1]:  # With the button that sends them.
        target = getattr(step, "target", None)
        if target and not any(match.visible for match in await stage.driver.find(target)):
            return
    actions = [step for step in flow.steps if not isinstance(step, Expectation)]
    asked_for = {step.url for step in actions if isinstance(step, Goto)} - {stage.home.url}
    opened = {step.url for step in login.steps if isinstance(step, Goto)}
    here = await stage.driver.location()
    if not (here in asked_for and (here in opened or re.search(r"(log|sign)[_-]?in", here, re.I))):
        raise Drift(f"The login was lost: its form is on the screen at {here}.")
