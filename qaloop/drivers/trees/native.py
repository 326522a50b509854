"""A driver for an app that is a process with a window."""

from abc import abstractmethod
from collections.abc import Mapping

from qaloop.core.errors import AppError
from qaloop.drivers.bubble.bubble import Bubble
from qaloop.drivers.capabilities import Capability
from qaloop.drivers.trees.driver import TreeDriver
from qaloop.drivers.trees.surface import Surface
from qaloop.sandbox.app_control import AppControl


class NativeSurface(Surface):
    bubble: Bubble

    @abstractmethod
    def expect_app(self, app_control: AppControl) -> Mapping[str, str]:
        """The app is about to start, with these variables too."""

    @abstractmethod
    async def connect(self) -> None:
        """Leaves a line that works as it is. Raises `AppError` while the app does not answer."""


class NativeDriver(TreeDriver):
    def __init__(self, surface: NativeSurface) -> None:
        super().__init__(surface)
        self._native = surface
        self._app_control: AppControl | None = None

    @property
    def capabilities(self) -> frozenset[Capability]:
        return super().capabilities | ({"process"} if self._app_control else frozenset())

    def check_system(self) -> str:
        return self._native.bubble.check()

    async def before_launch(self, app_control: AppControl) -> Mapping[str, str]:
        self._app_control = app_control
        await self._native.close()
        return {
            **await self._native.bubble.prepare(app_control, self.condition),
            **self._native.expect_app(app_control),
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
