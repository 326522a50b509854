"""The layout holds when its words grow, and when they run from right to left."""

from dataclasses import replace
from pathlib import Path

from qaloop.walkers.in_page import named
from qaloop.walkers.page_script import Script
from qaloop.walkers.protocol import Fault, Screen, Walk, Walker
from qaloop.walkers.registry import walker_named

PAGE = Script((Path(__file__).with_suffix(".js"),))
LAYOUT = ("cut-off", "overlap", "spill", "sideways-scroll", "unreachable")
LANGUAGES = {"longer": "With longer words", "right-to-left": "From right to left"}


async def walk(screen: Screen) -> Walk:
    examined, plain = await _layout(screen)
    known = {each.id for fault in plain for each in fault.culprits}
    faults = []
    for language, lead in LANGUAGES.items():
        if screen.only_fault and not screen.only_fault.startswith(language):
            continue
        await PAGE.each_frame(screen.driver, "speak", language)
        await screen.driver.set_condition(screen.driver.condition)
        found = [each for each in (await _layout(screen))[1] if each.culprits[0].id not in known]
        known |= {each.id for fault in found for each in fault.culprits}
        if not screen.only_fault:  # A replay leaves the fault in sight, for its picture.
            await PAGE.each_frame(screen.driver, "speakPlainly")
        for fault in found:
            named_fault = await named(screen.driver, fault) if screen.names_culprits else fault
            title = f"{lead}, {named_fault.culprits[0].label} does not fit"
            faults.append(
                replace(named_fault, kind=f"{language} {fault.kind}", title=title, severity="minor")
            )
    return Walk(examined, tuple(faults))


async def _layout(screen: Screen) -> tuple[int, list[Fault]]:
    walks = [await walker_named(name).walk(replace(screen, names_culprits=False)) for name in LAYOUT]
    return max(each.examined for each in walks), [f for each in walks for f in each.faults if f.culprits]


walker = Walker(
    "pseudo-language", walk, acts=True, is_wanted=lambda config: config.languages.pseudo, category="layout"
)
