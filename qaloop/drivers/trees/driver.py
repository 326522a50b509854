"""The driver protocol, implemented on top of any `Surface`."""

from collections.abc import Collection, Iterator, Sequence
from io import BytesIO
from itertools import islice

from PIL import Image, ImageDraw, ImageFont

from qaloop.core import steps
from qaloop.core.conditions import DESKTOP, Condition
from qaloop.core.errors import ActionError, NotActionable
from qaloop.core.nodes import Element, Node
from qaloop.core.signals import Signal
from qaloop.core.targets import Target
from qaloop.core.text import one_line
from qaloop.drivers.capabilities import Capability, require
from qaloop.drivers.menus import follow_menu
from qaloop.drivers.outlines import MARK_COLOUR, outlined
from qaloop.drivers.protocol import Identity
from qaloop.drivers.trees.gestures import Gestures
from qaloop.drivers.trees.snapshots import Snapshots
from qaloop.drivers.trees.surface import Surface
from qaloop.drivers.trees.targets import find, identify
from qaloop.drivers.writes import refuse_if_blocked, refuse_if_it_may_write

WIDTH, LINE, INDENT, MOST_LINES = 900, 22, 20, 60
CAPTION = "This app offers no screenshots. Its accessibility tree:"


class TreeDriver:
    """A subclass takes `DriverSettings` and makes its surface, which may add to `signals`."""

    def __init__(self, surface: Surface, signals: list[Signal] | None = None) -> None:
        self.condition = DESKTOP
        self.signals: list[Signal] = [] if signals is None else signals
        self.writes_allowed = True
        self.read_only_origins: set[str] = set()
        self._surface = surface
        self._snapshots = Snapshots(surface)

    @property
    def capabilities(self) -> frozenset[Capability]:
        return self._surface.capabilities

    async def open(self, condition: Condition) -> None:
        self.signals.clear()
        await self._attach(condition)

    async def close(self) -> None:
        await self._surface.close()

    async def set_condition(self, condition: Condition) -> None:
        await self._change(self.condition, condition)

    async def location(self) -> str:
        return await self._surface.location()

    async def tree(self) -> Node:
        return (await self._snapshots.take()).node()

    async def find(self, target: Target) -> list[Element]:
        return [entry.element() for entry in find(await self._snapshots.take(), target)]

    async def identify(self, handle: str) -> Identity:
        root = await self._snapshots.take()
        if entry := next((each for each in root.walk() if each.ref == handle and each.parent), None):
            return identify(root, entry)
        raise ActionError(
            f"The element {one_line(handle, 40)} is no longer on the screen. Take a new snapshot."
        )

    async def perform(self, action: steps.Action, pinned: Sequence[Identity] = ()) -> None:
        try:
            match action:
                case steps.ChangeCondition():
                    await self.set_condition(action.applied_to(self.condition))
                case steps.Menu():
                    await follow_menu(self, action)
                case steps.Goto() | steps.Reload() | steps.Back() | steps.CloseWindow():
                    await self._navigate(action)
                case steps.Gesture():
                    await self._gesture(action, pinned)
                case _:
                    raise ActionError(f"{action}: only a flow can do that.")
        except NotActionable as error:
            raise type(error)(f"{action}: {error}") from error

    async def screenshot(self, marks: Sequence[Target] = ()) -> bytes:
        if "screenshots" not in self.capabilities:
            root = await self._snapshots.take()
            return tree_picture(
                root.node(), {each.ref for target in marks for each in find(root, target)[:1]}
            )
        if marks:
            await Gestures(self._surface, self._snapshots).bring_into_view(marks[0])
        boxes = [match.bounds for target in marks for match in (await self.find(target))[:1]]
        return outlined(await self._surface.picture(), [box for box in boxes if box])

    async def _attach(self, condition: Condition) -> None:
        self._snapshots.refs.forget()
        await self._surface.open(condition)
        size = condition if self._surface.opens_at_any_size else DESKTOP
        await self._change(size.model_copy(update={"theme": DESKTOP.theme}), condition, is_fresh=True)

    async def _change(self, earlier: Condition, wanted: Condition, is_fresh: bool = False) -> None:
        """Resizes and sets the theme. An app that cannot is only ever at the default condition."""
        has, surface = self.capabilities, self._surface
        if (wanted.width, wanted.height) != (earlier.width, earlier.height) or (is_fresh and "sizes" in has):
            require(has, f"A window of {wanted.width}×{wanted.height}", "sizes")
            await surface.resize(wanted.width, wanted.height)
        if wanted.theme != earlier.theme or (is_fresh and "themes" in has):
            require(has, f"The {wanted.theme} theme", "themes")
            await surface.set_theme(wanted.theme)
        self.condition = wanted
        await self._snapshots.settle(awaits_effect=not is_fresh and wanted != earlier)

    async def _navigate(self, action: steps.Goto | steps.Reload | steps.Back | steps.CloseWindow) -> None:
        """With no addresses, `/` is the app as it stands, and a reload only attaches again."""
        if "addresses" in self.capabilities or isinstance(action, steps.CloseWindow):
            self._snapshots.refs.forget()
            await self._surface.navigate(action)
            await self._snapshots.settle(awaits_effect=False)
        elif isinstance(action, steps.Reload):
            await self._attach(self.condition)
        elif not (isinstance(action, steps.Goto) and action.url == await self.location()):
            require(self.capabilities, action, "addresses")

    async def _gesture(self, action: steps.Gesture, pinned: Sequence[Identity]) -> None:
        """Does a gesture. If requests cannot be seen, each counts as a write, so the data is restored."""
        earlier = len(self.signals)
        if "requests" not in self.capabilities:
            if not self.writes_allowed:
                refuse_if_it_may_write(action)
            self.signals.append(Signal(kind="write", text=""))
        await Gestures(self._surface, self._snapshots, pinned).act(action)
        await self._snapshots.settle()
        refuse_if_blocked(action, self.signals[earlier:])


def tree_picture(tree: Node, marked: Collection[str]) -> bytes:
    """A PNG of the tree as text, for an app that offers no screenshots."""
    lines = list(islice(_depth_first(tree, 0), 1, MOST_LINES))
    picture = Image.new("RGB", (WIDTH, LINE * (len(lines) + 3)), "white")
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(15)
    pen.text((INDENT, LINE // 2), CAPTION, "gray", font)
    for row, (depth, node) in enumerate(lines, 2):
        words = [node.role, *(f'"{text}"' for text in (node.name, node.value) if text), *node.states]
        colour = MARK_COLOUR if node.ref in marked else "black"
        pen.text((INDENT * depth, LINE * row), one_line(" ".join(words), 110), colour, font)
    png = BytesIO()
    picture.save(png, "PNG")
    return png.getvalue()


def _depth_first(node: Node, depth: int) -> Iterator[tuple[int, Node]]:
    yield depth, node
    for child in node.children:
        yield from _depth_first(child, depth + 1)
