"""Ending the processes that qaloop started, and no others."""

import os
import secrets
import time
from contextlib import suppress

import psutil

from qaloop.sandbox.environment import OWNER

GRACE_SECONDS = 2.0
POLL_SECONDS = 0.01
KILL_PASSES = 5
"""A process may fork between a look and a kill, so look again."""


def new_owner(parent: str | None = None) -> str:
    """Owners nest: ending one also ends every owner that was made under it."""
    return f"{parent or os.environ.get(OWNER, '')}/{secrets.token_hex(6)}"


def owned_by(owner: str) -> list[psutil.Process]:
    """Those that carry the owner's mark, and their children, which may have cleared it."""
    found: dict[int, psutil.Process] = {}
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.pid not in found and process.environ().get(OWNER, "").startswith(owner):
                found |= {each.pid: each for each in (process, *process.children(recursive=True))}
    return [process for process in found.values() if process.pid != os.getpid() and _is_alive(process)]


def end_processes(owner: str, grace: float = GRACE_SECONDS) -> None:
    """Asks first, then kills."""
    asked = owned_by(owner)
    if not asked:
        return
    for process in asked:
        with suppress(psutil.Error):
            process.terminate()
    _wait(asked, grace)
    for _ in range(KILL_PASSES):
        if not (left := [*filter(_is_alive, asked), *owned_by(owner)]):
            return
        for process in left:
            with suppress(psutil.Error):
                process.kill()
        _wait(left, 1)


def _wait(processes: list[psutil.Process], seconds: float) -> None:
    """Unlike psutil's own, this leaves the exit status to whoever started the process."""
    end = time.monotonic() + seconds
    while any(map(_is_alive, processes)) and time.monotonic() < end:
        time.sleep(POLL_SECONDS)


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
