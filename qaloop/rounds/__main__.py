"""A round's process: one job on standard input, its events on standard output, a line each."""

import asyncio
import signal
import sys
from importlib import import_module

from qaloop.core.errors import ModelError, QaloopError, UsageError
from qaloop.core.events import Event, RoundEnded
from qaloop.rounds.job import Job


def emit(event: Event) -> None:
    sys.stdout.buffer.write(event.model_dump_json().encode() + b"\n")
    sys.stdout.buffer.flush()


async def carry_out(job: Job) -> RoundEnded:
    work = asyncio.ensure_future(import_module(f"qaloop.rounds.{job.kind}").run(job, emit))
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, work.cancel)
    try:
        ended: RoundEnded = await work
    except asyncio.CancelledError:
        return RoundEnded(outcome="cut", summary="Its time ran out.")
    except QaloopError as error:
        is_final = isinstance(error, UsageError | ModelError)
        return RoundEnded(outcome="failed", summary=str(error), is_final=is_final)
    return ended


if __name__ == "__main__":
    emit(asyncio.run(carry_out(Job.model_validate_json(sys.stdin.buffer.readline()))))
