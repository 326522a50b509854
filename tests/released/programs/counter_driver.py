"""A driver for a native app, counter_app.py."""

import asyncio
from io import BytesIO

from PIL import Image

from qaloop.core.conditions import DESKTOP
from qaloop.core.errors import ActionError, AppError
from qaloop.core.nodes import Bounds, Element, Node
from qaloop.core.signals import Signal
from qaloop.core.steps import Press
from qaloop.core.targets import Target
from qaloop.drivers.protocol import DriverSettings, Identity
from qaloop.sandbox.premises import Premises

COUNT = Target(role="status")


class CounterDriver:
    capabilities = frozenset({"process"})

    def __init__(self, settings: DriverSettings) -> None:
        assert settings.app.driver == "counter"
        self.condition = DESKTOP
        self.signals: list[Signal] = []
        self.writes_allowed, self.read_only_origins = True, set()

    def check_system(self) -> str:
        return "It needs nothing."

    async def before_launch(self, premises: Premises):
        assert premises.app.start and premises.port and premises.owner and premises.variables
        assert isinstance(premises.output(), str)
        ran = await premises.run(["sh", "-c", "echo $WORD"], {"WORD": "hello"})
        assert (ran.exit_code, ran.output.strip()) == (0, "hello")
        premises.start("helper", ["sleep", "600"], {})
        self._socket = str(premises.folder / "socket")
        return {"SOCKET": self._socket}

    async def is_app_ready(self) -> bool:
        try:
            return bool(await self._ask("?"))
        except AppError:
            return False

    async def open(self, condition) -> None:
        self.condition = condition
        self.signals.clear()

    async def close(self) -> None:
        pass

    async def set_condition(self, condition) -> None:
        self.condition = condition

    async def location(self) -> str:
        return "/"

    async def tree(self) -> Node:
        count = Node("status", value=await self._ask("?"), ref="count", bounds=Bounds(0, 0, 40, 20))
        return Node("window", "Counter", children=(count,))

    async def find(self, target: Target) -> list[Element]:
        return [Element("count", await self._ask("?"), None, True)] if target == COUNT else []

    async def identify(self, handle: str) -> Identity:
        return Identity("count", COUNT, COUNT, "status")

    async def perform(self, action, pinned=()) -> None:
        if not isinstance(action, Press):
            raise ActionError("The counter takes only keys.")
        await self._ask(action.key)

    async def screenshot(self, marks=()) -> bytes:
        Image.new("RGB", (40, 20)).save(png := BytesIO(), "PNG")
        return png.getvalue()

    async def _ask(self, key: str) -> str:
        try:
            reader, writer = await asyncio.open_unix_connection(self._socket)
            writer.write(key.encode())
            answer = await reader.read()
            writer.close()
        except OSError as error:
            raise AppError("The app does not answer.") from error
        return answer.decode()
