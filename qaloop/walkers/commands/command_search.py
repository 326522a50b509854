"""The palette finds every command by its name as written."""

from qaloop.walkers.commands.listing import Command, Palette, menu_commands
from qaloop.walkers.protocol import Fault, Screen, Walk, Walker


async def walk(screen: Screen) -> Walk:
    config = screen.config.commands
    if not (config and config.palette):
        return Walk(0)
    commands = [each for menu in config.menus for each in await menu_commands(screen, (menu,))]
    if commands:
        await screen.reset()
    palette = await Palette.open(screen.driver, config.palette)
    listed = [Command(label) for label in await palette.search("")]
    names = dict.fromkeys(each.name for each in (*listed, *commands) if not each.is_disabled)
    faults = []
    for name in names:
        fault = _fault(name)
        if screen.only_fault in (None, fault.kind):
            found = await palette.search(name)
            if not any(name.casefold() in label.casefold() for label in found):
                faults.append(fault)
    return Walk(len(names), tuple(faults))


def _fault(name: str) -> Fault:
    return Fault(
        kind=f"not-found {name}",
        template="palette",
        title=f'The command palette does not find "{name}"',
        expected="Typing a command's name, as the app writes it, lists that command.",
        actual=f'After typing "{name}", it is not listed.',
        severity="minor",
    )


walker = Walker(
    "command-search",
    walk,
    varies_with_size=False,
    acts=True,
    is_app_wide=True,
    is_wanted=lambda config: bool(config.commands and config.commands.palette),
)
