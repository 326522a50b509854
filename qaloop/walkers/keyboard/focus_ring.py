"""Something on the screen shows which control has the focus."""

from collections.abc import Sequence

from qaloop.walkers.in_page import Suspect, Wording, faults_of
from qaloop.walkers.keyboard.tabbing import PAGE, does_focus_show, screen_stops, tab_to
from qaloop.walkers.protocol import Screen, Walk, Walker
from qaloop.walkers.wording import and_others

MOST_TRIED = 8
"""Each try takes two screenshots."""


async def walk(screen: Screen) -> Walk:
    examined, suspects = await screen_stops(screen, "ringlessStops")
    copies: dict[tuple[str, str], list[Suspect]] = {}
    for suspect in suspects:
        copies.setdefault((suspect.template, suspect.facts["copy"]), []).append(suspect)
    ringless: list[Suspect] = []
    unsure: set[str] = set()
    tries = 0
    for (rule, copy), group in copies.items():
        if any(each.template == rule for each in ringless):
            continue
        if tries >= MOST_TRIED or not screen.is_first_time("focus-ring", rule, copy):
            unsure |= {each.id for each in group}
            continue
        tries += 1
        first = group[0].id
        if not (await tab_to(screen.driver, first) and await PAGE.one(screen.driver, "isInSight", first)):
            unsure.add(first)
        elif not await does_focus_show(screen.driver):
            ringless += group
    return Walk(examined, await faults_of(screen, ringless, _word), frozenset(unsure))


def _word(suspects: Sequence[Suspect]) -> Wording:
    return Wording(
        title=f"Nothing shows that {suspects[0]} has the focus",
        expected="A control that Tab has reached looks different, for instance by an outline.",
        actual="Not one pixel of the screen changes." + and_others(suspects),
        severity="minor",
    )


walker = Walker("focus-ring", walk, varies_with_size=False, acts=True, category="accessibility")
