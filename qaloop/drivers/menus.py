"""Following a menu path with any driver's hover and click."""

from contextlib import suppress

from qaloop.core import steps
from qaloop.core.errors import ActionError
from qaloop.core.nodes import Element
from qaloop.core.polling import Poll
from qaloop.core.targets import Target
from qaloop.drivers import protocol
from qaloop.drivers.capabilities import Unable
from qaloop.drivers.protocol import Driver

ITEM_ROLES = ("menuitem", "menuitemcheckbox", "menuitemradio")
POLL_SECONDS = 0.05


async def follow_menu(driver: Driver, menu: steps.Menu) -> None:
    """Each item is hovered over, and clicked only if that does not bring up the next."""
    shown_before: set[str] = set()
    for label, following in zip(menu.items, [*menu.items[1:], None], strict=True):
        item = await driver.identify((await _await_item(driver, menu, label, shown_before)).id)
        if following:
            shown_before = {each.id for each in await _items(driver, following)}
            with suppress(Unable):  # An app that offers no hovering opens its menus by a click.
                await driver.perform(steps.Hover(target=item.target), [item])
            is_open = any("expanded" in each.states for each in await driver.find(item.target))
            if is_open or {each.id for each in await _items(driver, following)} - shown_before:
                continue
        await driver.perform(steps.Click(target=item.target, dialog=menu.dialog, answer=menu.answer), [item])


async def _await_item(driver: Driver, menu: steps.Menu, label: str, shown_before: set[str]) -> Element:
    """Waits for the item. One that has just appeared wins over another with the same label."""
    poll = Poll(protocol.PATIENCE_SECONDS, every=POLL_SECONDS)
    while not (items := await _items(driver, label)):
        if not await poll.again():
            raise ActionError(f'{menu}: there is no item "{label}".')
    return next((item for item in items if item.id not in shown_before), items[0])


async def _items(driver: Driver, label: str) -> list[Element]:
    """The likeliest first. An item's text may go on with a shortcut or an arrow."""
    whole = [Target(role=role, name=label) for role in (*ITEM_ROLES, "button", "link")]
    partial = [*(Target(role=role, text=label) for role in ITEM_ROLES), Target(text=label)]
    items = [each for target in (*whole, Target(name=label)) for each in await driver.find(target)]
    for target in partial:
        items += [each for each in await driver.find(target) if _is_labelled(each.text.strip(), label)]
    return [item for item in items if item.visible]


def _is_labelled(text: str, label: str) -> bool:
    rest = text.removeprefix(label).split("\n")[0].split()
    return text.startswith(label) and all("+" in word or not word[:2].isalpha() for word in rest)
