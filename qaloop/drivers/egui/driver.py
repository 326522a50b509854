"""The `egui` driver."""

from collections.abc import Mapping, Sequence
from ctypes.util import find_library

from qaloop.core.conditions import DESKTOP, Condition
from qaloop.core.errors import AppError, UsageError
from qaloop.core.nodes import Bounds
from qaloop.drivers.egui.accesskit import window_from_accesskit
from qaloop.drivers.egui.input_events import frames_of
from qaloop.drivers.egui.inspection_client import InspectionClient
from qaloop.drivers.protocol import DriverSettings
from qaloop.drivers.trees.inputs import Input, InputSurface
from qaloop.drivers.trees.native import NativeDriver, NativeSurface
from qaloop.drivers.trees.widgets import Widget
from qaloop.drivers.virtual_desktop.desktop import HAS_VIRTUAL_DESKTOP, VirtualDesktop
from qaloop.drivers.virtual_desktop.requirements import require_extra
from qaloop.sandbox.app_control import AppControl

LIBRARIES = {
    "vulkan": "libvulkan1",
    "vulkan_lvp": "mesa-vulkan-drivers",
    "xkbcommon-x11": "libxkbcommon-x11-0",
}
"""What eframe loads as it runs, with their Debian packages. Which it needs depends on how it was built."""
MOST_FRAMES = 20
"""How many frames the app may draw before it must have settled."""


class EguiDriver(NativeDriver):
    def __init__(self, settings: DriverSettings) -> None:
        if settings.url:
            raise UsageError("The egui driver takes no url. It starts the app by app.start.")
        super().__init__(_EguiSurface(settings))

    def check_system(self) -> str:
        require_extra("msgpack")
        summary = super().check_system()
        if HAS_VIRTUAL_DESKTOP and (
            lacking := [each for name, each in LIBRARIES.items() if not find_library(name)]
        ):
            return f"{summary} If the app cannot draw: apt install {' '.join(lacking)}"
        return summary


class _EguiSurface(NativeSurface, InputSurface):
    capabilities = frozenset({"bounds", "screenshots", "sizes", "keys", "pointer"})

    def __init__(self, settings: DriverSettings) -> None:
        self.desktop = VirtualDesktop(settings.display)
        self._client: InspectionClient | None = None
        self._title = ""
        self._can_settle = True
        self._size = Bounds(0, 0, DESKTOP.width, DESKTOP.height)

    def launch_variables(self, app_control: AppControl) -> Mapping[str, str]:
        app_control.expose(app_control.port)
        self._client = InspectionClient(app_control.port)
        return {"EGUI_INSPECTION": f"127.0.0.1:{app_control.port}"}

    async def connect(self) -> None:
        self._title = (await self._connection.ask("GetInfo"))[0] or ""

    async def open(self, condition: Condition) -> None:
        await self.connect()

    async def close(self) -> None:
        if self._client:
            self._client.close()

    async def read(self) -> Widget:
        update = (await self._connection.ask("GetTree"))[-1]
        return window_from_accesskit(update, self._title, self._size) if update else Widget("window")

    async def idle(self) -> bool:
        if not self._can_settle:
            return False
        try:
            return bool((await self._connection.ask("Settle", max_steps=MOST_FRAMES))[0])
        except AppError:
            await self.connect()  # It still answers, so its egui is older than that request.
            self._can_settle = False
            return False

    async def send(self, inputs: Sequence[Input]) -> None:
        for events in frames_of(inputs):
            await self._connection.ask("ApplyEvents", events=events)

    async def resize(self, width: int, height: int) -> None:
        await self._connection.ask("Resize", width=width, height=height)
        if self.desktop.kind == "x11":  # The app may have a least size.
            width, height = await self.desktop.display.fit(width, height)
        self._size = Bounds(0, 0, width, height)

    async def picture(self) -> bytes:
        return bytes((await self._connection.ask("GetScreenshot", pixels_per_point=1.0))[-1])

    @property
    def _connection(self) -> InspectionClient:
        if not self._client:
            raise AppError("The app has not been started.")
        return self._client
