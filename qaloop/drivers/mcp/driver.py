"""The `mcp` driver, fitted to whichever tools and arguments the app lists."""

import base64
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from mcp.types import CallToolResult, ImageContent, TextContent

from qaloop.core import steps
from qaloop.core.conditions import Condition
from qaloop.core.errors import AppError
from qaloop.core.text import one_line
from qaloop.drivers.bubble.bubble import Bubble
from qaloop.drivers.capabilities import Capability, Unable
from qaloop.drivers.mcp.line import Line
from qaloop.drivers.protocol import DriverSettings
from qaloop.drivers.trees.aiming import Point
from qaloop.drivers.trees.editing import erase
from qaloop.drivers.trees.native import NativeDriver, NativeSurface
from qaloop.drivers.trees.surface import Held, Hindered
from qaloop.drivers.trees.widgets import Widget
from qaloop.drivers.trees.written import has_bounds, window_of
from qaloop.sandbox.premises import Premises

BY_TOOL: dict[str, Capability] = {
    "ui_press": "keys",
    "ui_screenshot": "screenshots",
    "ui_resize": "sizes",
    "ui_theme": "themes",
}
POINTER_TOOLS = {"ui_hover", "ui_drag", "ui_scroll"}


class McpDriver(NativeDriver):
    def __init__(self, settings: DriverSettings) -> None:
        super().__init__(_Tools(settings))


class _Tools(NativeSurface):
    effect_seconds = 0.15
    """Such tools answer once the app has drawn the result."""
    quiet_seconds = 0.03

    def __init__(self, settings: DriverSettings) -> None:
        self.bubble = Bubble(settings.display, is_optional=True)
        self._url = settings.url
        self._premises: Premises | None = None
        self._line: Line | None = None

    def expect_app(self, premises: Premises) -> Mapping[str, str]:
        self._premises = premises
        self._url = self._url or f"http://127.0.0.1:{premises.port}"
        premises.expose(urlsplit(self._url).port or 80)
        return {}

    async def connect(self) -> None:
        if self._line and self._line.is_open:
            return
        await self.close()
        is_bare = urlsplit(self._url).path in ("", "/")
        self._line = line = Line(f"{self._url.rstrip('/')}/mcp" if is_bare else self._url)
        await line.open()
        if lacking := sorted({"ui_snapshot", "ui_click"} - line.tools.keys()):
            raise Unable(f"The app's MCP server has no {lacking[0]}. It lists: {', '.join(line.tools)}.")
        self.capabilities |= {capability for tool, capability in BY_TOOL.items() if tool in line.tools}

    async def open(self, condition: Condition) -> None:
        await self.connect()
        await self.read()

    async def close(self) -> None:
        if self._line:
            await self._line.close()
            self._line = None

    async def read(self) -> Widget:
        try:
            window = window_of(_text_of(await self._call("ui_snapshot")))
        except Hindered as error:
            raise AppError(f"The app gave no snapshot: {error}") from error
        if has_bounds(window):
            self.capabilities |= {"bounds"}
        if self._line and POINTER_TOOLS & self._line.tools.keys():
            self.capabilities |= {"pointer"}
        return window

    async def click(self, held: Held, how: steps.Pointing) -> None:
        if how.modifiers or not isinstance(how, steps.Click):
            raise Unable(f"{how}: this app's tools can make a plain click only.")
        await self._call("ui_click", **self._naming("ui_click", held, is_by_point=bool(how.at)))

    async def type(self, held: Held, text: str) -> None:
        field = held.widget
        await self._call("ui_click", **self._naming("ui_click", held))
        if "keys" in self.capabilities:
            await erase(field, lambda key: self.press(key, None), self.read)
        elif not self._takes("ui_type", "ref"):
            if not text.startswith(field.value):
                raise Unable("The field cannot be emptied, since this app lists no ui_press.")
            text = text.removeprefix(field.value)
        named = {"ref": field.handle} if self._takes("ui_type", "ref") else {}
        await self._call("ui_type", text=text, **named)

    async def press(self, key: str, held: Held | None) -> None:
        if held:
            await self._call("ui_click", **self._naming("ui_click", held))
        await self._call("ui_press", key=key.replace("Control+", "Ctrl+"))

    async def hover(self, held: Held, how: steps.Hover) -> None:
        await self._call("ui_hover", **self._naming("ui_hover", held, is_by_point=bool(how.at)))

    async def drag_held(self, held: Held, to: Held | None, dx: int, dy: int) -> None:
        if self._takes("ui_drag", "ref"):
            way = {"to": to.widget.handle} if to else {}
            await self._call("ui_drag", ref=held.widget.handle, **way, **_moves(dx, dy))
        else:
            await super().drag_held(held, to, dx, dy)

    async def drag(self, start: Point, end: Point) -> None:
        await self._call("ui_drag", x=start[0], y=start[1], dx=end[0] - start[0], dy=end[1] - start[1])

    async def scroll_held(self, held: Held | None, pane: Point | None, dx: int, dy: int) -> None:
        if self._takes("ui_scroll", "x") and (pane or (held and held.reach)):
            await super().scroll_held(held, pane, dx, dy)
        else:
            await self._call(
                "ui_scroll", **(self._naming("ui_scroll", held) if held else {}), **_moves(dx, dy)
            )

    async def scroll(self, at: Point, dx: float, dy: float) -> None:
        point = {"x": at[0], "y": at[1]} if self._takes("ui_scroll", "x") else {}
        await self._call("ui_scroll", **point, **_moves(dx, dy))

    async def resize(self, width: int, height: int) -> None:
        await self._call("ui_resize", width=width, height=height)

    async def set_theme(self, theme: str) -> None:
        await self._call("ui_theme", theme=theme)

    async def picture(self) -> bytes:
        for part in (await self._call("ui_screenshot")).content:
            if isinstance(part, ImageContent):
                return base64.b64decode(part.data)
        raise Unable("The app's ui_screenshot gave no image.")

    def _takes(self, tool: str, argument: str) -> bool:
        return bool(self._line and argument in self._line.tools.get(tool, {}).get("properties", {}))

    def _naming(self, tool: str, held: Held, is_by_point: bool = False) -> dict[str, Any]:
        """The most exact way that the tool has to name a widget."""
        widget = held.widget
        for argument in ("ref", "id") if widget.handle and not is_by_point else ():
            if self._takes(tool, argument):
                return {argument: widget.handle}
        if self._takes(tool, "x") and (held.reach or is_by_point):
            return {"x": held.point[0], "y": held.point[1]}
        for argument in ("label", "name") if widget.name and not is_by_point else ():
            if self._takes(tool, argument):
                return {argument: widget.name}
        raise Unable(f"The app has no {tool} that can be told which {widget.role} is meant.")

    async def _call(self, tool: str, **arguments: Any) -> CallToolResult:
        if not (self._line and self._line.is_open):
            raise AppError("The app's MCP server is gone.")
        if tool not in self._line.tools:
            raise Unable(f"The app lists no {tool}.")
        if odd := [each for each in self._line.tools[tool].get("required", ()) if each not in arguments]:
            raise Unable(f'The app\'s {tool} requires "{odd[0]}", which qaloop does not know how to fill.')
        result = await self._line.call(tool, arguments)
        if result.is_error:
            raise Hindered(f"the app answered: {one_line(_text_of(result))}")
        return result


def _text_of(result: CallToolResult) -> str:
    return "\n".join(part.text for part in result.content if isinstance(part, TextContent))


def _moves(dx: float, dy: float) -> dict[str, int]:
    return {name: round(pixels) for name, pixels in (("dx", dx), ("dy", dy)) if pixels}
