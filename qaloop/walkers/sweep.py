"""Runs the walkers on one screen at every size and theme."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from qaloop.core.conditions import STANDARD, Condition, Theme
from qaloop.walkers.protocol import Fault, Screen, Walker


@dataclass(frozen=True)
class Sighting:
    walker: str
    fault: Fault
    """As it was at the first of `conditions`."""
    conditions: tuple[Condition, ...]
    """Some at which it was seen, the most telling first."""
    widths: tuple[tuple[int, int], ...]
    themes: tuple[Theme, ...]


@dataclass(frozen=True)
class Sweep:
    sightings: tuple[Sighting, ...]
    conditions: tuple[Condition, ...]
    examined: dict[str, int]
    """The most elements that each walker examined at one condition."""


async def sweep(
    screen: Screen, walkers: Sequence[Walker], on_condition: Callable[[Condition], None] = lambda _: None
) -> Sweep:
    """Leaves the screen at the condition in which it found it."""
    first = screen.driver.condition
    seen: dict[tuple[str, str, str], tuple[Fault, list[Condition]]] = {}
    examined: Counter[str] = Counter()
    for condition in STANDARD:
        on_condition(condition)
        await screen.driver.set_condition(condition)
        for walker in walkers:
            walk = await walker.walk(screen)
            examined[walker.name] = max(examined[walker.name], walk.examined)
            for fault in walk.faults:
                seen.setdefault((walker.name, fault.kind, fault.template), (fault, []))[1].append(condition)
    await screen.driver.set_condition(first)
    sightings = tuple(
        Sighting(
            name,
            fault,
            tuple(conditions),
            tuple(sorted({(each.width, each.width) for each in conditions})),
            tuple(dict.fromkeys(each.theme for each in conditions)),
        )
        for (name, _, _), (fault, conditions) in seen.items()
    )
    return Sweep(sightings, STANDARD, dict(examined))
