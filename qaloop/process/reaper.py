"""A parent process that adopts a round's orphans on Linux, so that all it starts stays a descendant.

It imports almost nothing and forks before the round does, so it costs almost nothing.
"""

import ctypes
import os
import signal
import sys
from contextlib import suppress
from typing import NoReturn

PR_SET_CHILD_SUBREAPER = 36


def fork_under_reaper(adopts: bool) -> None:
    """Returns in the child. The parent stays until it has no children, passing SIGTERM on to the round."""
    if adopts and sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    if worker := os.fork():
        _reap(worker)


def _reap(worker: int) -> NoReturn:
    signal.signal(signal.SIGTERM, lambda number, frame: os.kill(worker, number))
    os.close(sys.stdin.fileno())
    with suppress(ChildProcessError):
        while True:
            pid, status = os.wait()
            if pid == worker:
                signal.signal(signal.SIGTERM, signal.SIG_IGN)
                with suppress(OSError):
                    if os.WIFSIGNALED(status):
                        os.write(2, f"\nIt was killed by signal {os.WTERMSIG(status)}.\n".encode())
                os.close(sys.stdout.fileno())  # The watchdog learns of the end from this.
    os._exit(0)
