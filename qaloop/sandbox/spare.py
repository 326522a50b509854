"""The app's next start, made while the present one is in use.

It runs in a copy of the sandbox's whole folder, which its containment shows at the sandbox's own path, and on
the same port of a network of its own. So the app cannot tell the two apart, and neither can reach the other.
To take it into use, the two folders swap names.
"""

import os
import shutil
import socket
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace

import psutil

from qaloop.core.errors import CannotRun
from qaloop.sandbox.app_data import AppData
from qaloop.sandbox.commands import Commands, Launched
from qaloop.sandbox.files import copy_exactly, remove, stamps_under
from qaloop.sandbox.servers import Servers

WORTH_SECONDS = 3
"""The copy is made once restarts have cost this much, so that a short run does without it."""
LEAST_RESTARTS = 3
MOST_FILES = 100_000
MOST_BYTES = 2**30
LEAST_FREE_MEMORY = 2 * 2**30


@dataclass(frozen=True)
class _Started:
    launched: Launched
    probes: socket.socket | None


class Spare:
    def __init__(self, commands: Commands, servers: Servers, data: AppData) -> None:
        self._commands, self._servers, self._data = commands, servers, data
        self._context = commands.context
        self._own = own = self._context.layout
        self._other = replace(own, folder=own.folder.with_name(f"{own.folder.name}.next"))
        self._other_data = AppData(self._other, self._context.cache, is_spare=True)
        self._restarts: list[float] = []
        self._has_copy = self._is_given_up = self._has_probes = self._is_from_checkpoint = False
        self._next: Future[_Started] | None = None

    def note_restart(self, seconds: float) -> None:
        self._restarts.append(seconds)

    def copy_if_worth_it(self) -> None:
        """While the app is stopped, with its data restored."""
        is_worth = len(self._restarts) >= LEAST_RESTARTS and sum(self._restarts) >= WORTH_SECONDS
        if self._has_copy or self._is_given_up or not is_worth:
            return
        with suppress(CannotRun, OSError):
            if self._is_possible() and self._has_room():
                copy_exactly(self._own.folder, self._other.folder)
                self._other_data.note_copy_of(self._data)
                self._has_copy, self._has_probes = True, self._commands.probes.is_on
        self._is_given_up = not self._has_copy

    def begin(self, from_checkpoint: bool, earlier: Launched | None = None) -> None:
        """Starts it in the background. `earlier` is the app that ran in that folder, and is ended first."""
        if self._has_copy and not self._next:
            self._is_from_checkpoint, thread = from_checkpoint, ThreadPoolExecutor(1)
            self._next = thread.submit(self._start, from_checkpoint, earlier)
            thread.shutdown(wait=False)

    async def take_over(self, from_checkpoint: bool) -> bool:
        """Whether there was one that fits. If so, it is now the app, and the next is on its way."""
        if self._has_copy and (self._has_probes != self._commands.probes.is_on or not self._is_possible()):
            self.close()
        if self._is_from_checkpoint != from_checkpoint:
            self.discard()
        if not (started := self._take()):
            return False
        earlier = self._servers.swap_app(started.launched)
        passing = self._own.folder.with_name(f"{self._own.folder.name}.last")
        self._own.folder.rename(passing)
        self._other.folder.rename(self._own.folder)
        passing.rename(self._other.folder)
        self._data.swap_with(self._other_data)
        self._commands.serve_inside()
        self.begin(from_checkpoint, earlier)
        if started.probes:
            await self._commands.probes.listen(started.probes)
        try:
            await self._servers.wait_for_app()
        except CannotRun:  # An ordinary start will tell whether the app is at fault.
            self.close()
            self._is_given_up = True
            return False
        return True

    def discard(self) -> None:
        if started := self._take():
            started.launched.end()
            if started.probes:
                started.probes.close()

    def close(self) -> None:
        """For when the sandbox's files may change, which the copy would not follow."""
        self.discard()
        if self._has_copy:
            remove(self._other.folder)
        self._has_copy, self._restarts = False, []

    def _take(self) -> _Started | None:
        coming, self._next = self._next, None
        try:
            return coming.result() if coming else None
        except (CannotRun, OSError):
            self._is_given_up = True
            self.close()
            return None

    def _start(self, from_checkpoint: bool, earlier: Launched | None) -> _Started:
        if earlier:
            earlier.end()
        self._other_data.restore_like(self._data, from_checkpoint)
        self._other_data.start_tracking()
        probes = self._commands.probes.listener_in(self._own.folder, self._other.folder)
        return _Started(self._commands.start_spare(self._other), probes)

    def _is_possible(self) -> bool:
        """Only where the two can share nothing: no network, no other server, no data elsewhere."""
        context, app = self._context, self._context.app
        shares = app.services or app.reset or app.disposable or self._servers.native_driver
        is_wanted = context.project.config.sandbox.spare and context.url and not shares
        return bool(is_wanted) and self._commands.can_hold_a_spare

    def _has_room(self) -> bool:
        sizes = [size for size, *_ in stamps_under(self._own.folder).values()]
        is_small = len(sizes) <= MOST_FILES and sum(sizes) <= MOST_BYTES
        is_roomy = (os.cpu_count() or 1) > 1 and psutil.virtual_memory().available >= LEAST_FREE_MEMORY
        return is_small and is_roomy and shutil.disk_usage(self._own.folder).free > 4 * sum(sizes)
