"""One running instance of the app."""

import asyncio
import socket
import time
from datetime import timedelta
from urllib.parse import urlsplit

from qaloop.core.durations import format_duration
from qaloop.core.errors import AppError
from qaloop.sandbox.shell import Shell

POLL_SECONDS = 0.03


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        port: int = server.getsockname()[1]
        return port


async def is_listening(url: str) -> bool:
    parts = urlsplit(url)
    try:
        async with asyncio.timeout(2):
            _, writer = await asyncio.open_connection(
                parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)
            )
    except OSError:
        return False
    writer.close()
    return True


async def wait_until_listening(app: Shell, command: str, url: str, limit: timedelta) -> None:
    end = time.monotonic() + limit.total_seconds()
    while not await is_listening(url):
        # Exit code 0 may be a launcher that left the app running behind it.
        if app.exit_code or time.monotonic() > end:
            how = (
                f"did not answer at {url} within {format_duration(limit)} (app.start_timeout)"
                if app.exit_code is None
                else f"exited with {app.exit_code}"
            )
            raise AppError(f"The app did not start: `{command}` {how}. {last_words(app.last_output())}")
        await asyncio.sleep(POLL_SECONDS)


def last_words(output: str) -> str:
    lines = output.splitlines()[-15:]
    return "Its last output:\n" + "\n".join(f"  {line}" for line in lines) if lines else "It printed nothing."
