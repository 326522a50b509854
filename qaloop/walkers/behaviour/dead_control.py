"""A click on a control does something."""

import re
from contextlib import suppress
from pathlib import Path

from qaloop.core.errors import ActionError, WriteBlocked
from qaloop.core.steps import Click, Hover
from qaloop.drivers.protocol import Driver, Identity
from qaloop.screens.controls import Control, controls_of
from qaloop.screens.data_guard import guarded
from qaloop.screens.filling import entry_for
from qaloop.screens.forms import forms_of
from qaloop.screens.places import is_in_page
from qaloop.screens.view import read_view
from qaloop.screens.words import destroys, leaves, masked
from qaloop.walkers.blocked import doubt_about_element
from qaloop.walkers.effects import has_effect
from qaloop.walkers.page_script import Script, changed_box
from qaloop.walkers.protocol import Fault, Screen, Walk, Walker
from qaloop.walkers.wording import sentence

PAGE = Script((Path(__file__).with_suffix(".js"),))
MOST_CLICKED = 12
MOST_NEIGHBOURS = 3
RING = 8
"""How far outside a control its own focus ring may be drawn, in pixels."""
MAY_DO_NOTHING = re.compile(
    r"\b(copy|paste|share|print|refresh|reload|reset|clear|undo|redo|stop|pause|top|today|(de)?select)\b",
    re.I,
)


async def walk(screen: Screen) -> Walk:
    driver = screen.driver
    start = await read_view(driver)
    examined, controls = await _candidates(screen)
    faults: dict[str, Fault] = {}
    unsure: set[str] = set()
    doubt = ""
    for control, identity in controls:
        try:
            now = await read_view(driver)
            if (now.url, now.features) != (start.url, start.features):
                await screen.reset()
            if not await _is_dead(screen, control, identity):
                continue
            # The control may have a new id, after a reset.
            element = next((each.id for each in await driver.find(identity.target)), None)
            if why := await doubt_about_element(driver, element):
                doubt = sentence(f"{control} does nothing. {why}")
            else:
                faults.setdefault(
                    identity.template + masked(control.name),
                    _fault(control, identity, bool(driver.condition.device)),
                )
        except (ActionError, WriteBlocked):
            unsure.add(identity.id)
    return Walk(examined, tuple(faults.values()), frozenset(unsure), doubt=doubt)


def is_meant_to_act(control: Control) -> bool:
    node = control.node
    is_button = node.role in ("button", "tab", "menuitem") or (
        node.role == "link" and is_in_page(node.url or "#")
    )
    return is_button and bool(control.name) and {"selected", "pressed", "checked"}.isdisjoint(node.states)


async def _candidates(screen: Screen) -> tuple[int, list[tuple[Control, Identity]]]:
    """Unless asked about one, it leaves alone what could destroy data, or end the login."""
    controls = [each for each in controls_of(await read_view(screen.driver)) if is_meant_to_act(each)]
    if not screen.only:
        controls = [each for each in controls if not (destroys(each.name) or leaves(each.name))][
            :MOST_CLICKED
        ]
    found = []
    for control in controls:
        with suppress(ActionError):
            identity = await screen.driver.identify(control.node.ref or "")
            if not screen.only or identity.id in screen.only:
                found.append((control, identity))
                if screen.only:
                    break
    return len(screen.only or found), [each for each in found if not await _has_an_excuse(screen, *each)]


async def _has_an_excuse(screen: Screen, control: Control, identity: Identity) -> bool:
    excuse = await PAGE.one(screen.driver, "excuseOf", identity.id)
    return bool(excuse and not (excuse == "submits" and screen.only)) or bool(
        MAY_DO_NOTHING.search(control.name)
    )


async def _is_dead(screen: Screen, control: Control, identity: Identity) -> bool:
    """It does nothing as things stand, nor once the form is filled in, nor after its neighbours."""
    driver, click = screen.driver, Click(target=identity.target)
    async with guarded(driver, screen.can_undo or bool(screen.only), [control]):
        if await _shows_anything(driver, click):
            return False
    controls = controls_of(await read_view(driver))
    forms = (form for form in forms_of(controls) if form.fields[0].spot.context == control.spot.context)
    entries = [entry for form in forms for field in form.fields if (entry := await entry_for(driver, field))]
    async with guarded(driver, screen.can_undo):
        for entry in entries:
            await driver.perform(entry)
        if entries and await has_effect(driver, click):
            return False
    for neighbour in _neighbours(control, controls):
        try:
            async with guarded(driver, screen.can_undo, [neighbour, control]):
                await driver.perform(Click(target=(await _found_again(driver, neighbour)).target))
                if await driver.find(identity.target) and await has_effect(driver, click):
                    return False
        except (ActionError, WriteBlocked):
            pass
        await screen.reset()
    return True


async def _shows_anything(driver: Driver, click: Click) -> bool:
    """A style sheet alone may open a menu on hover or focus, and only pixels tell of that."""
    before = await read_view(driver)
    with suppress(ActionError):  # Not every driver has a pointer.
        if not driver.condition.device:
            await driver.perform(Hover(target=click.target))
    if (await read_view(driver)).content != before.content:
        return True
    picture = await driver.screenshot()
    if await has_effect(driver, click):
        return True
    changed = changed_box(picture, await driver.screenshot())
    box = next((each.bounds for each in await driver.find(click.target)), None)
    if not (changed and box):
        return bool(changed)
    left, top, right, bottom = changed
    return max(box.x - left, box.y - top, right - box.x - box.width, bottom - box.y - box.height) > RING


def _neighbours(control: Control, controls: list[Control]) -> list[Control]:
    """Such as Next for Previous, or List for Grid."""
    keys = [each.key for each in controls]
    here = keys.index(control.key) if control.key in keys else 0
    near = sorted(controls, key=lambda each: abs(keys.index(each.key) - here))[1 : 1 + MOST_NEIGHBOURS]
    return [
        each
        for each in near
        if each.spot.context == control.spot.context
        and (is_meant_to_act(each) or each.node.role in ("checkbox", "option"))
        and not (destroys(each.name) or leaves(each.name))
    ]


async def _found_again(driver: Driver, control: Control) -> Identity:
    again = next((each for each in controls_of(await read_view(driver)) if each.key == control.key), control)
    return await driver.identify(again.node.ref or "")


def _fault(control: Control, identity: Identity, is_on_phone: bool) -> Fault:
    return Fault(
        kind="no-effect",
        template=f"{identity.template} {masked(control.name).partition(' ')[0]}",
        title=sentence(f"{control} does nothing" + (" on a phone" if is_on_phone else "")),
        expected="A click on it has an effect.",
        actual="Nothing changes on the screen, nothing is stored, and nothing is sent.",
        severity="major",
        culprits=(identity,),
    )


walker = Walker("dead-control", walk, varies_with_size=False, acts=True)
