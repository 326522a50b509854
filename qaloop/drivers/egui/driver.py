"""The `egui` driver."""

from collections.abc import Mapping, Sequence
from ctypes.util import find_library

from qaloop.core.conditions import DESKTOP, Condition
from qaloop.core.errors import AppError, UsageError
from qaloop.core.nodes import Bounds
from qaloop.drivers.bubble.bubble import IS_POSSIBLE, Bubble
from qaloop.drivers.egui.accesskit import window_of
from qaloop.drivers.egui.events import frames_of
from qaloop.drivers.egui.line import Line
from qaloop.drivers.extras import require_extra
from qaloop.drivers.protocol import DriverSettings
from qaloop.drivers.trees.inputs import Input, InputSurface
from qaloop.drivers.trees.native import NativeDriver, NativeSurface
from qaloop.drivers.trees.widgets import Widget
from qaloop.sandbox.app_control import AppControl

LIBRARIES = {
    "vulkan": "libvulkan1",
    "vulkan_lvp": "mesa-vulkan-drivers",
    "xkbcommon-x11": "libxkbcommon-x11-0",
}
"""What eframe loads as it runs, with their Debian packages. Which it needs depends on how it was built."""
MOST_FRAMES = 20
"""That an app is given to come to rest."""


class EguiDriver(NativeDriver):
    def __init__(self, settings: DriverSettings) -> None:
        if settings.url:
            raise UsageError("The egui driver takes no url. It starts the app by app.start.")
        super().__init__(_Inspector(settings))

    def check_system(self) -> str:
        require_extra("msgpack")
        told = super().check_system()
        if IS_POSSIBLE and (lacking := [each for name, each in LIBRARIES.items() if not find_library(name)]):
            return f"{told} If the app cannot draw: apt install {' '.join(lacking)}"
        return told


class _Inspector(NativeSurface, InputSurface):
    capabilities = frozenset({"bounds", "screenshots", "sizes", "keys", "pointer"})

    def __init__(self, settings: DriverSettings) -> None:
        self.bubble = Bubble(settings.display)
        self._line: Line | None = None
        self._title = ""
        self._can_settle = True
        self._size = Bounds(0, 0, DESKTOP.width, DESKTOP.height)

    def expect_app(self, app_control: AppControl) -> Mapping[str, str]:
        app_control.expose(app_control.port)
        self._line = Line(app_control.port)
        return {"EGUI_INSPECTION": f"127.0.0.1:{app_control.port}"}

    async def connect(self) -> None:
        self._title = (await self._asked.ask("GetInfo"))[0] or ""

    async def open(self, condition: Condition) -> None:
        await self.connect()

    async def close(self) -> None:
        if self._line:
            self._line.close()

    async def read(self) -> Widget:
        update = (await self._asked.ask("GetTree"))[-1]
        return window_of(update, self._title, self._size) if update else Widget("window")

    async def idle(self) -> bool:
        if not self._can_settle:
            return False
        try:
            return bool((await self._asked.ask("Settle", max_steps=MOST_FRAMES))[0])
        except AppError:
            await self.connect()  # It still answers, so its egui is older than that request.
            self._can_settle = False
            return False

    async def send(self, inputs: Sequence[Input]) -> None:
        for events in frames_of(inputs):
            await self._asked.ask("ApplyEvents", events=events)

    async def resize(self, width: int, height: int) -> None:
        await self._asked.ask("Resize", width=width, height=height)
        if self.bubble.kind == "x11":  # The app may have a least size.
            width, height = await self.bubble.display.fit(width, height)
        self._size = Bounds(0, 0, width, height)

    async def picture(self) -> bytes:
        return bytes((await self._asked.ask("GetScreenshot", pixels_per_point=1.0))[-1])

    @property
    def _asked(self) -> Line:
        if not self._line:
            raise AppError("The app has not been started.")
        return self._line
