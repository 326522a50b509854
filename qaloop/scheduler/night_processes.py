"""Finding and ending a night's processes, and removing its folder.

All of it is found from the project's path alone. So it works after any crash, and a copy of the project finds
nothing of the original's.
"""

import os
import re
import signal
import time
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import psutil

from qaloop.core.project import Project
from qaloop.core.record import Record
from qaloop.core.text import one_line
from qaloop.process.command_runner import wait_for_runners
from qaloop.process.owners import OWNER, end_processes, mark_of, owned_by, send_signals
from qaloop.sandbox.cleanup import owner_of, run_stop_commands, sandboxes_in
from qaloop.sandbox.files import remove
from qaloop.sandbox.layout import Layout

GRACE_SECONDS = 1.0
STOPPING_SECONDS = 5.0
"""How long `stop` commands get while a night ends. One that needs longer is run again afterwards."""
FOLDER_RECORD = "night.folder"


class NightProcess(Record):
    """One row of `qaloop status`."""

    pid: int
    round: int | None
    command: str


def night_owner(project: Project) -> str:
    return f"/night-{_key(project)}"


def round_owner(project: Project, number: int) -> str:
    return f"{night_owner(project)}/round-{number}"


def switch_owner(project: Project) -> str:
    return f"/guard-{_key(project)}"


def mark(owner: str) -> str:
    """The value of `OWNER` for that owner. It keeps ours in front, since a night may run in a sandbox."""
    return os.environ.get(OWNER, "") + owner


def record_night_folder(project: Project, folder: Path) -> None:
    (project.state_folder / FOLDER_RECORD).write_bytes(f"{_key(project)} ".encode() + bytes(folder))


def night_folder(project: Project) -> Path | None:
    with suppress(OSError):
        key, _, path = os.fsdecode((project.state_folder / FOLDER_RECORD).read_bytes()).partition(" ")
        if key == _key(project) and Path(path).name.startswith("qaloop-"):
            return Path(path)
    return None


def running_processes(project: Project) -> list[NightProcess]:
    owner, folder = night_owner(project), night_folder(project)
    everything = owned_by([owner, *_sandbox_owners(folder)], _folders_of(folder))
    round_of: dict[psutil.Process, int] = {}
    for process in filter(_is_worker, everything):
        with suppress(psutil.Error):
            if number := re.search(rf"{owner}/round-(\d+)", mark_of(process)):
                lane = Path(process.environ()["TMPDIR"]).parent
                of_round = owned_by([number[0], *_sandbox_owners(lane)], _folders_of(lane))
                round_of |= dict.fromkeys(of_round, int(number[1]))
    found = []
    for process in everything:
        with suppress(psutil.Error):
            command = one_line(" ".join(process.cmdline()) or process.name())
            found.append(NightProcess(pid=process.pid, round=round_of.get(process), command=command))
    return sorted(found, key=lambda each: (each.round or 0, each.pid))


def clear_round(owner: str, lane: Path) -> None:
    """Ends a round's processes and empties its temporary folder. Its builds stay for the next round."""
    _end_in_order(owner, lane)
    remove(lane / "tmp")


def end_night_processes(project: Project) -> None:
    _end_in_order(night_owner(project), night_folder(project))


def run_pending_stops(folder: Path) -> None:
    """Runs the services' `stop` commands that were cut short, or never begun."""
    with suppress(OSError):  # On a full disk they stay pending.
        run_stop_commands(folder)


def remove_night_folder(project: Project) -> None:
    if folder := night_folder(project):
        run_pending_stops(folder)
        remove(folder)
    (project.state_folder / FOLDER_RECORD).unlink(missing_ok=True)


def _end_in_order(owner: str, folder: Path | None) -> None:
    """Kills the round, lets the command runners stop their services, then ends whatever is left."""
    send_signals(filter(_is_worker, owned_by(owner)), signal.SIGKILL)
    sandboxes, began = sandboxes_in(folder) if folder else [], time.monotonic()
    for metadata in sandboxes:
        patience = STOPPING_SECONDS if any(metadata.glob("*.stop")) else GRACE_SECONDS
        with suppress(OSError):
            wait_for_runners(metadata, began + patience - time.monotonic())
    end_processes([owner, *map(owner_of, sandboxes)], GRACE_SECONDS, _folders_of(folder))


def _is_worker(process: psutil.Process) -> bool:
    """A round's own process, and not the reaper that leads its session."""
    try:
        return "qaloop.rounds" in process.cmdline() and os.getsid(process.pid) != process.pid
    except (psutil.Error, OSError):
        return False


def _folders_of(folder: Path | None) -> list[Path]:
    """The folder and its sandboxes' folders, which lie beside a lane and not in it."""
    if not folder:
        return []
    lanes = ((metadata.parent.parent, metadata.name) for metadata in sandboxes_in(folder))
    return [folder, *(Layout.of(lane.parent, lane, name).folder for lane, name in lanes)]


def _sandbox_owners(folder: Path | None) -> list[str]:
    return [owner_of(metadata) for metadata in sandboxes_in(folder)] if folder else []


def _key(project: Project) -> str:
    return sha256(bytes(project.root)).hexdigest()[:16]
