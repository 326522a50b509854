"""The `ui_*` tools that an app lists, and the arguments that express a gesture to each."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from qaloop.drivers.capabilities import Capability, Unable
from qaloop.drivers.trees.surface import Located

Arguments = dict[str, Any]
BY_TOOL: dict[str, Capability] = {
    "ui_press": "keys",
    "ui_screenshot": "screenshots",
    "ui_resize": "sizes",
    "ui_theme": "themes",
    **dict.fromkeys(("ui_hover", "ui_drag", "ui_scroll"), "pointer"),
}
BETWEEN_POINTS = (("from_x", "from_y", "to_x", "to_y"), ("x1", "y1", "x2", "y2"))


@dataclass(frozen=True)
class ToolSchemas:
    """Only listed arguments are sent, since a server may ignore another and still answer "done"."""

    schemas: Mapping[str, Mapping[str, Any]]

    @property
    def capabilities(self) -> frozenset[Capability]:
        return frozenset(capability for tool, capability in BY_TOOL.items() if tool in self.schemas)

    def takes(self, tool: str, *arguments: str) -> bool:
        return set(arguments) <= set(self._schema(tool).get("properties", ()))

    def check(self, tool: str, arguments: Arguments) -> None:
        schema = self._schema(tool)
        if odd := [each for each in schema.get("required", ()) if each not in arguments]:
            raise Unable(f'The app\'s {tool} requires "{odd[0]}", which qaloop does not know how to fill.')
        if "properties" in schema and (odd := [each for each in arguments if not self.takes(tool, each)]):
            raise Unable(f'The app\'s {tool} takes no "{odd[0]}".')

    def target_arguments(self, tool: str, located: Located, is_by_point: bool = False) -> Arguments:
        """The most exact way that the tool has to name a widget."""
        widget = located.widget
        for argument in ("ref", "id") if widget.handle and not is_by_point else ():
            if self.takes(tool, argument):
                return {argument: widget.handle}
        if self.takes(tool, "x", "y") and (located.reach or is_by_point):
            return {"x": round(located.point[0]), "y": round(located.point[1])}
        for argument in ("label", "name") if widget.name and not is_by_point else ():
            if self.takes(tool, argument):
                return {argument: widget.name}
        raise Unable(f"The app has no {tool} that can be told which {widget.role} is meant.")

    def drag_arguments(self, located: Located, to: Located | None, dx: int, dy: int) -> Arguments:
        if names := next((each for each in BETWEEN_POINTS if self.takes("ui_drag", *each)), None):
            x, y = (to or located).point
            return dict(zip(names, map(round, (*located.point, x + dx, y + dy)), strict=True))
        start = self.target_arguments("ui_drag", located)
        if not to:
            return start | self._moves("ui_drag", dx, dy)
        if to.widget.handle and self.takes("ui_drag", "to"):
            return start | {"to": to.widget.handle} | self._moves("ui_drag", dx, dy)
        (x, y), (to_x, to_y) = located.point, to.point
        return start | self._moves("ui_drag", to_x - x + dx, to_y - y + dy)

    def scroll_arguments(self, over: Located, dx: float, dy: float) -> Arguments:
        """Many take a distance alone, and choose the pane themselves."""
        try:
            place = self.target_arguments("ui_scroll", over)
        except Unable:
            place = {}
        return place | self._moves("ui_scroll", dx, dy)

    def _moves(self, tool: str, dx: float, dy: float) -> Arguments:
        required = self._schema(tool).get("required", ())
        return {name: round(by) for name, by in (("dx", dx), ("dy", dy)) if round(by) or name in required}

    def _schema(self, tool: str) -> Mapping[str, Any]:
        if tool not in self.schemas:
            raise Unable(f"The app lists no {tool}.")
        return self.schemas[tool]
