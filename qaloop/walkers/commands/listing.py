"""The commands that an app's palette and menus offer."""

import re
from dataclasses import dataclass

from qaloop.core.errors import ActionError
from qaloop.core.nodes import Node
from qaloop.core.steps import Click, Press, Type
from qaloop.core.targets import Target
from qaloop.drivers.protocol import Driver, Scriptable
from qaloop.screens.spots import Spot
from qaloop.screens.view import View, read_view
from qaloop.walkers.protocol import Screen

ITEMS = ("option", "menuitem", "menuitemcheckbox", "menuitemradio")
PLAIN_ITEMS = ("button", "link", "listitem", "generic")
"""For an app that gives its commands no role of their own."""
SHORTCUT = re.compile(r"\s*(\(?((Ctrl|Control|Cmd|Alt|Shift|Meta)\s?\+|[⌘⌥⇧⌃]).*|\sF\d{1,2}|[▸▶›>])$")
ELLIPSIS = re.compile(r"\s*(…|\.\.\.)$")
DEEPEST_MENU = 3


@dataclass(frozen=True)
class Command:
    label: str
    """As written, but for its shortcut."""
    path: tuple[str, ...] = ()
    """The menus that lead to it; none for a command of the palette."""
    is_disabled: bool = False

    @property
    def name(self) -> str:
        return ELLIPSIS.sub("", self.label)


class Palette:
    def __init__(self, driver: Driver, field: Target, closed: View) -> None:
        self._driver, self._field, self._closed = driver, field, closed

    @classmethod
    async def open(cls, driver: Driver, key: str) -> "Palette":
        closed = await read_view(driver)
        await driver.perform(Press(key=key))
        fields = (
            node for node in (await driver.tree()).walk() if node.role in ("textbox", "searchbox", "combobox")
        )
        if not (field := next((node for node in fields if "focused" in node.states), None)):
            raise ActionError(f"{key} (walkers.commands.palette) opens no field to type a command into.")
        return cls(driver, (await driver.identify(field.ref or "")).target, closed)

    async def search(self, text: str) -> dict[str, Node]:
        await self._driver.perform(Type(target=self._field, text=text))
        return _items(await read_view(self._driver), self._closed)


async def menu_commands(screen: Screen, path: tuple[str, ...]) -> list[Command]:
    """Those of one menu and its submenus. Only an item that is marked as a submenu is opened."""
    await screen.reset()
    items = await open_menu(screen.driver, path)
    commands = []
    for label, node in items.items():
        if len(path) < DEEPEST_MENU and await _opens_a_menu(screen.driver, node):
            commands.append(Command("", (*path, label)))
        else:
            commands.append(Command(label, path, "disabled" in node.states))
    return [
        each
        for command in commands
        for each in ([command] if command.label else await menu_commands(screen, command.path))
    ]


async def open_menu(driver: Driver, path: tuple[str, ...]) -> dict[str, Node]:
    view = await read_view(driver)
    items = {_label(spot): spot.node for spot in reversed(view.spots) if spot.is_control}
    for label in path:
        if label not in items:
            raise ActionError(f'There is no menu "{label}" (walkers.commands.menus) on the first screen.')
        await choose(driver, items[label])
        view, before = await read_view(driver), view
        items = _items(view, before)
    return items


async def choose(driver: Driver, item: Node) -> None:
    await driver.perform(Click(target=(await driver.identify(item.ref or "")).target))


async def _opens_a_menu(driver: Driver, item: Node) -> bool:
    if item.name.endswith(tuple("▸▶›>")):
        return True
    if not isinstance(driver, Scriptable):
        return False
    openers = await driver.find(Target(css="[aria-haspopup=menu], [aria-haspopup=true]"))
    return (await driver.identify(item.ref or "")).id in {each.id for each in openers}


def _items(view: View, before: View) -> dict[str, Node]:
    known = {spot.node.ref for spot in before.spots}
    new = [spot for spot in view.spots if spot.node.ref not in known and spot.name]
    items = [spot for spot in new if spot.node.role in ITEMS] or [
        spot for spot in new if spot.node.role in PLAIN_ITEMS and (spot.is_control or not spot.node.children)
    ]
    return {_label(spot): spot.node for spot in items}


def _label(spot: Spot) -> str:
    return SHORTCUT.sub("", spot.name)
