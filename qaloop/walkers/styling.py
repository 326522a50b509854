"""How a page adapts to widths and themes."""

from dataclasses import dataclass

from qaloop.drivers.protocol import Driver, Scriptable
from qaloop.walkers.in_page import DOM, SHARED
from qaloop.walkers.widths import NARROWEST, WIDEST


@dataclass(frozen=True)
class Styling:
    breakpoints: tuple[int, ...] = ()
    """The widths at which its style sheets, or its scripts, begin a new layout."""
    asks_for_theme: bool = False
    """A script has asked for the system's theme."""
    palette: str = ""
    """Differs between two themes that look different."""


async def styling_of(driver: Driver, sweep_id: str | None = None) -> Styling:
    if not isinstance(driver, Scriptable):
        return Styling()
    answer = (await driver.evaluate(DOM / "styling.js", sweep_id, SHARED))[0]
    breakpoints = tuple(width for width in answer["breakpoints"] if NARROWEST < width <= WIDEST)
    return Styling(breakpoints, answer["asksForTheme"], answer["palette"])
