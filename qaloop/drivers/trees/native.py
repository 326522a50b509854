"""A driver for an app that is a process with a window."""

from abc import abstractmethod
from collections.abc import Mapping

from qaloop.core.errors import AppError
from qaloop.drivers.bubble.bubble import Bubble
from qaloop.drivers.capabilities import Capability
from qaloop.drivers.trees.driver import TreeDriver
from qaloop.drivers.trees.surface import Surface
from qaloop.sandbox.premises import Premises


class NativeSurface(Surface):
    bubble: Bubble

    @abstractmethod
    def expect_app(self, premises: Premises) -> Mapping[str, str]:
        """The app is about to start, with these variables too."""

    @abstractmethod
    async def connect(self) -> None:
        """Leaves a line that works as it is. Raises `AppError` while the app does not answer."""


class NativeDriver(TreeDriver):
    def __init__(self, surface: NativeSurface) -> None:
        super().__init__(surface)
        self._native = surface
        self._premises: Premises | None = None

    @property
    def capabilities(self) -> frozenset[Capability]:
        return super().capabilities | ({"process"} if self._premises else frozenset())

    def check_system(self) -> str:
        return self._native.bubble.check()

    async def before_launch(self, premises: Premises) -> Mapping[str, str]:
        self._premises = premises
        await self._native.close()
        return {
            **await self._native.bubble.prepare(premises, self.condition),
            **self._native.expect_app(premises),
        }

    async def is_app_ready(self) -> bool:
        try:
            await self._native.connect()
            return bool((await self._native.read()).children)
        except AppError:
            return False

    async def close(self) -> None:
        await super().close()
        self._native.bubble.end()
