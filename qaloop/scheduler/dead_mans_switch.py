"""A small process that cleans up if the supervisor dies, and enforces the deadline if it hangs.

It imports the rest of qaloop only when it has to act.
"""

import os
import select
import signal
import sys
import time
from pathlib import Path

GRACE_SECONDS = 2.0
"""Time awake past the deadline before it acts, so that after a sleep the supervisor goes first."""
CHECK_SECONDS = 0.5


def watch(root: Path, deadline: float) -> None:
    supervisor, latest, overdue = os.getppid(), time.monotonic() + deadline - time.time(), 0.0
    while overdue < GRACE_SECONDS:
        if select.select([sys.stdin], [], [], CHECK_SECONDS)[0]:  # Its input ends when the supervisor does.
            break
        if time.time() >= deadline or time.monotonic() >= latest:
            overdue += CHECK_SECONDS
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # From `qaloop stop`, which wants the same.

    from qaloop.core.project import stored_project
    from qaloop.scheduler.control import clean_up_lost_night

    clean_up_lost_night(stored_project(root), supervisor)


if __name__ == "__main__":
    watch(Path(sys.argv[1]), float(sys.argv[2]))
