"""Runs the walkers on one screen at every size and theme, and finds each fault's exact range of widths."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from uuid import uuid4

from qaloop.core.conditions import STANDARD, THEMES, Condition, Theme
from qaloop.core.findings import Finding, Fingerprint
from qaloop.core.flow import Flow
from qaloop.engine.findings import (
    ALL_WIDTHS,
    finding_of,
    fingerprint_of,
    one_for_each_cause,
    title_with_range,
)
from qaloop.walkers import widths
from qaloop.walkers.in_page import PageCheck, named, run_checks
from qaloop.walkers.protocol import Fault, Screen, SweepNotes, Walk, Walker
from qaloop.walkers.silence import unsilenced
from qaloop.walkers.styling import styling_of
from qaloop.walkers.trees.check import TreeCheck
from qaloop.walkers.widths import PHONE, SHORT, TALL

MOST_SPLITS = 200
"""For one band. Beyond it the ranges stay true, but may be a little narrower than the fault."""


@dataclass(frozen=True)
class Sweep:
    findings: tuple[Finding, ...]
    conditions: tuple[Condition, ...]
    examined: dict[str, int]
    """The most elements that each walker examined at one condition."""
    doubts: dict[str, str]
    """Why a walker could not tell, by its name."""
    unseen_theme: Theme | None = None
    """The app picks its theme as it starts, and did not follow the switch to this one.

    To cover it, start afresh in that theme and sweep with `themes` set to it alone.
    """


async def sweep(
    screen: Screen,
    walkers: Sequence[Walker],
    on_condition: Callable[[Condition], None] = lambda _: None,
    themes: Sequence[Theme] = THEMES,
    route: Flow | None = None,
) -> Sweep:
    """Covers the screen's own theme and the other `themes`, and leaves it at the condition that it had.

    For an app's own theme switch, the caller works the switch and then passes that theme alone.
    `route` leads to the screen from a clean start, and begins each finding's flow.
    """
    first, sweep_id, has = screen.driver.condition, uuid4().hex, screen.driver.capabilities
    walkers = [each.fitted_to(screen.driver) for each in walkers if not each.lacks(screen.driver)]
    if "sizes" not in has:
        walkers = [replace(each, varies_with_size=False) for each in walkers]
    styling = await styling_of(screen.driver, sweep_id)
    screen = replace(screen, sweep=SweepNotes(sweep_id, styling.breakpoints))
    walks = _Walks(screen, on_condition)
    sweeper = _Sweeper(screen, walkers, walks, styling.breakpoints)
    await sweeper.cover(first.theme)
    unseen = None
    for theme in (theme for theme in themes if theme != first.theme and "themes" in has):
        await walks.move_to(first.model_copy(update={"theme": theme}))
        if styling.asks_for_theme and (await styling_of(screen.driver, sweep_id)).palette == styling.palette:
            unseen = theme
        else:
            await sweeper.cover(theme)
    await walks.move_to(first)
    findings = await sweeper.findings(await screen.driver.location(), route or Flow(steps=()))
    await walks.move_to(first)
    return Sweep(tuple(findings), tuple(walks.at), dict(walks.examined), walks.doubts, unseen)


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
        self, screen: Screen, walkers: Sequence[Walker], walks: "_Walks", breakpoints: Sequence[int]
    ) -> None:
        self.confirmed: dict[Fingerprint, tuple[Condition, Fault]] = {}
        self._screen, self._walks, self._breakpoints = screen, walks, breakpoints
        self._walkers = {walker.name: walker for walker in walkers}
        self._first = screen.driver.condition
        self._bands: dict[Fingerprint, _Band] = {}
        is_a_page = "dom" in screen.driver.capabilities
        self._narrowest = widths.NARROWEST if is_a_page else widths.NARROWEST_WINDOW

    async def cover(self, theme: Theme) -> None:
        is_first = theme == self._first.theme
        walkers = [each for each in self._walkers.values() if is_first or each.varies_with_theme]
        swept = [walker for walker in walkers if _is_swept(walker)]
        base = self._first.model_copy(update={"theme": theme})
        await self._walks.glance(base, [walker for walker in walkers if not walker.varies_with_size])
        for condition, _ in list(self.confirmed.values()):
            await self._walks.glance(condition.model_copy(update={"theme": theme}), swept)
        for band in (_Band(base, is_short=False), _Band(base, is_short=True)):
            standard = {each.width for each in STANDARD if (each.height == SHORT) == band.is_short}
            for width in sorted(standard, key=lambda width: abs(width - base.width)):
                await self._walks.glance(band.at(width), [each for each in walkers if each.varies_with_size])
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
        plain: set[Fingerprint] = set()

        def new_at(width: int) -> set[Fingerprint]:
            faults = self._walks.at[band.at(width)].faults
            return {bug for bug in faults if bug.kind in names and bug not in self._bands}

        def reaching(width: int) -> set[Fingerprint]:
            return new_at(width) | (self._walks.at[band.at(width)].traces & plain)

        def differ(low: int, high: int) -> bool:
            below, above = (self._walks.at[band.at(width)].sides for width in (low, high))
            has_turned = follows_sides and any(above.get(key, side) != side for key, side in below.items())
            return has_turned or reaching(low) != reaching(high)

        looked = set(samples)
        for width in sorted(looked):
            await self._walks.glance(band.at(width), walkers)
        if any(new_at(width) for width in looked):
            looked |= {self._narrowest, widths.WIDEST}
            for width in (widths.WIDEST, self._narrowest):
                await self._walks.glance(band.at(width), walkers)
        for _ in range(MOST_SPLITS):
            plain.update(*map(new_at, looked))
            if not (split := widths.next_split(looked, differ, self._breakpoints)):
                break
            looked.add(split)
            await self._walks.glance(band.at(split), walkers)
        self._bands |= {bug: band for width in sorted(looked) for bug in sorted(new_at(width), key=str)}

    async def _confirm(self, theme: Theme) -> None:
        """Walks again where each new fault shows best. One that was only passing is gone by now."""
        wanted: dict[Condition, list[Fingerprint]] = {}
        for bug, band in self._bands.items():
            if band.base.theme == theme:
                width = widths.most_telling(self._seen_in(band, bug), self._breakpoints)
                wanted.setdefault(band.at(width), []).append(bug)
        for condition, bugs in wanted.items():
            walkers = [self._walkers[name] for name in dict.fromkeys(bug.kind for bug in bugs)]
            faults = await self._walks.study(condition, walkers)
            for bug in (bug for bug in bugs if bug in faults):
                fault = faults[bug]
                if self._screen.names_culprits:
                    fault = await named(self._screen.driver, fault)
                self.confirmed[bug] = condition, fault
        for condition, look in self._walks.at.items():
            for bug, fault in look.faults.items():
                if not _is_swept(self._walkers[bug.kind]):
                    self.confirmed.setdefault(bug, (condition, fault))

    def _seen_in(self, band: _Band, bug: Fingerprint, or_traced: bool = False) -> dict[int, bool]:
        return {
            condition.width: bug in look.faults or (or_traced and bug in look.traces)
            for condition, look in self._walks.at.items()
            if bug.kind in look.walkers and condition == band.at(condition.width)
        }

    async def findings(self, url: str, route: Flow) -> list[Finding]:
        """One for each cause, with its range in the title, unless the config silences it."""
        faults = {bug: fault for bug, (_, fault) in self.confirmed.items()}
        found = [self._finding(bug, url, route) for bug in faults]
        kept, silence = [], self._screen.config.silence
        for each in one_for_each_cause(found, faults):
            walker, fault = self._walkers[each.walker or ""], faults[each.fingerprint]
            if _is_swept(walker):
                fault = replace(
                    fault, title=title_with_range(each, "dom" in self._screen.driver.capabilities)
                )
            if any(rule.target and rule.walker == walker.name for rule in silence):
                await self._walks.move_to(each.conditions[0])
            if rest := await unsilenced(self._screen, walker.name, fault, url):
                kept.append(finding_of(walker, rest, url, route, each.conditions, each.widths, each.themes))
        return kept

    def _finding(self, bug: Fingerprint, url: str, route: Flow) -> Finding:
        walker, (best, fault) = self._walkers[bug.kind], self.confirmed[bug]
        seen = {
            condition: look.faults[bug] for condition, look in self._walks.at.items() if bug in look.faults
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
            ranges = ALL_WIDTHS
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
        return finding_of(walker, fault, url, route, tuple(dict.fromkeys([best, *others])), ranges, themes)


@dataclass
class _Seen:
    """What the walkers saw at one condition."""

    walkers: set[str] = field(default_factory=set)
    faults: dict[Fingerprint, Fault] = field(default_factory=dict)
    traces: set[Fingerprint] = field(default_factory=set)
    sides: dict[tuple[str, str], bool] = field(default_factory=dict)


class _Walks:
    """Runs walkers at a condition, and keeps what each saw there."""

    def __init__(self, screen: Screen, on_condition: Callable[[Condition], None]) -> None:
        self.at: dict[Condition, _Seen] = {}
        self.examined: Counter[str] = Counter()
        self.doubts: dict[str, str] = {}
        self._screen = screen
        self._on_condition = on_condition

    async def move_to(self, condition: Condition) -> None:
        if condition != self._screen.driver.condition:
            await self._screen.driver.set_condition(condition)

    async def glance(self, condition: Condition, walkers: Sequence[Walker]) -> None:
        """Notes which faults are there, each with its first culprit. No walker is asked twice."""
        done = self.at[condition].walkers if condition in self.at else set()
        if new := [walker for walker in walkers if walker.name not in done]:
            self._note(condition, new, await self._walk(condition, new, is_brief=True))

    async def study(self, condition: Condition, walkers: Sequence[Walker]) -> dict[Fingerprint, Fault]:
        """The faults with all their culprits."""
        walks = await self._walk(condition, walkers, is_brief=False)
        return _by_bug(walkers, walks)

    def _note(self, condition: Condition, walkers: Sequence[Walker], walks: Sequence[Walk]) -> None:
        look = self.at.setdefault(condition, _Seen())
        look.faults |= _by_bug(walkers, walks)
        for walker, walk in zip(walkers, walks, strict=True):
            look.walkers.add(walker.name)
            look.traces |= {
                Fingerprint(kind=walker.name, template=template, observed=kind)
                for kind, template in walk.traces
            }
            look.sides |= {(walker.name, thing): side for thing, side in walk.sides.items()}
            self.doubts |= {walker.name: walk.doubt} if walk.doubt else {}
            self.examined[walker.name] = max(self.examined[walker.name], walk.examined)

    async def _walk(self, condition: Condition, walkers: Sequence[Walker], is_brief: bool) -> list[Walk]:
        self._on_condition(condition)
        await self.move_to(condition)
        quick = replace(self._screen, names_culprits=False)
        if any(isinstance(walker.walk, TreeCheck) for walker in walkers):
            quick = replace(quick, tree=await quick.driver.tree())
        checks = {walker.name: walker.walk for walker in walkers if isinstance(walker.walk, PageCheck)}
        walks = dict(zip(checks, await run_checks(quick, list(checks.values()), is_brief), strict=True))
        for walker in walkers:
            if walker.name not in walks:
                walks[walker.name] = await walker.walk(quick if _is_swept(walker) else self._screen)
        return [walks[walker.name] for walker in walkers]


def _is_swept(walker: Walker) -> bool:
    """Whether it runs at every width."""
    return walker.varies_with_size and not walker.is_costly


def _by_bug(walkers: Sequence[Walker], walks: Sequence[Walk]) -> dict[Fingerprint, Fault]:
    return {
        fingerprint_of(walker, fault): fault
        for walker, walk in zip(walkers, walks, strict=True)
        for fault in walk.faults
    }
