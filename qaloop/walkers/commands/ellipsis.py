"""An ellipsis stands on exactly those commands that ask for more before they act."""

import re

from qaloop.core.errors import ActionError, WriteBlocked
from qaloop.screens.controls import controls_of
from qaloop.screens.data_guard import guarded_call
from qaloop.screens.spots import FIELDS, TOGGLES
from qaloop.screens.view import read_view
from qaloop.screens.words import destroys, leaves
from qaloop.walkers.commands.listing import Command, Palette, choose, menu_commands, open_menu
from qaloop.walkers.protocol import Fault, Screen, Walk, Walker

A_WINDOW_IS_THE_POINT = re.compile(r"\b(settings|preferences|options|properties|about|help|palette)\b", re.I)
"""Style guides disagree about these."""


async def walk(screen: Screen) -> Walk:
    config = screen.config.commands
    if not config:
        return Walk(0)
    commands = [each for menu in config.menus for each in await menu_commands(screen, (menu,))]
    if config.palette and not commands:
        commands = [
            Command(label) for label in await (await Palette.open(screen.driver, config.palette)).search("")
        ]
    examined, faults = 0, []
    for command in commands:
        fault = _fault(command)
        is_unsafe = leaves(command.name) or (destroys(command.name) and not screen.can_undo)
        if screen.only_fault not in (None, fault.kind) or command.is_disabled or is_unsafe:
            continue
        asks = await _asks_for_more(screen, command, config.palette or "")
        examined += asks is not None
        if asks == (command.label == command.name) and not A_WINDOW_IS_THE_POINT.search(command.name):
            faults.append(fault)
    return Walk(examined, tuple(faults))


async def _asks_for_more(screen: Screen, command: Command, palette: str) -> bool | None:
    """None where it only asks whether to go on, or leads elsewhere: either way of writing those is right."""
    driver = screen.driver
    await screen.reset()
    before, signals = await read_view(driver), len(driver.signals)
    try:
        if command.path:
            items = await open_menu(driver, command.path)
        else:
            items = await (await Palette.open(driver, palette)).search("")
        async with guarded_call(driver, screen.can_undo, command.name):
            await choose(driver, items[command.label])
    except (ActionError, WriteBlocked, KeyError):
        return None
    natives = {signal.resource for signal in driver.signals[signals:] if signal.kind == "dialog"}
    after = await read_view(driver)
    known = {control.key for control in controls_of(before)}
    new = [control for control in controls_of(after) if control.key not in known]
    has_fields = any(each.node.role in FIELDS | TOGGLES for each in new if each.spot.is_in_dialog)
    if has_fields or natives & {"prompt", "file"}:
        return True
    is_unclear = len(new) > 1 or any(each.node.role in FIELDS for each in new) or after.url != before.url
    return None if is_unclear or "confirm" in natives else False


def _fault(command: Command) -> Fault:
    has_ellipsis = command.label != command.name
    return Fault(
        kind=f"ellipsis {command.name}",
        template=" > ".join(command.path) or "palette",
        title=f'The command "{command.label}" '
        + ("has an ellipsis, but asks for nothing" if has_ellipsis else "asks for more, but has no ellipsis"),
        expected="A command ends in an ellipsis if, and only if, it asks for more before it acts.",
        actual="It acts at once." if has_ellipsis else "It asks for more.",
        severity="minor",
    )


walker = Walker(
    "ellipsis",
    walk,
    varies_with_size=False,
    acts=True,
    is_app_wide=True,
    is_wanted=lambda config: config.commands is not None,
    category="usability",
)
