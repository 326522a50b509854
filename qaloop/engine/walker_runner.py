"""Runs walkers on the screen that a stage shows, from the cheapest to the dearest."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from qaloop.core.conditions import PHONE, STANDARD, THEMES, Condition, Theme
from qaloop.core.errors import ActionError, WriteBlocked
from qaloop.core.events import Notice, Progress, ScreenWalked
from qaloop.core.findings import Finding
from qaloop.core.flow import Flow
from qaloop.engine.sighted import each_once, finding_of
from qaloop.engine.stage import Stage
from qaloop.screens.view import View, read_view
from qaloop.walkers.protocol import Fault, Screen, Walker
from qaloop.walkers.silence import unsilenced
from qaloop.walkers.sweep import Sighting, sweep
from qaloop.walkers.widths import NARROWEST, WIDEST

ALL_WIDTHS = ((NARROWEST, WIDEST),)


class WalkerRunner:
    """`route` led from a clean start to the screen. Lookers that share `done` spare each other work."""

    def __init__(self, stage: Stage, route: Flow, done: set[str] | None = None) -> None:
        self.conditions: list[Condition] = []
        self.unseen_theme: Theme | None = None
        """A theme that the app takes on only as it starts."""
        self._stage, self._route = stage, route
        self._screen = replace(stage.screen(route), done=done)
        self._examined: dict[str, int] = {}
        self._not_applicable: dict[str, str] = {}
        self._url: str | None = None

    async def glance(self, walkers: Iterable[Walker], only: str | None = None) -> list[Finding]:
        """At the present condition alone. `only` is the id of the one element to examine."""
        screen = replace(self._screen, only=frozenset([only]) if only else None)
        walkers = self._applicable(walkers)
        return [each for walker in walkers for each in await self._walk(screen, walker, ALL_WIDTHS)]

    async def sweep(self, walkers: Sequence[Walker], themes: Sequence[Theme] = THEMES) -> list[Finding]:
        url, driver = await self._location(), self._stage.driver
        swept = await sweep(
            self._screen,
            self._applicable(walkers),
            lambda condition: self._stage.emit(Progress(doing=f"walking {url}", condition=condition)),
            themes=tuple(themes),
        )
        self.unseen_theme = swept.unseen_theme
        self._examined |= swept.examined
        sizes = {(each.width, each.height) for each in STANDARD}
        self.conditions += [each for each in swept.conditions if (each.width, each.height) in sizes]
        first, by_name, findings = driver.condition, {walker.name: walker for walker in walkers}, []
        for sighting in swept.sightings:
            if any(rule.target and rule.walker == sighting.walker for rule in self._screen.config.silence):
                await driver.set_condition(sighting.conditions[0])
            findings += await self._findings(sighting, by_name[sighting.walker])
        if driver.condition != first:
            await driver.set_condition(first)
        return findings

    async def act(self, walkers: Iterable[Walker]) -> list[Finding]:
        """Leaves the app anywhere."""
        driver, findings = self._stage.driver, []
        start, first = await read_view(driver), driver.condition
        self._url = start.url
        narrow = first.model_copy(update={"width": PHONE.width, "height": PHONE.height})
        for walker in self._applicable(walkers):
            self._stage.emit(Progress(doing=f"walking {start.url} ({walker.name})", condition=first))
            try:
                if _has_left(await read_view(driver), start):
                    await self._screen.reset()
                if not (walker.varies_with_size and "sizes" in driver.capabilities):
                    findings += await self._walk(self._screen, walker, ALL_WIDTHS)
                    continue
                found = []
                for condition in dict.fromkeys([first, narrow]):
                    await driver.set_condition(condition)
                    found += await self._walk(self._screen, walker, ((condition.width, condition.width),))
                findings += _at_both_sizes(found)
            except (ActionError, WriteBlocked) as error:
                if walker.is_app_wide:  # The config names something that the app lacks.
                    self._stage.emit(Notice(text=f"The {walker.name} walker could not run: {error}"))
            if driver.condition != first:
                with suppress(ActionError):
                    await driver.set_condition(first)
        return findings

    def announce(self) -> None:
        conditions = tuple(dict.fromkeys(self.conditions))
        self._stage.emit(
            ScreenWalked(
                url=self._url or "",
                conditions=conditions,
                examined=self._examined,
                not_applicable=self._not_applicable,
            )
        )
        if "dom" not in self._stage.driver.capabilities and self._not_applicable:
            self._stage.emit(Notice(text=_not_applicable(self._not_applicable)))

    def _applicable(self, walkers: Iterable[Walker]) -> list[Walker]:
        driver, fitted = self._stage.driver, []
        for walker in walkers:
            if lack := walker.lacks(driver):
                self._not_applicable[walker.name] = lack
            else:
                fitted.append(walker.fitted_to(driver))
        return fitted

    async def _walk(
        self, screen: Screen, walker: Walker, widths: tuple[tuple[int, int], ...]
    ) -> list[Finding]:
        await self._location()
        condition = screen.driver.condition
        walk = await walker.walk(screen)
        self._examined[walker.name] = max(walk.examined, self._examined.get(walker.name, 0))
        for text in walk.left_out:
            self._stage.emit(Notice(text=text))
        sightings = [Sighting(walker.name, fault, (condition,), widths, THEMES) for fault in walk.faults]
        return [each for sighting in sightings for each in await self._findings(sighting, walker)]

    async def _findings(self, sighting: Sighting, walker: Walker) -> list[Finding]:
        url = await self._location()
        fault: Fault | None = await unsilenced(self._screen, walker.name, sighting.fault, url)
        return [finding_of(replace(sighting, fault=fault), walker, url, self._route)] if fault else []

    async def _location(self) -> str:
        self._url = self._url or await self._stage.driver.location()
        return self._url


def _not_applicable(lacks: dict[str, str]) -> str:
    groups = (
        f"{', '.join(sorted(name for name in lacks if lacks[name] == lack))} (for want of {lack})"
        for lack in sorted(set(lacks.values()))
    )
    return f"Not applicable to this app, and so not checked: {'; '.join(groups)}."


def _has_left(view: View, start: View) -> bool:
    return (view.url, view.features) != (start.url, start.features)


def _at_both_sizes(found: list[Finding]) -> list[Finding]:
    """One element may be at fault at both, each time through another box."""
    firsts: dict[object, Finding] = {}
    findings = []
    for each in found:
        first = firsts.setdefault((each.targets[:1], each.fingerprint.observed), each)
        is_again = each.targets and first.widths != each.widths
        findings.append(each.model_copy(update={"fingerprint": first.fingerprint}) if is_again else each)

    def widths_of(finding: Finding) -> tuple[tuple[int, int], ...]:
        same = (each for each in findings if each.fingerprint == finding.fingerprint)
        return tuple(sorted({width for each in same for width in each.widths}))

    return [each.model_copy(update={"widths": widths_of(each)}) for each in each_once(findings)]
