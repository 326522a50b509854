"""A virtual desktop on headless Mutter: input through its remote desktop API, pictures through PipeWire."""

import asyncio
from collections.abc import Sequence
from functools import partial
from typing import Any

from dbus_fast import Message, MessageType, Variant
from dbus_fast.aio import MessageBus

from qaloop.core.conditions import Condition
from qaloop.core.errors import CannotRun
from qaloop.drivers.trees.inputs import Button, Input, Key, Move, Text, Wheel, chord
from qaloop.drivers.virtual_desktop.display import keysym, notches
from qaloop.drivers.virtual_desktop.session import START_SECONDS, DesktopSession
from qaloop.process.command_runner import RunningCommand

REMOTE, CAST = "org.gnome.Mutter.RemoteDesktop", "org.gnome.Mutter.ScreenCast"
DBUS = ("org.freedesktop.DBus", "/org/freedesktop/DBus", "org.freedesktop.DBus")
BUTTONS = {"left": 0x110, "right": 0x111}
SOCKET = "wayland-0"
BETWEEN_INPUTS = 0.015


class Wayland:
    """A window cannot be given a size there, so the monitor has it, and the window is maximised."""

    def __init__(self, session: DesktopSession) -> None:
        self._session = session
        self._bus: MessageBus | None = None
        self._size = (0, 0)
        self._remote = self._stream = ""
        self._still_node = self._film_node = 0
        self._camera: RunningCommand | None = None
        self._filmed = b""

    async def start(self, condition: Condition) -> None:
        session, self._size = self._session, (condition.width, condition.height)
        await session.start_server("pipewire-0", "pipewire")
        # Without WirePlumber a capture hangs, and without this folder in the sandbox's /run it exits.
        (session.app_control.folder / "systemd/users").mkdir(parents=True, exist_ok=True)
        session.start("wireplumber")
        mutter = session.start(
            "mutter",
            *("--headless", "--wayland", "--no-x11", "--sm-disable", f"--wayland-display={SOCKET}"),
            *("--virtual-monitor", "{}x{}".format(*self._size)),
        )
        self._bus = await MessageBus(session.variables["DBUS_SESSION_BUS_ADDRESS"]).connect()
        for name in (REMOTE, CAST):
            await session.wait_until(partial(self._call, *DBUS, "NameHasOwner", "s", name), "mutter", mutter)
        await self._begin_casting(self._bus)
        session.variables |= {"WAYLAND_DISPLAY": SOCKET, "GDK_BACKEND": "wayland"}
        # Mutter makes its keyboard and pointer at their first use, and an app would miss that one.
        await self.send([*chord("Shift"), Move(self._size[0] - 1, self._size[1] - 1)])

    def supports(self, condition: Condition) -> bool:
        return self._size == (condition.width, condition.height)

    def forget_app(self) -> None:
        pass

    async def fit(self, width: int, height: int) -> tuple[int, int]:
        await self.send(chord("Meta+ArrowUp"))
        return self._size

    async def send(self, inputs: Sequence[Input]) -> None:
        for each in inputs:
            match each:
                case Move(x, y):
                    await self._notify("PointerMotionAbsolute", "sdd", self._stream, float(x), float(y))
                case Button(which, is_down):
                    await self._notify("PointerButton", "ib", BUTTONS[which], is_down)
                case Key(name, is_down):
                    await self._notify("KeyboardKeysym", "ub", keysym(name), is_down)
                case Text(text):
                    await self.send([Key(letter, is_down) for letter in text for is_down in (True, False)])
                case Wheel(dx, dy):
                    for axis, pixels in enumerate((dy, dx)):
                        if pixels:
                            await self._notify("PointerAxisDiscrete", "ui", axis, notches(pixels))
            await asyncio.sleep(BETWEEN_INPUTS)

    async def picture(self) -> bytes:
        file = self._session.folder / "screen.png"
        await self._session.run(
            *("gst-launch-1.0", "-q", "pipewiresrc", f"path={self._still_node}", "num-buffers=1", "!"),
            *("videoconvert", "!", "video/x-raw,format=RGB", "!", "pngenc", "compression-level=3", "!"),
            *("filesink", f"location={file}"),
        )
        return file.read_bytes()

    async def frame(self) -> bytes | None:
        file = self._session.folder / "frame.jpg"
        if not self._camera:
            file.unlink(missing_ok=True)
            self._camera = self._session.start(
                *("gst-launch-1.0", "-q", "pipewiresrc", f"path={self._film_node}", "always-copy=true", "!"),
                *("videoconvert", "!", "jpegenc", "quality=80", "!"),
                *("multifilesink", "sync=false", f"location={file}"),  # It replaces the file in one step.
            )
        earlier, self._filmed = self._filmed, file.read_bytes() if file.exists() else b""
        return self._filmed if self._filmed not in (earlier, b"") else None

    def stop_filming(self) -> None:
        if self._camera:
            self._camera.end()
        self._camera, self._filmed = None, b""

    def end(self) -> None:
        if self._bus:
            self._bus.disconnect()

    async def _begin_casting(self, bus: MessageBus) -> None:
        """The sessions last as long as this connection."""
        self._remote = await self._call(REMOTE, "/org/gnome/Mutter/RemoteDesktop", REMOTE, "CreateSession")
        identity = await self._call(
            *(REMOTE, self._remote, "org.freedesktop.DBus.Properties"),
            *("Get", "ss", f"{REMOTE}.Session", "SessionId"),
        )
        cast = await self._call(
            *(CAST, "/org/gnome/Mutter/ScreenCast", CAST),
            *("CreateSession", "a{sv}", {"remote-desktop-session-id": Variant("s", identity.value)}),
        )
        # Whoever joins a running stream gets nothing until the screen changes, so stills have their own.
        record = partial(self._call, CAST, cast, f"{CAST}.Session", "RecordMonitor", "sa{sv}", "", {})
        self._stream, _ = await record(), await record()
        added: asyncio.Queue[int] = asyncio.Queue()
        bus.add_message_handler(
            lambda reply: added.put_nowait(reply.body[0]) if reply.member == "PipeWireStreamAdded" else None
        )
        await self._call(*DBUS, "AddMatch", "s", "member='PipeWireStreamAdded'")
        await self._call(REMOTE, self._remote, f"{REMOTE}.Session", "Start")
        try:
            async with asyncio.timeout(START_SECONDS):
                self._still_node, self._film_node = await added.get(), await added.get()
        except TimeoutError:
            raise CannotRun("The private desktop's Mutter gave PipeWire no picture of its screen.") from None

    async def _notify(self, what: str, signature: str, *body: object) -> None:
        await self._call(REMOTE, self._remote, f"{REMOTE}.Session", f"Notify{what}", signature, *body)

    async def _call(
        self, name: str, path: str, interface: str, member: str, signature: str = "", *body: object
    ) -> Any:
        assert self._bus
        try:
            message = Message(name, path, interface, member, signature=signature, body=list(body))
            reply = await asyncio.wait_for(self._bus.call(message), START_SECONDS)
        except (OSError, EOFError) as error:
            raise CannotRun(f"The private desktop's Mutter does not answer {member}.") from error
        if reply.message_type == MessageType.ERROR:
            raise CannotRun(f"The private desktop's Mutter refused {member}: {reply.body}")
        return reply.body[0] if reply.body else None
