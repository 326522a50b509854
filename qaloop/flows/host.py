"""What a flow needs of the running app."""

from typing import Protocol

from qaloop.core.steps import Action
from qaloop.drivers.protocol import Driver


class Host(Protocol):
    driver: Driver

    async def perform(self, action: Action) -> None: ...
