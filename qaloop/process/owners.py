"""Finding, signalling and waiting for the processes that qaloop started, and no others.

A process is qaloop's if it carries an owner's mark in its environment. One that cleared the mark, or wrote
its title over it, is found through its parent, its session, or the folder that it works in.
"""

import os
import secrets
import select
import signal
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from qaloop.core.polling import Poll

OWNER = "QALOOP_OWNER"
"""The variable that marks each process that qaloop starts, so that it is found after it leaves its parent."""
GRACE_SECONDS = 2.0
PASSES = 10
"""A process may fork between a look and a signal, so look again."""
ADOPTERS = ("systemd", "launchd")
"""Besides process 1, these become the parents of orphans."""
Owners = str | Sequence[str]


def new_owner(parent: str | None = None) -> str:
    """Owners nest: ending one also ends every owner that was made under it."""
    return f"{parent or os.environ.get(OWNER, '')}/{secrets.token_hex(6)}"


def mark_of(process: psutil.Process) -> str:
    """Empty for a process that has none."""
    try:
        return process.environ().get(OWNER, "")
    except (psutil.Error, OSError):
        return ""


def owned_by(owner: Owners, folders: Sequence[Path] = ()) -> list[psutil.Process]:
    """`folders` are the owner's alone: an orphan that works or writes there is the owner's too."""
    everyone = _everyone()
    wanted = [f"{each.rstrip('/')}/" for each in ([owner] if isinstance(owner, str) else owner)]
    marks = ((process, f"{mark_of(process)}/") for process in everyone)
    marked = [process for process, mark in marks if any(each in mark for each in wanted)]
    orphans = [process for process in everyone if folders and _is_orphan_in(folders, process)]
    return _with_relatives([*marked, *orphans], everyone)


def end_processes(owner: Owners, grace: float = GRACE_SECONDS, folders: Sequence[Path] = ()) -> None:
    """Asks first, then kills."""
    if not (asked := owned_by(owner, folders)):
        return
    send_signals(asked, signal.SIGTERM, signal.SIGCONT)
    wait_for_exit(asked, grace)
    # Freeze all before killing any: a new child of a killed parent has no relative to be found by.
    frozen: set[psutil.Process] = set()
    for _ in range(PASSES):
        survivors = [*filter(is_alive, {*asked, *frozen})]
        found = {*owned_by(owner, folders), *(_with_relatives(survivors, _everyone()) if survivors else ())}
        if found <= frozen:
            break
        send_signals(found - frozen, signal.SIGSTOP)
        frozen |= found
    send_signals(frozen, signal.SIGKILL)
    wait_for_exit(frozen, GRACE_SECONDS)


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def _everyone() -> list[psutil.Process]:
    """Not `process_iter`, whose cache would mistake a new process for an old one with the same id."""
    found = []
    for pid in psutil.pids():
        with suppress(psutil.Error):
            if pid != os.getpid():
                found.append(psutil.Process(pid))
    return found


def _with_relatives(known: list[psutil.Process], everyone: list[psutil.Process]) -> list[psutil.Process]:
    """Adds descendants, and the members of sessions that one of them began."""
    if not known:
        return []
    children, members, parent_of = defaultdict(list), defaultdict(list), {}
    for process in everyone:
        with suppress(psutil.Error, OSError):
            parent_of[process.pid] = process.ppid()
            children[parent_of[process.pid]].append(process)
            members[os.getsid(process.pid)].append(process)
    found: dict[int, psutil.Process] = {}
    waiting = list(known)
    while waiting:
        if (process := waiting.pop()).pid not in found:
            found[process.pid] = process
            waiting += children[process.pid]
            if process.pid != os.getsid(0):
                waiting += members[process.pid]
    # Parents first: a shell whose child is ended before it would go on to its next command.
    return sorted(filter(is_alive, found.values()), key=lambda each: _depth(each.pid, parent_of))


def _depth(pid: int, parent_of: dict[int, int]) -> int:
    ancestry = {pid}
    while (pid := parent_of.get(pid, pid)) not in ancestry:
        ancestry.add(pid)
    return len(ancestry)


def _is_orphan_in(folders: Sequence[Path], process: psutil.Process) -> bool:
    """A user's shell or editor in that folder has a terminal or a parent of its own, and only reads logs."""
    try:
        parent = process.parent()
        if not parent or (parent.pid != 1 and parent.name() not in ADOPTERS) or process.terminal():
            return False
        places = (process.cwd(), *(file.path for file in process.open_files() if file.fd in (1, 2)))
        return any(Path(place).is_relative_to(folder) for place in places for folder in folders)
    except (psutil.Error, OSError):
        return False


def send_signals(processes: Iterable[psutil.Process], *numbers: signal.Signals) -> None:
    """Skips a process that is gone, even if another has its id by now."""
    for process in processes:
        for number in numbers:
            with suppress(psutil.Error):
                process.send_signal(number)


def wait_for_exit(processes: Iterable[psutil.Process], seconds: float) -> None:
    """Waits at most that long for all of them. Unlike psutil, it leaves exit codes to their parents."""
    end = time.monotonic() + seconds
    for process in processes:
        left = max(0.0, end - time.monotonic())
        if not _wait_on_pidfd(process, left):
            poll = Poll(left, every=0.01)
            while is_alive(process) and poll.again_blocking():
                pass


def _wait_on_pidfd(process: psutil.Process, seconds: float) -> bool:
    """False where the system has no such descriptor for it."""
    try:
        pidfd = os.pidfd_open(process.pid)
    except (AttributeError, OSError):
        return False
    try:
        if is_alive(process):  # Or the id may be another's by now.
            exits = select.poll()
            exits.register(pidfd, select.POLLIN)
            exits.poll(seconds * 1000)
    finally:
        os.close(pidfd)
    return True
