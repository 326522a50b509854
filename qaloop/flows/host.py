"""What a flow runs on."""

from collections.abc import Sequence
from typing import Protocol

from qaloop.core.project import Project
from qaloop.core.steps import Action
from qaloop.drivers.protocol import Driver, Identity
from qaloop.sandbox.shell import Result
from qaloop.walkers.protocol import Screen


class Host(Protocol):
    driver: Driver
    project: Project

    def screen(self) -> Screen: ...

    async def perform(self, action: Action, pinned: Sequence[Identity] = ()) -> None:
        """Does `relaunch` itself, and leaves the rest to the driver."""

    async def run_command(self, command: str) -> Result: ...
