"""The supervisor's own watchdog: a small process that clears away if the supervisor dies, and keeps the
deadline if it hangs. It sleeps until then, and imports the rest of qaloop only when it has to act."""

import os
import select
import signal
import sys
import time
from pathlib import Path

PATIENCE_SECONDS = 2.0
"""Past the deadline, in time awake: after a sleep, the supervisor gets its chance first."""
LOOK_SECONDS = 0.5


def guard(root: Path, deadline: float) -> None:
    supervisor, latest, overdue = os.getppid(), time.monotonic() + deadline - time.time(), 0.0
    while overdue < PATIENCE_SECONDS:
        if select.select([sys.stdin], [], [], LOOK_SECONDS)[0]:  # Its input ends when the supervisor does.
            break
        if time.time() >= deadline or time.monotonic() >= latest:
            overdue += LOOK_SECONDS
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # From `qaloop stop`, which wants the same.

    from qaloop.core.project import stored_project
    from qaloop.scheduler.control import sweep_up

    sweep_up(stored_project(root), supervisor)


if __name__ == "__main__":
    guard(Path(sys.argv[1]), float(sys.argv[2]))
