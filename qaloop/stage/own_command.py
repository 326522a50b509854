"""A flow's command for an attached app. What it checks is the user's own, which no sandbox could see."""

import asyncio
import os
import signal
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryFile

from qaloop.core.text import printable
from qaloop.sandbox.environment import without_keys
from qaloop.sandbox.shell import Result


async def run_in_project(command: str, folder: Path, limit: timedelta) -> Result:
    with TemporaryFile() as output:
        process = await asyncio.create_subprocess_shell(
            command,
            cwd=folder,
            env=without_keys(),
            stdin=asyncio.subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            exit_code = await asyncio.wait_for(process.wait(), limit.total_seconds())
        except TimeoutError:
            exit_code = None
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            await process.wait()
        output.seek(0)
        return Result(exit_code, printable(output.read().decode(errors="replace")).strip())
