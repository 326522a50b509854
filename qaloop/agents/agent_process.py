"""Starting an agent's program, and ending it with all its children when the round ends."""

import asyncio
import shutil
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from qaloop.core.errors import ModelError, UsageError
from qaloop.process.owners import OWNER, end_processes, new_owner
from qaloop.process.programs import PipedProcess, start_piped


def find_program(name: str, advice: str) -> str:
    """The program's absolute path, since it will run in another folder."""
    if not (found := shutil.which(Path(name).expanduser())):
        raise UsageError(f'The program "{name}" was not found. {advice}')
    return str(Path(found).absolute())


@asynccontextmanager
async def agent_process(
    command: Sequence[str], folder: Path, environment: Mapping[str, str]
) -> AsyncIterator[PipedProcess]:
    """Runs the program for the length of the block. Its standard error is merged into its output."""
    owner = new_owner()
    # The tools are on loopback, which a proxy cannot reach.
    direct = ",".join(filter(None, [environment.get("no_proxy") or environment.get("NO_PROXY"), "127.0.0.1"]))
    added = {OWNER: owner, "NO_PROXY": direct, "no_proxy": direct, "PWD": str(folder)}
    try:
        process = await start_piped(command, folder=folder, environment={**environment, **added})
    except OSError as error:
        raise ModelError(f"{command[0]} could not be started: {error.strerror}.") from error
    try:
        yield process
    finally:
        await asyncio.to_thread(end_processes, owner, grace=0.5)
        await process.close()
