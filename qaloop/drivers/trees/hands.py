"""From a step to a surface's gestures: waiting until the target is there, alone and within reach."""

import asyncio
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from qaloop.core import steps
from qaloop.core.errors import ActionError
from qaloop.core.nodes import Bounds
from qaloop.core.secrets import read_secret
from qaloop.core.targets import Target
from qaloop.core.text import one_line
from qaloop.drivers import protocol
from qaloop.drivers.capabilities import Unable, require
from qaloop.drivers.keys import key_named
from qaloop.drivers.protocol import Identity
from qaloop.drivers.trees.aiming import Point, aim, modal_over, shown_part
from qaloop.drivers.trees.eyes import POLL_SECONDS, Eyes
from qaloop.drivers.trees.finding import find
from qaloop.drivers.trees.reading import Entry
from qaloop.drivers.trees.surface import Held, Hindered, Surface
from qaloop.drivers.trees.widgets import CONTROLS, FIELDS, TOGGLES, TYPED, Widget, is_control

MAX_MATCHES_LISTED = 5
LEAST_TRIES = 3
"""On a starved machine, one try may outlast all patience."""
MOST_TURNS = 8
"""Of the wheel, to bring one thing into view."""
MOST_TABS = 100
MOST_RETURNS = 3
"""Of Tab to one stop. Stops that the tree does not show all look alike."""
OPTION_ROLES = ("option", "menuitem", "menuitemradio", "listitem", "button")
"""Toolkits differ in what they call the items of a list that drops down."""


@dataclass(frozen=True)
class Hands:
    surface: Surface
    eyes: Eyes
    pinned: Sequence[Identity] = ()

    async def act(self, action: steps.Gesture) -> None:
        surface = self.surface
        match action:
            case steps.Pointing():
                await self._point(action)
            case steps.Type():
                text = read_secret(action.env) if action.env else action.text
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
                await surface.upload(await self._hold(action.target), action)

    async def bring_into_view(self, target: Target) -> None:
        """As far as the wheel can."""
        last = None
        for _ in range(MOST_TURNS if "pointer" in self.surface.capabilities else 0):
            entry = next(iter(find(await self.eyes.look(), target)), None)
            if not (entry and (box := entry.widget.bounds)) or shown_part(entry) or box == last:
                return
            if not (panes := _panes(entry.ancestors())):
                return
            widget, pane = panes[0]
            (x, y), (wanted_x, wanted_y), last = pane.centre, box.centre, box
            dx = 0 if pane.holds(wanted_x, y) else wanted_x - x
            dy = 0 if pane.holds(x, wanted_y) else wanted_y - y
            try:
                await self.surface.scroll(Held(widget, (x, y)), dx, dy)
            except Unable:  # An app with no wheel may still take the target by its ref.
                return
            await self.eyes.settle()

    async def _point(self, action: steps.Pointing) -> None:
        if not isinstance(action, steps.Click) or action.at or action.modifiers:
            require(self.surface.capabilities, action, "pointer")
        held = await self._hold(action.target, uses=not isinstance(action, steps.Hover))
        if action.at:
            if not (box := held.widget.bounds):
                raise Hindered("it has no bounds.")
            held = Held(held.widget, (box.x + action.at[0], box.y + action.at[1]))
        if isinstance(action, steps.Hover):
            await self.surface.hover(held, action)
        else:
            await self.surface.click(held, action)

    async def _press(self, action: steps.Press) -> None:
        require(self.surface.capabilities, action, "keys")
        key = key_named(action.key)
        held = await self._hold(action.target) if action.target else None
        if action.target and held and _acts_on_a_click(held.widget):
            await self._tab_to(action.target)
            held = None
        await self.surface.press(key, held)

    async def _tab_to(self, target: Target) -> None:
        stops: list[object] = []
        while True:
            root = await self.eyes.look()
            entry = self._only(root, target)
            if entry and any("focused" in each.widget.states for each in entry.walk()):
                return
            stops.append([each.ref for each in root.walk() if "focused" in each.widget.states])
            if stops.count(stops[-1]) > MOST_RETURNS or len(stops) > MOST_TABS:
                raise Hindered("Tab does not bring the focus to it, as far as the app's tree tells.")
            await self.surface.press("Tab", None)
            await self.eyes.settle()

    async def _field(self, target: Target, roles: frozenset[str]) -> Held:
        held = await self._hold(target)
        if held.widget.role not in roles:
            raise Hindered("it is not a field.")
        if "readonly" in held.widget.states:
            raise Hindered("it is read-only.")
        return held

    async def _set(self, action: steps.SetValue) -> None:
        held = await self._field(action.target, FIELDS | TOGGLES)
        if isinstance(action.value, bool) != (held.widget.role in TOGGLES):
            raise Hindered(
                "true and false are for checkboxes, radio buttons and switches, which take nothing else."
            )
        if not isinstance(action.value, bool):
            await self.surface.set_value(held, str(action.value))
        elif ("checked" in held.widget.states) != action.value:
            await self.surface.click(held, steps.Click(target=action.target))

    async def _select(self, action: steps.Select) -> None:
        held = await self._hold(action.target)
        if held.widget.role != "listbox" and "expanded" not in held.widget.states:
            await self.surface.click(held, steps.Click(target=action.target))
            await self.eyes.settle()
        for option in action.options:
            root = await self.eyes.look()
            targets = [*(Target(role=role, name=option) for role in OPTION_ROLES), Target(name=option)]
            item = next((each for each in targets if len(find(root, each)) == 1), targets[0])
            await self._point(steps.Click(target=item))
            await self.eyes.settle()

    async def _drag(self, action: steps.Drag) -> None:
        require(self.surface.capabilities, action, "pointer")
        if action.to:
            await self._hold(action.to, uses=False)
        held = await self._hold(action.target)
        # Reaching the target may have scrolled the other end away.
        to = await self._hold(action.to, uses=False, may_scroll=False) if action.to else None
        await self.surface.drag(held, to, action.dx, action.dy)

    async def _scroll(self, action: steps.Scroll) -> None:
        if action.target and not (action.dx or action.dy):
            await self._hold(action.target, uses=False)
            return
        require(self.surface.capabilities, action, "pointer")
        held = await self._hold(action.target, uses=False) if action.target else None
        await self.surface.scroll(held or _main_pane(await self.eyes.look()), action.dx, action.dy)

    async def _hold(self, target: Target, uses: bool = True, may_scroll: bool = True) -> Held:
        end, tries = time.monotonic() + protocol.PATIENCE_SECONDS, 0
        while True:
            root, problem = await self.eyes.look(), None
            if entry := self._only(root, target):
                reach = aim(root, entry)
                if may_scroll and not reach and entry.widget.bounds:
                    await self.bring_into_view(target)
                    may_scroll = False
                    continue
                if not (problem := _problem(root, entry, reach, uses)):
                    if isinstance(reach, Entry):  # Covered, which does not matter to this step.
                        reach = box.centre if (box := shown_part(entry)) else None
                    return Held(entry.widget, reach)
            if (tries := tries + 1) >= LEAST_TRIES and time.monotonic() > end:
                raise Hindered(problem) if problem else ActionError(f"There is no {target} on the screen.")
            await asyncio.sleep(POLL_SECONDS)

    def _only(self, root: Entry, target: Target) -> Entry | None:
        if pin := next((each for each in self.pinned if each.target == target), None):
            if entry := next((each for each in root.walk() if each.ref == pin.id), None):
                return entry
            raise ActionError(f"{pin.label} is no longer on the screen.")
        found = find(root, target)
        if len(found) > 1:
            listed = ", ".join(map(_told, found[:MAX_MATCHES_LISTED]))
            more = ", …" if len(found) > MAX_MATCHES_LISTED else ""
            raise ActionError(f"{target} matches {len(found)} elements: {listed}{more}. Add within or nth.")
        if not found:
            return None
        # The words on a button stand for the button.
        owners = (each for each in found[0].ancestors() if found[0].role == "text" and each.role in CONTROLS)
        return next((each for each in owners if each.role not in FIELDS), found[0])


def _acts_on_a_click(widget: Widget) -> bool:
    return widget.role not in TYPED and is_control(widget)


def _problem(root: Entry, entry: Entry, reach: Point | Entry | None, uses: bool) -> str | None:
    if not entry.is_visible:
        return "it is hidden."
    if not uses:
        return None
    if any("disabled" in each.widget.states for each in (entry, *entry.ancestors())):
        return "it is disabled."
    cover = modal_over(root, entry) or (reach if isinstance(reach, Entry) else None)
    return f"it is covered by {_told(cover)}." if cover else None


def _told(entry: Entry) -> str:
    words = one_line(entry.name or entry.text, 60)
    return f'{entry.role} "{words}"' if words else entry.role


def _panes(entries: Iterable[Entry]) -> list[tuple[Widget, Bounds]]:
    """Those that scroll and are in view, with how much of each is."""
    scrolling = (each for each in entries if "scrollable" in each.widget.states and each.is_visible)
    return [(each.widget, box) for each in scrolling if (box := shown_part(each))]


def _main_pane(root: Entry) -> Held:
    window = (root.widget, root.widget.bounds)
    widget, box = max(_panes(root.walk()), key=lambda each: each[1].width * each[1].height, default=window)
    return Held(widget, box.centre if box else None)
