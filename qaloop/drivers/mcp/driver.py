"""The `mcp` driver, fitted to whichever tools and arguments the app lists."""

import base64
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from mcp.types import CallToolResult, ImageContent, TextContent

from qaloop.core import steps
from qaloop.core.conditions import Condition
from qaloop.core.errors import AppError, NotActionable
from qaloop.core.text import one_line
from qaloop.drivers.capabilities import Unable
from qaloop.drivers.mcp.connection import McpConnection
from qaloop.drivers.mcp.tool_schemas import ToolSchemas
from qaloop.drivers.protocol import DriverSettings
from qaloop.drivers.trees.native import NativeDriver, NativeSurface
from qaloop.drivers.trees.snapshot_parser import has_bounds, parse_snapshot
from qaloop.drivers.trees.surface import Located, erase
from qaloop.drivers.trees.widgets import Widget
from qaloop.drivers.virtual_desktop.desktop import VirtualDesktop
from qaloop.sandbox.app_control import AppControl


class McpDriver(NativeDriver):
    def __init__(self, settings: DriverSettings) -> None:
        super().__init__(_McpSurface(settings))


class _McpSurface(NativeSurface):
    effect_seconds = 0.15
    """Such tools answer once the app has drawn the result."""
    quiet_seconds = 0.03

    def __init__(self, settings: DriverSettings) -> None:
        self.desktop = VirtualDesktop(settings.display, is_optional=True)
        self._url = settings.url
        self._schemas = ToolSchemas({})
        self._connection: McpConnection | None = None

    def launch_variables(self, app_control: AppControl) -> Mapping[str, str]:
        self._url = self._url or f"http://127.0.0.1:{app_control.port}"
        app_control.expose(urlsplit(self._url).port or 80)
        return {}

    async def connect(self) -> None:
        if self._connection and self._connection.is_open:
            return
        await self.close()
        is_bare = urlsplit(self._url).path in ("", "/")
        self._connection = connection = McpConnection(
            f"{self._url.rstrip('/')}/mcp" if is_bare else self._url
        )
        await connection.open()
        if lacking := sorted({"ui_snapshot", "ui_click"} - connection.tools.keys()):
            raise Unable(
                f"The app's MCP server has no {lacking[0]}. It lists: {', '.join(connection.tools)}."
            )
        self._schemas = ToolSchemas(connection.tools)
        self.capabilities |= self._schemas.capabilities

    async def open(self, condition: Condition) -> None:
        await self.connect()
        await self.read()

    async def close(self) -> None:
        if self._connection:
            await self._connection.close()
            self._connection = None

    async def read(self) -> Widget:
        try:
            window = parse_snapshot(_text_of(await self._call("ui_snapshot")))
        except NotActionable as error:
            raise AppError(f"The app gave no snapshot: {error}") from error
        if has_bounds(window):
            self.capabilities |= {"bounds"}
        return window

    async def click(self, located: Located, how: steps.Pointing) -> None:
        if how.modifiers or not isinstance(how, steps.Click):
            raise Unable(f"{how}: this app's tools can make a plain click only.")
        await self._call(
            "ui_click", **self._schemas.target_arguments("ui_click", located, is_by_point=bool(how.at))
        )

    async def type(self, located: Located, text: str) -> None:
        field = located.widget
        await self._call("ui_click", **self._schemas.target_arguments("ui_click", located))
        if "keys" in self.capabilities:
            await erase(field, lambda key: self.press(key, None), self.read)
        elif not self._schemas.takes("ui_type", "ref"):
            if not text.startswith(field.value):
                raise Unable("The field cannot be emptied, since this app lists no ui_press.")
            text = text.removeprefix(field.value)
        named = {"ref": field.handle} if self._schemas.takes("ui_type", "ref") else {}
        await self._call("ui_type", text=text, **named)

    async def press(self, key: str, located: Located | None) -> None:
        if located:
            await self._call("ui_click", **self._schemas.target_arguments("ui_click", located))
        await self._call("ui_press", key=key.replace("Control+", "Ctrl+"))

    async def hover(self, located: Located, how: steps.Hover) -> None:
        if how.modifiers:
            raise Unable(f"{how}: this app's tools cannot hold a key.")
        await self._call(
            "ui_hover", **self._schemas.target_arguments("ui_hover", located, is_by_point=bool(how.at))
        )

    async def drag(self, located: Located, to: Located | None, dx: int, dy: int) -> None:
        await self._call("ui_drag", **self._schemas.drag_arguments(located, to, dx, dy))

    async def scroll(self, over: Located, dx: float, dy: float) -> None:
        await self._call("ui_scroll", **self._schemas.scroll_arguments(over, dx, dy))

    async def resize(self, width: int, height: int) -> None:
        await self._call("ui_resize", width=width, height=height)

    async def set_theme(self, theme: str) -> None:
        await self._call("ui_theme", theme=theme)

    async def picture(self) -> bytes:
        for part in (await self._call("ui_screenshot")).content:
            if isinstance(part, ImageContent):
                return base64.b64decode(part.data)
        raise Unable("The app's ui_screenshot gave no image.")

    async def _call(self, tool: str, **arguments: Any) -> CallToolResult:
        if not (self._connection and self._connection.is_open):
            raise AppError("The app's MCP server is gone.")
        self._schemas.check(tool, arguments)
        result = await self._connection.call(tool, arguments)
        if result.is_error:
            raise NotActionable(f"the app answered: {one_line(_text_of(result))}")
        return result


def _text_of(result: CallToolResult) -> str:
    return "\n".join(part.text for part in result.content if isinstance(part, TextContent))
