"""Whether a request that qaloop blocked may be why a page misbehaves. If so, the app cannot be blamed.

Most blocked scripts are analytics, which a page does not need. So a blocked script is an excuse only where
something points to it, such as a missing global. Blocked data may be behind nearly anything.
"""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from qaloop.core.signals import Signal
from qaloop.core.urls import origin_of
from qaloop.drivers.protocol import Driver
from qaloop.walkers.page_script import Script

PAGE = Script((Path(__file__).with_suffix(".js"),))
DATA = ("fetch", "xhr", "eventsource", "websocket")
OF_UNDEFINED = re.compile(r"properties of undefined \((?:reading|setting) '(.*)'\)")
FROM_THE_LANGUAGE = re.compile(r"(Type|Range|Syntax|Reference|URI)Error")
LACKS_A_NAME = re.compile(r"is not defined|is not a (function|constructor)|Cannot destructure|Class extends")
ASKS_FOR_A_LIBRARY = re.compile(r"load|import|requir|missing|available|defined|not found", re.I)
"""Of an error that a script throws on purpose, as in "This plugin requires jQuery"."""
NO_MESSAGE = re.compile(r"\W*(object )?(\w*Event|Object|undefined)?\W*")
"""A promise was rejected with something that is no error, as a script loader's is with its event."""
NOT_ABOUT_DATA = re.compile(r"^(ReferenceError|RangeError)")


async def doubt_about_error(driver: Driver, error: Signal) -> str:
    """A sentence with the remedy, or nothing if the error is the app's own."""
    earlier = driver.signals[: driver.signals.index(error)]
    if (scripts := _blocked(earlier, "script")) and await _may_lack_a_library(driver, error.text, scripts):
        return _remedy(scripts)
    return "" if NOT_ABOUT_DATA.search(error.text) else _remedy(_blocked(earlier, *DATA))


async def doubt_about_element(driver: Driver, element: str | None) -> str:
    """The same, for an element that does nothing or shows the wrong thing. It is given by its id."""
    if data := _blocked(driver.signals, *DATA):
        return _remedy(data)
    if not (scripts := _blocked(driver.signals, "script")):
        return ""
    for error in (each for each in driver.signals if each.kind == "script-error"):
        if doubt := await doubt_about_error(driver, error):
            return doubt
    is_awaited = await PAGE.one(driver, "mayAwaitScript", element, [each.url for each in scripts])
    return _remedy(scripts) if is_awaited else ""


def doubt_about_anything(driver: Driver) -> str:
    """For a failure that leaves no clue to its cause."""
    return _remedy(_blocked(driver.signals, "script", *DATA))


def _blocked(signals: Sequence[Signal], *resources: str) -> list[Signal]:
    kinds = ("blocked-origin", "blocked-write")
    return [each for each in signals if each.kind in kinds and each.resource in resources]


async def _may_lack_a_library(driver: Driver, error: str, scripts: Sequence[Signal]) -> bool:
    """The browser tells errors apart by their text alone."""
    if member := OF_UNDEFINED.search(error):  # Alike for `window.stats.track` and for `basket.total`.
        return any(await PAGE.each_frame(driver, "followsMissingGlobal", member[1]))
    if "properties of null" in error:
        return any(await PAGE.each_frame(driver, "looksIntoAnEmptyBox"))
    if NO_MESSAGE.fullmatch(error) or await PAGE.one(driver, "namesAScript", error, [s.url for s in scripts]):
        return True
    is_thrown_by_hand = not FROM_THE_LANGUAGE.match(error) or "import" in error
    return bool((ASKS_FOR_A_LIBRARY if is_thrown_by_hand else LACKS_A_NAME).search(error))


def _remedy(blocked: Sequence[Signal]) -> str:
    if origins := sorted({origin_of(each.url) for each in blocked if each.kind == "blocked-origin"}):
        listed = ", ".join(json.dumps(each) for each in origins)
        return f"The cause may be a request that was blocked. To allow it, add {listed} to app.origins."
    return f"The cause may be that {blocked[0].text} was blocked." if blocked else ""
