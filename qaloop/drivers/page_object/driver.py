"""The `page-object` driver."""

from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager

from qaloop.core import steps
from qaloop.drivers.page_object.surface import PageSurface
from qaloop.drivers.page_object.window import Window
from qaloop.drivers.protocol import DriverSettings, Identity
from qaloop.drivers.trees.driver import TreeDriver


class PageObjectDriver(TreeDriver):
    def __init__(self, settings: DriverSettings) -> None:
        self._window = Window(settings)
        surface = PageSurface(self._window, settings.app.page_object if settings.app else None)
        super().__init__(surface, self._window.signals)

    async def perform(self, action: steps.Action, pinned: Sequence[Identity] = ()) -> None:
        self._window.writes_allowed = self.writes_allowed
        self._window.read_only_origins = self.read_only_origins
        await super().perform(action, pinned)

    def filming(self, on_frame: Callable[[bytes], None]) -> AbstractAsyncContextManager[None]:
        return self._window.filming(on_frame)
