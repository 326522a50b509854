"""Tab never stops on something that cannot be seen."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from qaloop.core.targets import Target
from qaloop.walkers.in_page import Suspect, Wording, faults_of
from qaloop.walkers.keyboard.tabbing import PAGE, does_focus_show, screen_stops, tab_to
from qaloop.walkers.protocol import Fault, Screen, Walk, Walker
from qaloop.walkers.wording import and_others

MOST_TRIED = 3
"""Of the stops that one box hides."""


async def walk(screen: Screen) -> Walk:
    examined, suspects = await screen_stops(screen, "unseenStops")
    hidden: list[Suspect] = []
    for _, copies in groupby(suspects, lambda suspect: suspect.template):
        group = list(copies)
        for index, suspect in enumerate(group[:MOST_TRIED]):
            if screen.is_first_time("hidden-focus", suspect.template, suspect.text) and await _is_hidden(
                screen, suspect
            ):
                hidden += group[index:]
                break
    selectors = {suspect.id: suspect.path for suspect in hidden}
    return Walk(
        examined, tuple(_by_selector(each, selectors) for each in await faults_of(screen, hidden, _word))
    )


def _by_selector(fault: Fault, selectors: dict[str, str]) -> Fault:
    """The usual fix hides the element for good, which takes away its role and its name."""
    first, *others = fault.culprits
    return replace(fault, culprits=(replace(first, target=Target(css=selectors[first.id])), *others))


async def _is_hidden(screen: Screen, suspect: Suspect) -> bool:
    driver = screen.driver
    return (
        await tab_to(driver, suspect.id)
        and bool(await PAGE.one(driver, "isUnseen", suspect.id))
        and not await does_focus_show(driver)
    )


def _word(suspects: Sequence[Suspect]) -> Wording:
    return Wording(
        title=f"Tab reaches {suspects[0]}, which is hidden",
        expected="Tab stops only on what can be seen.",
        actual="The focus goes to it, and nothing on the screen shows where it is." + and_others(suspects),
        severity="minor",
    )


walker = Walker("hidden-focus", walk, acts=True, blames_the_unseen=True, category="accessibility")
