from qaloop.core.nodes import Bounds
from qaloop.drivers.trees.surface import Surface
from qaloop.drivers.trees.widgets import Widget


class Drawn(Surface):
    """Shows the widgets that a test gives it, and notes each click."""

    capabilities = frozenset({"bounds"})
    quiet_seconds = effect_seconds = 0
    reuse_share = 0  # Tests change the widgets between two reads, with no action.

    def __init__(self, *widgets):
        self.widgets, self.clicked = widgets, []

    async def open(self, condition): ...

    async def close(self): ...

    async def type(self, held, text): ...

    async def read(self):
        return Widget("window", "App", bounds=Bounds(0, 0, 400, 300), children=tuple(self.widgets))

    async def click(self, held, how):
        self.clicked.append((held.widget.name, held.reach))
