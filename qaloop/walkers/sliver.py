"""No layout exists only in a sliver of widths, where two media queries overlap or leave a gap."""

import json
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from qaloop.drivers.protocol import Scriptable
from qaloop.walkers.in_page import SHARED, Suspect, Wording, blocked_looks, faults_of
from qaloop.walkers.protocol import Screen, Walk, Walker
from qaloop.walkers.styling import styling_of

WIDEST_SLIVER = 5
"""No one designs a layout for fewer widths than this."""


async def walk(screen: Screen) -> Walk:
    driver, here = screen.driver, screen.driver.condition
    if not isinstance(driver, Scriptable):
        return Walk(0)
    breakpoints = (screen.sweep or await styling_of(driver)).breakpoints
    examined = 1 + len(breakpoints)  # A page with no breakpoint has one layout, and so no sliver.
    span = next(((start, end) for start, end in pairwise(breakpoints) if start <= here.width < end), None)
    if not span or span[1] - span[0] > WIDEST_SLIVER:
        return Walk(examined)

    sweep_id = screen.sweep and screen.sweep.id
    readings: list[dict[str, Any]] = []
    for width in (span[0] - 1, span[1], here.width):
        await driver.set_condition(here.model_copy(update={"width": width}))
        answers = await driver.evaluate(Path(__file__).with_suffix(".js"), sweep_id, SHARED)
        readings.append(json.loads(answers[0]))
    *neighbours, sliver = readings
    odd = [
        Suspect(**part["suspect"] | {"template": "breakpoints", "facts": {"span": span}})
        for name, part in sliver.items()
        if all(name in other and other[name]["rows"] != part["rows"] for other in neighbours)
    ]
    if "style" in blocked_looks(driver.signals):
        return Walk(examined, unsure=frozenset(suspect.id for suspect in odd))
    return Walk(examined, await faults_of(screen, odd, _word))


def _word(suspects: Sequence[Suspect]) -> Wording:
    start, end = suspects[0].facts["span"]
    return Wording(
        title=f"The layout around {suspects[0]} jumps out of place",
        expected=f"The layout is the one used at {start - 1} px or the one used at {end} px.",
        actual="It is like neither, because two media queries overlap or leave a gap here.",
        severity="minor",
    )


walker = Walker("sliver", walk, category="layout")
