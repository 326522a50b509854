"""Clearing up after a round, a runner or a whole night that died."""

import fcntl
import hashlib
import os
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from qaloop.core.errors import CannotRun
from qaloop.core.record import Record
from qaloop.process.command_runner import (
    LOCK_FILE,
    CommandRunner,
    CommandSpec,
    RunningCommand,
    wait_for_runners,
)
from qaloop.process.owners import end_processes
from qaloop.sandbox.files import load_record, remove, save_record


class _OwedStop(Record):
    wrapper: list[str]
    launch: CommandSpec


def owner_of(kept: Path) -> str:
    """Not nested under the round's: a service must live until its `stop` command has run."""
    return f"/sandbox-{hashlib.sha256(os.fsencode(kept)).hexdigest()[:12]}"


def owe_stop(kept: Path, wrapper: list[str], launch: CommandSpec) -> None:
    """In case the runner is killed too."""
    save_record(kept / f"{launch.log.stem}.stop", _OwedStop(wrapper=wrapper, launch=launch))


def settle(kept: Path) -> None:
    """Returns once nothing of that sandbox runs, and each `stop` command that was owed has run."""
    if not (kept / LOCK_FILE).exists():
        return
    wait_for_runners(kept)
    for file in sorted(kept.glob("*.stop"), key=lambda file: file.stat().st_mtime_ns, reverse=True):
        if (owed := load_record(file, _OwedStop)) and owed.launch.owed and owed.launch.owed.exists():
            with suppress(CannotRun):
                runner = CommandRunner(owed.wrapper, kept)
                RunningCommand(runner, owed.launch.model_copy(update={"command": ":"})).end()
                runner.close()
        file.unlink()
    end_processes(owner_of(kept))


@contextmanager
def workspace_folder(project_root: Path) -> Iterator[Path]:
    """A new one, after those that earlier runs of this project abandoned have been cleared away."""
    prefix = f"qaloop-{zlib.crc32(os.fsencode(project_root)) % 0x1000000:06x}-"
    for earlier in Path(tempfile.gettempdir()).resolve().glob(f"{prefix}*"):
        with suppress(OSError), (earlier / "in-use").open() as lock:
            if not earlier.is_symlink() and earlier.stat().st_uid == os.geteuid():
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                clear_away(earlier)
    folder = Path(tempfile.mkdtemp(prefix=prefix)).resolve()
    if os.geteuid() == 0:
        folder.chmod(0o711)  # Root runs a database server as another user, who must reach its data.
    with (folder / "locking").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        (folder / "locking").rename(folder / "in-use")
        try:
            yield folder
        finally:
            clear_away(folder)


def has_siblings(folder: Path) -> bool:
    """Whether another run of the same project has a workspace open."""
    return len(list(folder.parent.glob(f"{folder.name.rpartition('-')[0]}-*"))) > 1


def sandboxes_in(folder: Path) -> list[Path]:
    """The `kept` folder of each sandbox that has run a command in a workspace, or in one of its lanes."""
    return [
        lock.parent for lock in (*folder.glob(f"kept/*/{LOCK_FILE}"), *folder.glob(f"*/kept/*/{LOCK_FILE}"))
    ]


def run_stop_commands(folder: Path) -> None:
    for kept in sandboxes_in(folder):
        settle(kept)


def clear_away(folder: Path) -> None:
    run_stop_commands(folder)
    remove(folder)
