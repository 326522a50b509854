"""Notices that an app's server has died or hangs, and signals that for the `crash` and `hang` walkers."""

import asyncio
from contextlib import suppress
from urllib.parse import urlsplit

from qaloop.core.signals import Signal
from qaloop.engine.native_app import crash_text
from qaloop.sandbox.ports import resolvable_host
from qaloop.sandbox.sandbox import Sandbox

ANSWER_SECONDS = 15
TROUBLES = ("server-crash", "no-answer")


async def signal_trouble(sandbox: Sandbox, signals: list[Signal], printed: int) -> bool:
    """Whether there is any. `printed` is how much the server had printed before the last action."""
    kinds = {signal.kind for signal in signals}
    if kinds.intersection(TROUBLES):
        return True
    if ending := await sandbox.dead_server(printed):
        signals.append(Signal(kind="server-crash", text=crash_text("The server", ending)))
        return True
    if "unsettled" in kinds and not await is_answering(sandbox.url):
        signals.append(no_answer(f"The server answered nothing for {ANSWER_SECONDS} s.", sandbox, printed))
        return True
    return False


def no_answer(text: str, sandbox: Sandbox, printed: int) -> Signal:
    output = sandbox.output_since(printed).strip()
    return Signal(kind="no-answer", text=f"{text} The server's last output:\n{output}" if output else text)


async def is_answering(url: str) -> bool:
    """A frozen server still holds its port open. Any answer will do, even a refusal."""
    address = urlsplit(url)
    if address.scheme != "http":
        return True
    try:
        async with asyncio.timeout(ANSWER_SECONDS):
            with suppress(ConnectionError):
                reader, writer = await asyncio.open_connection(resolvable_host(url), address.port or 80)
                try:
                    host = address.netloc.rpartition("@")[2]
                    writer.write(f"HEAD / HTTP/1.0\r\nHost: {host}\r\n\r\n".encode())
                    await reader.read(1)
                finally:
                    writer.close()
    except TimeoutError:
        return False
    return True
