"""File operations: stamps that show a change without a read, exact copies, removal, and records as JSON."""

import json
import os
import secrets
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from qaloop.core.errors import CannotRun
from qaloop.core.record import Record
from qaloop.core.text import printable
from qaloop.process.programs import run_program

FileStamp = tuple[int, int, int]
"""Size, and the times of the last write and the last change of any kind."""

R = TypeVar("R", bound=Record)


def stamp_of(stat: os.stat_result) -> FileStamp:
    return stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


def stamps_under(
    top: Path,
    skips: Callable[[os.DirEntry[str]], bool] = lambda folder: False,
    wants: Callable[[str], bool] = lambda path: True,
    within: Sequence[str] = (),
) -> dict[str, FileStamp]:
    """The stamp of each file and link, by its path from `top`. Files may come and go meanwhile."""
    stamps = {}
    folders = [f"{folder}/" for folder in within] or [""]
    for folder in folders:
        with suppress(OSError), os.scandir(f"{top}/{folder}") as entries:
            for entry in entries:
                with suppress(OSError):
                    if entry.is_dir(follow_symlinks=False):
                        folders += [] if skips(entry) else [f"{folder}{entry.name}/"]
                    elif wants(folder + entry.name) and (entry.is_symlink() or entry.is_file()):
                        stamps[folder + entry.name] = stamp_of(entry.stat(follow_symlinks=False))
    return stamps


def copy_exactly(origin: Path, destination: Path) -> None:
    """Copies a file or folder with owners and modes, which a database server checks and shutil drops."""
    remove(destination)
    destination.parent.mkdir(parents=True, exist_ok=True)
    done = run_program(["cp", "-pRH", str(origin), str(destination)])
    if done.exit_code:
        raise CannotRun(f"Cannot copy {origin}: {printable(done.stderr).strip()[-300:]}")


def remove(path: Path) -> None:
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    shutil.rmtree(path, ignore_errors=True)
    if path.exists():  # Go and Nix make their folders read-only.
        run_program(["chmod", "-R", "u+rwX", str(path)])
        shutil.rmtree(path, ignore_errors=True)


def save_record(file: Path, record: Record) -> None:
    """Writes it atomically. Unlike pydantic, `json` takes file names that are not UTF-8."""
    draft = file.with_name(f".{secrets.token_hex(4)}")
    draft.write_text(json.dumps(record.model_dump(), default=_plain))
    draft.replace(file)


def load_record(file: Path, kind: type[R]) -> R | None:
    """None if the file is missing or does not parse."""
    try:
        return kind.model_validate(json.loads(file.read_bytes()))
    except (FileNotFoundError, ValueError):  # What another version left can be made again.
        return None


def _plain(value: object) -> object:
    return sorted(value) if isinstance(value, frozenset) else str(value)
