"""The base of the drivers whose app is a process with a window."""

from abc import abstractmethod
from collections.abc import Mapping

from qaloop.core.errors import AppError
from qaloop.drivers.capabilities import Capability
from qaloop.drivers.trees.driver import TreeDriver
from qaloop.drivers.trees.surface import Surface
from qaloop.drivers.virtual_desktop.desktop import VirtualDesktop
from qaloop.sandbox.app_control import AppControl


class NativeSurface(Surface):
    desktop: VirtualDesktop

    @abstractmethod
    def launch_variables(self, app_control: AppControl) -> Mapping[str, str]:
        """Called before each start of the app. Returns variables to add to its environment."""

    @abstractmethod
    async def connect(self) -> None:
        """Connects, unless it is connected. Raises `AppError` while the app does not answer."""


class NativeDriver(TreeDriver):
    def __init__(self, surface: NativeSurface) -> None:
        super().__init__(surface)
        self._native = surface
        self._app_control: AppControl | None = None

    @property
    def capabilities(self) -> frozenset[Capability]:
        return super().capabilities | ({"process"} if self._app_control else frozenset())

    def check_system(self) -> str:
        return self._native.desktop.check()

    async def before_launch(self, app_control: AppControl) -> Mapping[str, str]:
        self._app_control = app_control
        await self._native.close()
        return {
            **await self._native.desktop.prepare(app_control, self.condition),
            **self._native.launch_variables(app_control),
        }

    async def is_app_ready(self) -> bool:
        try:
            await self._native.connect()
            return bool((await self._native.read()).children)
        except AppError:
            return False

    async def close(self) -> None:
        await super().close()
        self._native.desktop.end()
