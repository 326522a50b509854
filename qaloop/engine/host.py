"""What a flow runs on."""

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from typing import Protocol

from qaloop.core.project import Project
from qaloop.core.steps import Action, CallTool
from qaloop.drivers.protocol import Driver, Identity
from qaloop.process.programs import CommandResult
from qaloop.sandbox.policy.policy import Policy
from qaloop.walkers.contracts.outcomes import Outcome
from qaloop.walkers.protocol import Screen


class Host(Protocol):
    driver: Driver
    project: Project

    @property
    def policy(self) -> Policy: ...

    def screen(self) -> Screen: ...

    async def perform(self, action: Action, pinned: Sequence[Identity] = ()) -> None:
        """Does `relaunch` itself, and leaves the rest to the driver."""

    async def run_command(self, command: str) -> CommandResult: ...

    async def call(self, call: CallTool) -> Outcome: ...

    def reviving(self) -> AbstractAsyncContextManager[None]:
        """A native app that has ended by the end of the block is started again, with a signal of how."""
        ...
