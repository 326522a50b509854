"""Doing a step on a `Surface`, once its target is there, unique, enabled and not covered."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from qaloop.core import steps
from qaloop.core.errors import ActionError, Covered, NotActionable
from qaloop.core.nodes import Bounds
from qaloop.core.one_time_codes import secret_to_type
from qaloop.core.polling import Poll
from qaloop.core.targets import Target
from qaloop.core.text import one_line
from qaloop.drivers import protocol
from qaloop.drivers.capabilities import Unable, require
from qaloop.drivers.keys import key_named
from qaloop.drivers.protocol import Identity
from qaloop.drivers.trees.snapshots import POLL_SECONDS, Entry, Snapshots
from qaloop.drivers.trees.surface import Located, Point, Surface
from qaloop.drivers.trees.targets import find
from qaloop.drivers.trees.widgets import CONTROLS, FIELDS, LAYERS, TOGGLES, TYPED, Widget, is_control

MAX_MATCHES_LISTED = 5
MIN_TRIES = 3
"""On an overloaded machine, one try may take longer than the whole wait."""
MAX_SCROLLS = 8
"""Turns of the wheel to bring one element into view."""
MAX_TABS = 100
MAX_TAB_REVISITS = 3
"""How often Tab may reach the same stop. Stops that the tree does not show all look alike."""
OPTION_ROLES = ("option", "menuitem", "menuitemradio", "listitem", "button")
"""Toolkits differ in what they call the items of a list that drops down."""

AIM_POINTS = (0.5, 0.2, 0.8)
"""The points to try, as fractions of the width and the height, the centre first."""


@dataclass(frozen=True)
class Gestures:
    surface: Surface
    snapshots: Snapshots
    pinned: Sequence[Identity] = ()

    async def act(self, action: steps.Gesture) -> None:
        surface = self.surface
        match action:
            case steps.Pointing():
                await self._point(action)
            case steps.Type():
                text = secret_to_type(action.env, action.totp) if action.env else action.text
                await surface.type(await self._field(action.target, TYPED), text)
            case steps.SetValue():
                await self._set(action)
            case steps.Select():
                await self._select(action)
            case steps.Press():
                await self._press(action)
            case steps.Drag():
                await self._drag(action)
            case steps.Scroll():
                await self._scroll(action)
            case steps.Upload():
                await surface.upload(await self._locate(action.target), action)

    async def bring_into_view(self, target: Target) -> None:
        """Scrolls until the target is in view, or scrolling no longer moves it."""
        last = None
        for _ in range(MAX_SCROLLS if "pointer" in self.surface.capabilities else 0):
            entry = next(iter(find(await self.snapshots.take(), target)), None)
            if not (entry and (box := entry.widget.bounds)) or shown_part(entry) or box == last:
                return
            if not (panes := _panes(entry.ancestors())):
                return
            widget, pane = panes[0]
            (x, y), (wanted_x, wanted_y), last = pane.centre, box.centre, box
            dx = 0 if pane.holds(wanted_x, y) else wanted_x - x
            dy = 0 if pane.holds(x, wanted_y) else wanted_y - y
            try:
                await self.surface.scroll(Located(widget, (x, y)), dx, dy)
            except Unable:  # An app with no wheel may still take the target by its ref.
                return
            await self.snapshots.settle()

    async def _point(self, action: steps.Pointing) -> None:
        if not isinstance(action, steps.Click) or action.at or action.modifiers:
            require(self.surface.capabilities, action, "pointer")
        located = await self._locate(action.target, uses=not isinstance(action, steps.Hover))
        if action.at:
            if not (box := located.widget.bounds):
                raise NotActionable("it has no bounds.")
            located = Located(located.widget, (box.x + action.at[0], box.y + action.at[1]))
        if isinstance(action, steps.Hover):
            await self.surface.hover(located, action)
        else:
            await self.surface.click(located, action)

    async def _press(self, action: steps.Press) -> None:
        require(self.surface.capabilities, action, "keys")
        key = key_named(action.key)
        located = await self._locate(action.target) if action.target else None
        if action.target and located and _acts_on_a_click(located.widget):
            await self._tab_to(action.target)
            located = None
        await self.surface.press(key, located)

    async def _tab_to(self, target: Target) -> None:
        stops: list[object] = []
        while True:
            root = await self.snapshots.take()
            entry = self._only(root, target)
            if entry and any("focused" in each.widget.states for each in entry.walk()):
                return
            stops.append([each.ref for each in root.walk() if "focused" in each.widget.states])
            if stops.count(stops[-1]) > MAX_TAB_REVISITS or len(stops) > MAX_TABS:
                raise NotActionable("Tab does not bring the focus to it, as far as the app's tree tells.")
            await self.surface.press("Tab", None)
            await self.snapshots.settle()

    async def _field(self, target: Target, roles: frozenset[str]) -> Located:
        located = await self._locate(target)
        if located.widget.role not in roles:
            raise NotActionable("it is not a field.")
        if "readonly" in located.widget.states:
            raise NotActionable("it is read-only.")
        return located

    async def _set(self, action: steps.SetValue) -> None:
        located = await self._field(action.target, FIELDS | TOGGLES)
        if isinstance(action.value, bool) != (located.widget.role in TOGGLES):
            raise NotActionable(
                "true and false are for checkboxes, radio buttons and switches, which take nothing else."
            )
        if not isinstance(action.value, bool):
            await self.surface.set_value(located, str(action.value))
        elif ("checked" in located.widget.states) != action.value:
            await self.surface.click(located, steps.Click(target=action.target))

    async def _select(self, action: steps.Select) -> None:
        located = await self._locate(action.target)
        if located.widget.role != "listbox" and "expanded" not in located.widget.states:
            await self.surface.click(located, steps.Click(target=action.target))
            await self.snapshots.settle()
        for option in action.options:
            root = await self.snapshots.take()
            targets = [*(Target(role=role, name=option) for role in OPTION_ROLES), Target(name=option)]
            item = next((each for each in targets if len(find(root, each)) == 1), targets[0])
            await self._point(steps.Click(target=item))
            await self.snapshots.settle()

    async def _drag(self, action: steps.Drag) -> None:
        require(self.surface.capabilities, action, "pointer")
        if action.to:
            await self._locate(action.to, uses=False)
        located = await self._locate(action.target)
        # Reaching the target may have scrolled the other end away.
        to = await self._locate(action.to, uses=False, may_scroll=False) if action.to else None
        await self.surface.drag(located, to, action.dx, action.dy)

    async def _scroll(self, action: steps.Scroll) -> None:
        if action.target and not (action.dx or action.dy):
            await self._locate(action.target, uses=False)
            return
        require(self.surface.capabilities, action, "pointer")
        located = await self._locate(action.target, uses=False) if action.target else None
        await self.surface.scroll(located or _main_pane(await self.snapshots.take()), action.dx, action.dy)

    async def _locate(self, target: Target, uses: bool = True, may_scroll: bool = True) -> Located:
        poll, tries = Poll(protocol.patience(), every=POLL_SECONDS), 0
        while True:
            root, problem = await self.snapshots.take(), None
            if entry := self._only(root, target):
                reach = aim(root, entry)
                if may_scroll and not reach and entry.widget.bounds:
                    await self.bring_into_view(target)
                    may_scroll = False
                    continue
                if not (problem := _problem(root, entry, reach, uses)):
                    if isinstance(reach, Entry):  # Covered, which does not matter to this step.
                        reach = box.centre if (box := shown_part(entry)) else None
                    return Located(entry.widget, reach)
            tries += 1
            if not await poll.again() and tries >= MIN_TRIES:
                raise problem or ActionError(f"There is no {target} on the screen.")

    def _only(self, root: Entry, target: Target) -> Entry | None:
        if pin := next((each for each in self.pinned if each.target == target), None):
            if entry := next((each for each in root.walk() if each.ref == pin.id), None):
                return entry
            raise ActionError(f"{pin.label} is no longer on the screen.")
        found = find(root, target)
        if len(found) > 1:
            listed = ", ".join(map(_described, found[:MAX_MATCHES_LISTED]))
            more = ", …" if len(found) > MAX_MATCHES_LISTED else ""
            raise ActionError(f"{target} matches {len(found)} elements: {listed}{more}. Add within or nth.")
        if not found:
            return None
        # The words on a button stand for the button.
        owners = (each for each in found[0].ancestors() if found[0].role == "text" and each.role in CONTROLS)
        return next((each for each in owners if each.role not in FIELDS), found[0])


def _acts_on_a_click(widget: Widget) -> bool:
    return widget.role not in TYPED and is_control(widget)


def _problem(root: Entry, entry: Entry, reach: Point | Entry | None, uses: bool) -> NotActionable | None:
    if not entry.is_visible:
        return NotActionable("it is hidden.")
    if not uses:
        return None
    if any("disabled" in each.widget.states for each in (entry, *entry.ancestors())):
        return NotActionable("it is disabled.")
    cover = modal_over(root, entry) or (reach if isinstance(reach, Entry) else None)
    return Covered(f"it is covered by {_described(cover)}.") if cover else None


def _described(entry: Entry) -> str:
    words = one_line(entry.name or entry.text, 60)
    return f'{entry.role} "{words}"' if words else entry.role


def _panes(entries: Iterable[Entry]) -> list[tuple[Widget, Bounds]]:
    """Those that scroll and are in view, with how much of each is."""
    scrolling = (each for each in entries if "scrollable" in each.widget.states and each.is_visible)
    return [(each.widget, box) for each in scrolling if (box := shown_part(each))]


def _main_pane(root: Entry) -> Located:
    window = (root.widget, root.widget.bounds)
    widget, box = max(_panes(root.walk()), key=lambda each: each[1].width * each[1].height, default=window)
    return Located(widget, box.centre if box else None)


def shown_part(entry: Entry) -> Bounds | None:
    """The part of its bounds that the window and its scrolling ancestors do not clip."""
    box = entry.widget.bounds
    for above in entry.ancestors():
        if above.role in LAYERS and above.parent:  # What holds a menu does not clip it.
            break
        if box and above.widget.bounds and (not above.parent or "scrollable" in above.widget.states):
            box = box.shared_with(above.widget.bounds)
    return box


def aim(root: Entry, entry: Entry) -> Point | Entry | None:
    """A point on it that nothing covers, or else the entry that covers it. None if it is out of view."""
    if not (box := shown_part(entry)):
        return None
    entries, own = list(root.walk()), set(entry.walk())
    covers = [
        (each, part)
        for each in entries[entries.index(entry) :]
        if each not in own and each.is_visible and each.role in CONTROLS | (LAYERS - {"tooltip"})
        if (part := shown_part(each)) and part.shared_with(box)
    ]
    for point in ((box.x + box.width * x, box.y + box.height * y) for y in AIM_POINTS for x in AIM_POINTS):
        if not any(part.holds(*point) for _, part in covers):
            return point
    return covers[-1][0]


def modal_over(root: Entry, entry: Entry) -> Entry | None:
    """The modal dialog that blocks it. What is drawn after the dialog, such as its menus, is not blocked."""
    entries = list(root.walk())
    later = entries[entries.index(entry) + 1 :]
    return next((each for each in later if "modal" in each.widget.states and each.is_visible), None)
