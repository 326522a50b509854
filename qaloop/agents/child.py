"""An agent's own process, which never outlives its round."""

import asyncio
import shutil
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from qaloop.core.errors import ModelError, UsageError
from qaloop.sandbox.environment import OWNER
from qaloop.sandbox.processes import end_processes, new_owner

LONGEST_LINE = 2**26
"""Bytes. Claude Code prints a screenshot twice in one line."""


def find_program(name: str, advice: str) -> str:
    """Its full path, since it will run in another folder."""
    if not (found := shutil.which(Path(name).expanduser())):
        raise UsageError(f'The program "{name}" was not found. {advice}')
    return str(Path(found).absolute())


@asynccontextmanager
async def child(
    command: Sequence[str], folder: Path, environment: Mapping[str, str]
) -> AsyncIterator[asyncio.subprocess.Process]:
    """Its standard error comes with its standard output."""
    owner = new_owner()
    # The tools are on loopback, which a proxy cannot reach.
    direct = ",".join(filter(None, [environment.get("no_proxy") or environment.get("NO_PROXY"), "127.0.0.1"]))
    try:
        process = await asyncio.create_subprocess_exec(
            *command,
            cwd=folder,
            env={**environment, OWNER: owner, "NO_PROXY": direct, "no_proxy": direct, "PWD": str(folder)},
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
            limit=LONGEST_LINE,
        )
    except OSError as error:
        raise ModelError(f"{command[0]} could not be started: {error.strerror}.") from error
    try:
        yield process
    finally:
        await asyncio.to_thread(end_processes, owner, grace=0.5)
        await process.communicate()
