"""Only one night runs on a project at a time."""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from qaloop.core.errors import CannotRun
from qaloop.core.project import Project


@contextmanager
def only_night(project: Project) -> Iterator[None]:
    lock = FileLock(project.make_state_folder() / "night.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout as error:
        raise CannotRun(f"A night is already running in {project.root}. See `qaloop status`.") from error
    try:
        yield
    finally:
        lock.release()
