"""Carries out one job from standard input, and writes its events to standard output, a line each."""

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
from qaloop.rounds.job import BEAT, Job

BEAT_SECONDS = 0.5
CAUSES: dict[type[QaloopError], Cause] = {
    AppError: "app",
    BrowserError: "browser",
    ModelError: "model",
    UsageError: "config",
}


def work() -> None:
    # Out of reach of a library that prints, and of the programs that the round starts.
    orders, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    one_at_a_time = threading.Lock()

    def send(line: bytes) -> None:
        with one_at_a_time, suppress(BrokenPipeError):
            answers.write(line)
            answers.flush()

    def emit(event: Event) -> None:
        send(event.model_dump_json().encode() + b"\n")

    def beat() -> None:
        while True:
            time.sleep(BEAT_SECONDS)
            send(BEAT)

    threading.Thread(target=beat, daemon=True).start()
    asyncio.run(_carry_out(Job.model_validate_json(orders.readline()), emit, orders))


async def _carry_out(job: Job, emit: Emit, orders: BinaryIO) -> None:
    loop = asyncio.get_running_loop()
    round_ = asyncio.ensure_future(import_module(f"qaloop.rounds.{job.kind}").run(job, emit))
    emit(Progress(doing="starting"))

    def leave() -> None:
        if loop.remove_reader(orders):  # Only once, or its tidying up would be cancelled too.
            round_.cancel()

    loop.add_reader(orders, leave)  # The input ends when the supervisor dies.
    loop.add_signal_handler(signal.SIGTERM, leave)
    try:
        emit(await round_)
    except asyncio.CancelledError:
        emit(RoundEnded(outcome="cut", summary="It was told to end."))
    except (QaloopError, OSError) as error:
        cause = next((cause for kind, cause in CAUSES.items() if isinstance(error, kind)), None)
        emit(RoundEnded(outcome="failed", summary=str(error), cause=cause))
