"""What a night has on the machine, and clearing it away. All of it is found from the project's path alone,
so that it can be done after any crash, and so that a copy of the project finds nothing of the original's."""

import os
import re
import shutil
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import psutil

from qaloop.core.project import Project
from qaloop.core.record import Record
from qaloop.core.text import one_line
from qaloop.sandbox.environment import OWNER
from qaloop.sandbox.processes import end_processes, mark_of, owned_by

GRACE_SECONDS = 1.0
FOLDER_NOTE = "night.folder"


class Started(Record):
    """A process of the night's."""

    pid: int
    round: int | None
    command: str


def night_owner(project: Project) -> str:
    return f"/night-{_key(project)}"


def round_owner(project: Project, number: int) -> str:
    return f"{night_owner(project)}/round-{number}"


def guard_owner(project: Project) -> str:
    return f"/guard-{_key(project)}"


def mark(owner: str) -> str:
    """The value of the owner's mark. A night may itself run in another's sandbox."""
    return os.environ.get(OWNER, "") + owner


def note_night_folder(project: Project, folder: Path) -> None:
    (project.state_folder / FOLDER_NOTE).write_bytes(f"{_key(project)} ".encode() + bytes(folder))


def night_folder(project: Project) -> Path | None:
    with suppress(OSError):
        key, _, path = os.fsdecode((project.state_folder / FOLDER_NOTE).read_bytes()).partition(" ")
        if key == _key(project) and Path(path).name.startswith("qaloop-"):
            return Path(path)
    return None


def running_processes(project: Project) -> list[Started]:
    owner = night_owner(project)
    everything = owned_by(owner, night_folder(project))
    numbers = {int(n) for each in everything for n in re.findall(rf"{owner}/round-(\d+)", mark_of(each))}
    round_of = {each.pid: number for number in numbers for each in owned_by(round_owner(project, number))}
    found = []
    for process in everything:
        with suppress(psutil.Error):
            command = one_line(" ".join(process.cmdline()) or process.name())
            found.append(Started(pid=process.pid, round=round_of.get(process.pid), command=command))
    return sorted(found, key=lambda each: (each.round or 0, each.pid))


def clear_round(owner: str, folder: Path) -> None:
    """Its builds stay for the next round."""
    end_processes(owner, GRACE_SECONDS, folder)
    remove_folder(folder / "tmp")


def end_night_processes(project: Project) -> None:
    end_processes(night_owner(project), GRACE_SECONDS, night_folder(project))


def remove_night_folder(project: Project) -> None:
    if folder := night_folder(project):
        remove_folder(folder)
    (project.state_folder / FOLDER_NOTE).unlink(missing_ok=True)


def remove_folder(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    for inside, folders, _ in os.walk(folder):  # Some tools, such as Go, leave theirs read-only.
        for path in (Path(inside), *(Path(inside, name) for name in folders)):
            with suppress(OSError):
                if not path.is_symlink():
                    path.chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)


def _key(project: Project) -> str:
    return sha256(bytes(project.root)).hexdigest()[:16]
