"""Keeping the machine from going to sleep for want of a user."""

from collections.abc import Iterator
from contextlib import contextmanager

import psutil
from wakepy import keep

MAY_SLEEP = (
    "qaloop could not keep this machine awake. If it sleeps, so does the night, and the report says when."
)


@contextmanager
def kept_awake(is_wanted: bool) -> Iterator[str | None]:
    """Gives a warning where it cannot be done and matters: a machine with no battery seldom sleeps."""
    if not is_wanted:
        yield None
        return
    with keep.running(on_fail="pass") as mode:
        yield MAY_SLEEP if not mode.active and psutil.sensors_battery() else None
