"""Knowing a screen again, so that a way back to it can take the place of a clean start."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from qaloop.core.errors import ActionError
from qaloop.core.flow import Flow
from qaloop.drivers.protocol import Driver, Scriptable
from qaloop.screens.view import View, digest

STORED = Path(__file__).with_name("stored.js")
_TIMES = re.compile(r"\d+ ?\w* ago|\d+:\d\d(:\d\d)?")


@dataclass(frozen=True)
class Landmark:
    """All that can be seen of the state in which the app stands."""

    url: str
    parts: str
    stored: str | None
    signals: tuple[str, ...]


async def landmark_of(driver: Driver, view: View) -> Landmark:
    parts = digest(
        _TIMES.sub("", f"{spot.node.role}|{spot.node.name}|{spot.node.value}|{spot.is_veiled}")
        + f"|{sorted(set(spot.node.states) - {'focused'})}"
        for spot in view.spots
    )
    signals = tuple(each.text for each in driver.signals if each.kind not in ("blocked-origin", "unsettled"))
    return Landmark(view.url, parts, await read_stored(driver), signals)


async def read_stored(driver: Driver) -> str | None:
    """None where that cannot be told."""
    with suppress(ActionError):
        if isinstance(driver, Scriptable):
            stored: str | None = (await driver.evaluate(STORED))[0]
            return stored
    return None


def leads_to(start: Flow, route: Flow) -> bool:
    return start.condition == route.condition and start.steps == route.steps[: len(start.steps)]
