"""Runs the walkers on one screen at every size and theme, and finds each fault's exact range of widths."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from uuid import uuid4

from qaloop.core.conditions import STANDARD, THEMES, Condition, Theme
from qaloop.walkers import widths
from qaloop.walkers.in_page import named
from qaloop.walkers.looks import Bug, Looks, is_swept
from qaloop.walkers.protocol import Fault, Screen, SweepNotes, Walker
from qaloop.walkers.sightings import Sighting, saying_where, worth_telling
from qaloop.walkers.styling import styling_of
from qaloop.walkers.widths import PHONE, SHORT, TALL

__all__ = ["Sighting", "Sweep", "sweep"]

MOST_SPLITS = 200
"""For one band. Beyond it the ranges stay true, but may be a little narrower than the fault."""


@dataclass(frozen=True)
class Sweep:
    sightings: tuple[Sighting, ...]
    conditions: tuple[Condition, ...]
    examined: dict[str, int]
    """The most elements that each walker examined at one condition."""
    unseen_theme: Theme | None = None
    """The app picks its theme as it starts, and did not follow the switch to this one.

    To cover it, start afresh in that theme and sweep with `themes` set to it alone.
    """


async def sweep(
    screen: Screen,
    walkers: Sequence[Walker],
    on_condition: Callable[[Condition], None] = lambda _: None,
    themes: Sequence[Theme] = THEMES,
) -> Sweep:
    """Covers the screen's own theme and the other `themes`, and leaves it at the condition that it had.

    For an app's own theme switch, the caller works the switch and then passes that theme alone.
    """
    first, sweep_id, has = screen.driver.condition, uuid4().hex, screen.driver.capabilities
    walkers = [each.fitted_to(screen.driver) for each in walkers if not each.lacks(screen.driver)]
    if "sizes" not in has:
        walkers = [replace(each, varies_with_size=False) for each in walkers]
    styling = await styling_of(screen.driver, sweep_id)
    screen = replace(screen, sweep=SweepNotes(sweep_id, styling.breakpoints))
    looks = Looks(screen, on_condition)
    sweeper = _Sweeper(screen, walkers, looks, styling.breakpoints)
    await sweeper.cover(first.theme)
    unseen = None
    for theme in (theme for theme in themes if theme != first.theme and "themes" in has):
        await looks.move_to(first.model_copy(update={"theme": theme}))
        if styling.asks_for_theme and (await styling_of(screen.driver, sweep_id)).palette == styling.palette:
            unseen = theme
        else:
            await sweeper.cover(theme)
    await looks.move_to(first)
    sightings = worth_telling([sweeper.sighting_of(bug) for bug in sweeper.confirmed])
    swept = {walker.name for walker in walkers if is_swept(walker)}
    sightings = [saying_where(each, "dom" in has) if each.walker in swept else each for each in sightings]
    return Sweep(tuple(sightings), tuple(looks.at), dict(looks.examined), unseen)


@dataclass(frozen=True)
class _Band:
    """All the widths, at one height and in one theme."""

    base: Condition
    is_short: bool

    def at(self, width: int) -> Condition:
        height = SHORT if self.is_short else PHONE.height if width <= PHONE.width else TALL
        return self.base.model_copy(update={"width": width, "height": height})


class _Sweeper:
    """Searches the first band fully. Each later one is sampled, and searched for what is new in it."""

    def __init__(
        self, screen: Screen, walkers: Sequence[Walker], looks: Looks, breakpoints: Sequence[int]
    ) -> None:
        self.confirmed: dict[Bug, tuple[Condition, Fault]] = {}
        self._screen, self._looks, self._breakpoints = screen, looks, breakpoints
        self._walkers = {walker.name: walker for walker in walkers}
        self._first = screen.driver.condition
        self._bands: dict[Bug, _Band] = {}
        is_a_page = "dom" in screen.driver.capabilities
        self._narrowest = widths.NARROWEST if is_a_page else widths.NARROWEST_WINDOW

    async def cover(self, theme: Theme) -> None:
        is_first = theme == self._first.theme
        walkers = [each for each in self._walkers.values() if is_first or each.varies_with_theme]
        swept = [walker for walker in walkers if is_swept(walker)]
        base = self._first.model_copy(update={"theme": theme})
        await self._looks.glance(base, [walker for walker in walkers if not walker.varies_with_size])
        for condition, _ in list(self.confirmed.values()):
            await self._looks.glance(condition.model_copy(update={"theme": theme}), swept)
        for band in (_Band(base, is_short=False), _Band(base, is_short=True)):
            standard = {each.width for each in STANDARD if (each.height == SHORT) == band.is_short}
            for width in sorted(standard, key=lambda width: abs(width - base.width)):
                await self._looks.glance(band.at(width), [each for each in walkers if each.varies_with_size])
            if band.is_short:
                samples = {*standard, PHONE.width} if is_first else standard
            elif is_first:
                samples = {*widths.first_widths(self._breakpoints), self._narrowest}
            else:
                samples = widths.one_width_a_layout(self._breakpoints, standard)
            await self._search(band, samples, swept, follows_sides=is_first and not band.is_short)
        await self._confirm(theme)

    async def _search(
        self, band: _Band, samples: Collection[int], walkers: Sequence[Walker], follows_sides: bool
    ) -> None:
        if not walkers:
            return
        names = {walker.name for walker in walkers}
        plain: set[Bug] = set()

        def new_at(width: int) -> set[Bug]:
            faults = self._looks.at[band.at(width)].faults
            return {bug for bug in faults if bug.walker in names and bug not in self._bands}

        def reaching(width: int) -> set[Bug]:
            return new_at(width) | (self._looks.at[band.at(width)].traces & plain)

        def differ(low: int, high: int) -> bool:
            below, above = (self._looks.at[band.at(width)].sides for width in (low, high))
            has_turned = follows_sides and any(above.get(key, side) != side for key, side in below.items())
            return has_turned or reaching(low) != reaching(high)

        looked = set(samples)
        for width in sorted(looked):
            await self._looks.glance(band.at(width), walkers)
        if any(new_at(width) for width in looked):
            looked |= {self._narrowest, widths.WIDEST}
            for width in (widths.WIDEST, self._narrowest):
                await self._looks.glance(band.at(width), walkers)
        for _ in range(MOST_SPLITS):
            plain.update(*map(new_at, looked))
            if not (split := widths.next_split(looked, differ, self._breakpoints)):
                break
            looked.add(split)
            await self._looks.glance(band.at(split), walkers)
        self._bands |= {bug: band for width in sorted(looked) for bug in sorted(new_at(width))}

    async def _confirm(self, theme: Theme) -> None:
        """Looks again where each new fault shows best. One that was only passing is gone by now."""
        wanted: dict[Condition, list[Bug]] = {}
        for bug, band in self._bands.items():
            if band.base.theme == theme:
                width = widths.most_telling(self._seen_in(band, bug), self._breakpoints)
                wanted.setdefault(band.at(width), []).append(bug)
        for condition, bugs in wanted.items():
            walkers = [self._walkers[name] for name in dict.fromkeys(bug.walker for bug in bugs)]
            faults = await self._looks.study(condition, walkers)
            for bug in (bug for bug in bugs if bug in faults):
                fault = faults[bug]
                if self._screen.names_culprits:
                    fault = await named(self._screen.driver, fault)
                self.confirmed[bug] = condition, fault
        for condition, look in self._looks.at.items():
            for bug, fault in look.faults.items():
                if not is_swept(self._walkers[bug.walker]):
                    self.confirmed.setdefault(bug, (condition, fault))

    def _seen_in(self, band: _Band, bug: Bug, or_traced: bool = False) -> dict[int, bool]:
        return {
            condition.width: bug in look.faults or (or_traced and bug in look.traces)
            for condition, look in self._looks.at.items()
            if bug.walker in look.walkers and condition == band.at(condition.width)
        }

    def sighting_of(self, bug: Bug) -> Sighting:
        walker, (best, fault) = self._walkers[bug.walker], self.confirmed[bug]
        seen = {
            condition: look.faults[bug] for condition, look in self._looks.at.items() if bug in look.faults
        }
        shown_in = {each.theme for each in seen} if walker.varies_with_theme else THEMES
        themes = tuple(theme for theme in THEMES if theme in shown_in)
        if band := self._bands.get(bug):
            plain = [width for width, is_seen in self._seen_in(band, bug).items() if is_seen]
            traced = widths.ranges_of(self._seen_in(band, bug, or_traced=True))
            ranges = tuple(span for span in traced if any(span[0] <= width <= span[1] for width in plain))
        elif walker.varies_with_size:
            ranges = tuple(sorted({(each.width, each.width) for each in seen}))
        elif "sizes" not in self._screen.driver.capabilities:
            ranges = ((best.width, best.width),)
        else:
            ranges = ((widths.NARROWEST, widths.WIDEST),)
        # A flow looks for the first culprit, so it can be replayed only where that one is at fault.
        sizes = {(each.width, each.height) for each in (best, *STANDARD)}
        sizes |= {(low, band.at(low).height) for low, high in ranges if band and low == self._narrowest}
        culprit = [each.id for each in fault.culprits[:1]]
        others = [
            condition
            for condition, there in seen.items()
            if (condition.width, condition.height) in sizes
            and [each.id for each in there.culprits[:1]] == culprit
        ]
        return Sighting(bug.walker, fault, tuple(dict.fromkeys([best, *others])), ranges, themes)
