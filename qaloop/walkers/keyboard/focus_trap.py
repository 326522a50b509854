"""The keyboard can leave whatever it can enter."""

from collections.abc import Sequence
from contextlib import suppress

from qaloop.core.errors import ActionError
from qaloop.core.steps import Press
from qaloop.drivers.protocol import Driver
from qaloop.walkers.in_page import Suspect, Wording, faults_of
from qaloop.walkers.keyboard.tabbing import PAGE, screen_stops
from qaloop.walkers.protocol import Screen, Walk, Walker

LONGEST_LOOP = 25
MOST_TRIED = 4
MOST_ADVICE = 4


async def walk(screen: Screen) -> Walk:
    examined, suspects = await screen_stops(screen, "meddlingStops")
    trapped: list[Suspect] = []
    passed: set[str] = set()
    unsure: set[str] = set()
    for suspect in suspects[:MOST_TRIED]:
        if suspect.id in passed or not screen.is_first_time("focus-trap", suspect.template):
            continue
        # Another trap may hold the focus already.
        if await PAGE.one(screen.driver, "enterTrap", suspect.id) and (loop := await _trap(screen.driver)):
            passed |= loop
            if await PAGE.one(screen.driver, "advisesADoublePress"):  # Two steps may be too slow for that.
                unsure |= loop
            elif suspect.id in loop:
                trapped.append(suspect)
        await PAGE.each_frame(screen.driver, "leaveTrap")
    return Walk(examined, await faults_of(screen, trapped, _word), frozenset(unsure))


async def _trap(driver: Driver) -> set[str]:
    """The stops that the focus goes round in, whatever a person tries. Empty if it gets out."""
    if not ((loop := await _loop(driver, "Tab")) and await _loop(driver, "Shift+Tab")):
        return set()
    for _ in loop:  # A link in the trap may show the way out.
        await driver.perform(Press(key="Tab"))
        if (await PAGE.one(driver, "placeInTrap") or {}).get("isLink"):
            await driver.perform(Press(key="Enter"))
    advised = list(dict.fromkeys(await PAGE.all(driver, "advisedKeys")))[:MOST_ADVICE]
    for key in ("Escape", *advised):
        with suppress(ActionError):  # The page's words name no key after all.
            await driver.perform(Press(key=key))
            if not await _loop(driver, "Tab") & loop:
                return set()
    return loop


async def _loop(driver: Driver, key: str) -> set[str]:
    passed: list[str] = []
    for _ in range(LONGEST_LOOP):
        await driver.perform(Press(key=key))
        if not (at := (await PAGE.one(driver, "placeInTrap") or {}).get("at")):
            break
        # Some stops, such as a date field, take several presses to cross.
        if passed.count(at) >= (1 if passed[-1:] != [at] else 7):
            return set(passed[passed.index(at) :])
        passed.append(at)
    return set()


def _word(suspects: Sequence[Suspect]) -> Wording:
    return Wording(
        title=f"The keyboard gets stuck at {suspects[0]}",
        expected="Tab, Shift+Tab or Escape moves the focus on, or the page says which key does.",
        actual="The focus keeps coming back, so the rest of the page cannot be reached without a pointer.",
        severity="major",
    )


walker = Walker("focus-trap", walk, varies_with_size=False, acts=True, category="accessibility")
