"""A virtual desktop: the app's own session bus, screen and, where wanted, accessibility bus."""

import asyncio
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from qaloop.core.conditions import Condition
from qaloop.core.errors import AppError, CannotRun
from qaloop.drivers.virtual_desktop.display import Display
from qaloop.drivers.virtual_desktop.requirements import missing_packages, require_extra
from qaloop.drivers.virtual_desktop.session import DesktopSession
from qaloop.drivers.virtual_desktop.x11 import X11
from qaloop.sandbox.app_control import AppControl

HAS_VIRTUAL_DESKTOP = sys.platform == "linux"
ENABLE_ACCESSIBILITY = (
    *("gdbus", "call", "--session", "--dest", "org.a11y.Bus", "--object-path", "/org/a11y/bus"),
    *("--method", "org.freedesktop.DBus.Properties.Set", "org.a11y.Status", "IsEnabled", "<true>"),
)
"""Without it, AccessKit shows no tree."""
FRAME_SECONDS = 0.15


class VirtualDesktop:
    """Lasts through restarts of the app. If it `is_optional`, it may do without a screen."""

    def __init__(self, kind: str, is_accessible: bool = False, is_optional: bool = False) -> None:
        self.kind = kind
        self._parts = ["bus", kind, *["accessibility"] * is_accessible]
        self._is_optional = is_optional
        self._session: DesktopSession | None = None
        self._display: Display | None = None

    @property
    def variables(self) -> dict[str, str]:
        return dict(self._session.variables) if self._session else {}

    @property
    def display(self) -> Display:
        if not self._display:
            raise AppError("The app's private desktop is not running.")
        return self._display

    def check(self) -> str:
        """Says whether this machine has the programs for it, or raises."""
        if not HAS_VIRTUAL_DESKTOP:
            return "There is no private desktop on this system: the app opens on yours."
        if missing := self._missing_packages():
            return f"The app gets no screen. If it needs one: apt install {' '.join(missing)}"
        return f"The programs of a private {self.kind} desktop are installed."

    async def prepare(self, app_control: AppControl, condition: Condition) -> dict[str, str]:
        """Starts it if need be, and returns the variables with which an app opens in it."""
        if self._session and self._session.app_control is app_control and self.display.supports(condition):
            self.display.forget_app()
            return self.variables
        self.end()
        if not HAS_VIRTUAL_DESKTOP or self._missing_packages():
            return {}
        session = self._session = DesktopSession(app_control)
        display = _display_for(self.kind, session)
        try:
            address, config = session.variables["DBUS_SESSION_BUS_ADDRESS"], session.copy_in("session.conf")
            await session.start_server(
                "bus", "dbus-daemon", "--nofork", f"--config-file={config}", f"--address={address}"
            )
            if "accessibility" in self._parts:
                await _start_accessibility(session)
            await display.start(condition)
        except BaseException:
            display.end()
            self.end()
            raise
        self._display = display
        return self.variables

    async def set_theme(self, theme: str) -> None:
        assert self._session
        scheme = "prefer-dark" if theme == "dark" else "default"
        await self._session.run("gsettings", "set", "org.gnome.desktop.interface", "color-scheme", scheme)

    @asynccontextmanager
    async def filming(self, on_frame: Callable[[bytes], None]) -> AsyncIterator[None]:
        async def film() -> None:
            while True:
                with suppress(OSError):  # The sandbox is being stopped.
                    if self._display and (frame := await self._display.frame()):
                        on_frame(frame)
                await asyncio.sleep(FRAME_SECONDS)

        camera = asyncio.create_task(film())
        try:
            yield
        finally:
            camera.cancel()
            await asyncio.gather(camera, return_exceptions=True)
            if self._display:
                self._display.stop_filming()

    def end(self) -> None:
        if self._display:
            self._display.end()
        if self._session:
            self._session.end()
        self._session = self._display = None

    def _missing_packages(self) -> list[str]:
        """Raises if any is missing, unless the desktop is optional."""
        missing = missing_packages(self._parts)
        if missing and not self._is_optional:
            raise CannotRun(
                "A private desktop needs programs that are missing. "
                f"On Debian: apt install {' '.join(missing)}"
            )
        return missing


def _display_for(kind: str, session: DesktopSession) -> Display:
    if kind == "x11":
        return X11(session)
    require_extra("dbus_fast")
    from qaloop.drivers.virtual_desktop.wayland import Wayland

    return Wayland(session)


async def _start_accessibility(session: DesktopSession) -> None:
    launcher = session.start("at-spi-bus-launcher", "--launch-immediately")
    await session.wait_until(lambda: session.ask(*ENABLE_ACCESSIBILITY), "accessibility bus", launcher)
    session.variables["QT_LINUX_ACCESSIBILITY_ALWAYS_ON"] = "1"
