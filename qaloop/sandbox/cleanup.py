"""Cleaning up sandboxes and workspaces, even after their round or their whole night has died."""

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


class _PendingStop(Record):
    wrapper: list[str]
    launch: CommandSpec


def owner_of(metadata: Path) -> str:
    """The owner of a sandbox's processes. Not under the round's, so services live until stopped."""
    return f"/sandbox-{hashlib.sha256(os.fsencode(metadata)).hexdigest()[:12]}"


def record_pending_stop(metadata: Path, wrapper: list[str], launch: CommandSpec) -> None:
    """Saves how to run a service's `stop` command, in case the command runner is killed too."""
    save_record(metadata / f"{launch.log.stem}.stop", _PendingStop(wrapper=wrapper, launch=launch))


def wait_until_stopped(metadata: Path) -> None:
    """Returns once nothing of that sandbox runs, and each pending `stop` command has run."""
    if not (metadata / LOCK_FILE).exists():
        return
    wait_for_runners(metadata)
    for file in sorted(metadata.glob("*.stop"), key=lambda file: file.stat().st_mtime_ns, reverse=True):
        if (
            (pending := load_record(file, _PendingStop))
            and pending.launch.owed
            and pending.launch.owed.exists()
        ):
            with suppress(CannotRun):
                runner = CommandRunner(pending.wrapper, metadata)
                RunningCommand(runner, pending.launch.model_copy(update={"command": ":"})).end()
                runner.close()
        file.unlink()
    end_processes(owner_of(metadata))


@contextmanager
def workspace_folder(project_root: Path) -> Iterator[Path]:
    """Makes a new temporary folder, after removing those that earlier runs of this project abandoned."""
    prefix = f"qaloop-{zlib.crc32(os.fsencode(project_root)) % 0x1000000:06x}-"
    for earlier in Path(tempfile.gettempdir()).resolve().glob(f"{prefix}*"):
        with suppress(OSError), (earlier / "in-use").open() as lock:
            if not earlier.is_symlink() and earlier.stat().st_uid == os.geteuid():
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                remove_workspace(earlier)
    folder = Path(tempfile.mkdtemp(prefix=prefix)).resolve()
    if os.geteuid() == 0:
        folder.chmod(0o711)  # Root runs a database server as another user, who must reach its data.
    with (folder / "locking").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        (folder / "locking").rename(folder / "in-use")
        try:
            yield folder
        finally:
            remove_workspace(folder)


def has_siblings(folder: Path) -> bool:
    """Whether another run of the same project has a workspace open."""
    return len(list(folder.parent.glob(f"{folder.name.rpartition('-')[0]}-*"))) > 1


def sandboxes_in(folder: Path) -> list[Path]:
    """The `metadata` folder of each sandbox that has run a command in a workspace, or in one of its lanes."""
    return [
        lock.parent for lock in (*folder.glob(f"kept/*/{LOCK_FILE}"), *folder.glob(f"*/kept/*/{LOCK_FILE}"))
    ]


def run_stop_commands(folder: Path) -> None:
    for metadata in sandboxes_in(folder):
        wait_until_stopped(metadata)


def remove_workspace(folder: Path) -> None:
    run_stop_commands(folder)
    remove(folder)
