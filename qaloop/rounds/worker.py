"""A round's process: reads one job from standard input, and writes events to standard output, one a line."""

import asyncio
import os
import signal
import threading
import time
from contextlib import suppress
from importlib import import_module
from typing import BinaryIO

from qaloop.core.errors import AppError, BrowserError, ModelError, QaloopError, UsageError
from qaloop.core.events import Emit, Event, Progress, RoundEnded
from qaloop.core.nights import Cause
from qaloop.rounds.job import HEARTBEAT, Job

HEARTBEAT_SECONDS = 0.5
CAUSES: dict[type[QaloopError], Cause] = {
    AppError: "app",
    BrowserError: "browser",
    ModelError: "model",
    UsageError: "config",
}


def main() -> None:
    # Out of reach of a library that prints, and of the programs that the round starts.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    write_lock = threading.Lock()

    def send(line: bytes) -> None:
        with write_lock, suppress(BrokenPipeError):
            replies.write(line)
            replies.flush()

    def emit(event: Event) -> None:
        send(event.model_dump_json().encode() + b"\n")

    def send_heartbeats() -> None:
        while True:
            time.sleep(HEARTBEAT_SECONDS)
            send(HEARTBEAT)

    threading.Thread(target=send_heartbeats, daemon=True).start()
    asyncio.run(_run_job(Job.model_validate_json(requests.readline()), emit, requests))


async def _run_job(job: Job, emit: Emit, requests: BinaryIO) -> None:
    loop = asyncio.get_running_loop()
    round_ = asyncio.ensure_future(import_module(f"qaloop.rounds.{job.kind}").run(job, emit))
    emit(Progress(doing="starting"))

    def cancel() -> None:
        if loop.remove_reader(requests):  # Only once, or its tidying up would be cancelled too.
            round_.cancel()

    loop.add_reader(requests, cancel)  # The input ends when the supervisor dies.
    loop.add_signal_handler(signal.SIGTERM, cancel)
    try:
        emit(await round_)
    except asyncio.CancelledError:
        emit(RoundEnded(outcome="cut", summary="It was told to end."))
    except (QaloopError, OSError) as error:
        cause = next((cause for kind, cause in CAUSES.items() if isinstance(error, kind)), None)
        emit(RoundEnded(outcome="failed", summary=str(error), cause=cause))
