"""Runs walkers on the screen that a stage shows, and turns what they see into findings."""

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from qaloop.core.conditions import PHONE, STANDARD, THEMES, Condition, Theme
from qaloop.core.errors import ActionError, CannotRun
from qaloop.core.events import NotChecked, Notice, Progress, ScreenWalked
from qaloop.core.findings import Finding
from qaloop.core.flow import Flow, load_flow
from qaloop.core.project import Project
from qaloop.core.steps import As, Goto
from qaloop.core.targets import Target
from qaloop.core.text import counted, one_line
from qaloop.core.urls import MAIL_PATH
from qaloop.drivers.protocol import Scriptable
from qaloop.engine.findings import ALL_WIDTHS, each_once, finding_of
from qaloop.engine.run import run_flow
from qaloop.engine.stage import Stage
from qaloop.engine.step_runner import RunOptions, StepRunner
from qaloop.engine.sweep import sweep
from qaloop.screens.view import View, read_view
from qaloop.walkers.in_page import SHARED
from qaloop.walkers.protocol import Screen, Walk, Walker
from qaloop.walkers.registry import acting_walkers, all_walkers, quick_walkers, step_walkers
from qaloop.walkers.silence import unsilenced

PATHS = Path(__file__).with_name("paths.js")
HARDSHIPS = {"blocked-storage": "with storage blocked", "weak-gpu": "on a weak GPU"}
ABOUT_HARDSHIP = ("script-error", "endless-spinner", "leaked-value", "hardship")
ROUTE = RunOptions("route")


async def walk_screen(
    stage: Stage,
    route: Flow,
    acting: bool = False,
    but: Collection[str] = (),
    done: set[str] | None = None,
    sweeps: bool = True,
) -> list[Finding]:
    """Every walker on the screen to which `route` has led, `but` those acting ones that are named.

    The screen is left as it is, unless `acting` lets the walkers use the app and start it afresh.
    """
    runner = WalkerRunner(stage, route, done)
    if (await stage.driver.location()).startswith(MAIL_PATH):
        return await runner.glance(
            quick_walkers(stage.project)
        )  # No mail program shows it as a browser does.
    findings = await (runner.sweep if sweeps else runner.glance)(all_walkers(stage.project))
    if acting:
        findings += await runner.act(each for each in acting_walkers(stage.project) if each.name not in but)
    runner.announce()
    for variant in variants_of(stage.project, runner.unseen_theme) if acting and sweeps else ():
        try:
            findings += (await walk_variant(stage, route, variant))[0]
        except CannotRun as error:
            stage.emit(Notice(text=f"A screen could not be reached in the variant {variant.name}: {error}"))
    return each_once(findings)


async def reach(stage: Stage, route: Flow, commit: str | None = None) -> bool:
    """Follows the route from a clean start. An error page counts as reached: it has faults of its own."""
    verdict = (await run_flow(stage, route, ROUTE, commit)).verdict
    if verdict.reason in ("no-start", "disk-full"):
        raise verdict.error(verdict.observed)
    return verdict.result == "passed" or (verdict.reason, verdict.step) == ("error-page", len(route.steps))


class WalkerRunner:
    """`route` led from a clean start to the screen. Runners that share `done` spare each other work.

    Give `view` only where it was read just now, and all that follows is one glance.
    """

    def __init__(
        self, stage: Stage, route: Flow, done: set[str] | None = None, view: View | None = None
    ) -> None:
        self.conditions: list[Condition] = []
        self.unseen_theme: Theme | None = None
        """A theme that the app takes on only as it starts."""
        self._stage, self._route = stage, route
        self._screen = replace(stage.screen(route), done=done, view=view)
        self._examined: dict[str, int] = {}
        self._not_applicable: dict[str, str] = {}
        self._url = view.url if view else None

    async def glance(self, walkers: Iterable[Walker], only: str | None = None) -> list[Finding]:
        """At the present condition alone. `only` is the id of the one element to examine."""
        screen = replace(self._screen, only=frozenset([only]) if only else None)
        walkers = self._applicable(walkers)
        return [each for walker in walkers for each in await self._walk(screen, walker, ALL_WIDTHS)]

    async def walk_once(self, walker: Walker) -> Walk:
        """Its own answer, for the gate to judge a walker that a fix adds."""
        return await walker.walk(replace(self._screen, names_culprits=False))

    async def after_action(self, asks_for_login: bool = False) -> list[Finding]:
        """What the route's last action did to the app, whether or not it went through.

        Asking for the login leads away from the screen.
        """
        is_troubled = await self._stage.has_server_trouble()
        if not (is_troubled or asks_for_login):
            return []
        # The window may show the browser's own error page by now.
        self._url = next((each.url for each in self._route.steps[::-1] if isinstance(each, Goto)), None)
        return await self.glance(
            each for each in step_walkers(self._stage.project) if each.acts != is_troubled
        )

    async def sweep(self, walkers: Sequence[Walker], themes: Sequence[Theme] = THEMES) -> list[Finding]:
        """At every size and theme. It leaves the screen as it is."""
        url = await self._location()
        swept = await sweep(
            self._screen,
            self._applicable(walkers),
            lambda condition: self._stage.emit(Progress(doing=f"walking {url}", condition=condition)),
            themes,
            self._route,
        )
        self.unseen_theme = swept.unseen_theme
        self._examined |= swept.examined
        sizes = {(each.width, each.height) for each in STANDARD}
        standard = (each for each in swept.conditions if (each.width, each.height) in sizes)
        self.conditions += [each.model_copy(update={"device": None}) for each in standard]
        for name, doubt in swept.doubts.items():
            self._not_checked(name, doubt)
        return list(swept.findings)

    async def act(self, walkers: Iterable[Walker]) -> list[Finding]:
        """Leaves the app anywhere. A walker that meets trouble counts as not checked, and the rest go on."""
        driver, findings, start = self._stage.driver, [], None
        first = driver.condition
        narrow = first.model_copy(update={"width": PHONE.width, "height": PHONE.height})
        for walker in self._applicable(walkers):
            try:
                start = start or await read_view(driver)
                self._url = start.url
                self._stage.emit(Progress(doing=f"walking {start.url} ({walker.name})", condition=first))
                if await self._stage.has_server_trouble() or _has_left(await read_view(driver), start):
                    await self._screen.reset()
                if not (walker.varies_with_size and "sizes" in driver.capabilities):
                    findings += await self._walk(self._screen, walker, ALL_WIDTHS)
                    continue
                found = []
                for condition in dict.fromkeys([first, narrow]):
                    await driver.set_condition(condition)
                    found += await self._walk(self._screen, walker, ((condition.width, condition.width),))
                findings += _at_both_sizes(found)
            except CannotRun as error:
                self._not_checked(walker.name, f"It could not run: {error}")
            if driver.condition != first:
                with suppress(CannotRun):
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
        url, condition = await self._location(), screen.driver.condition
        walk = await walker.walk(screen)
        self._examined[walker.name] = max(walk.examined, self._examined.get(walker.name, 0))
        for text in walk.left_out:
            self._stage.emit(Notice(text=text))
        if walk.doubt:
            self._not_checked(walker.name, walk.doubt)
        elif walker.acts and walk.unsure:
            self._not_checked(walker.name, f"It cannot tell about {counted(len(walk.unsure), 'element')}.")
        faults = [await unsilenced(self._screen, walker.name, fault, url) for fault in walk.faults]
        return [
            finding_of(walker, fault, url, self._route, (condition,), widths) for fault in faults if fault
        ]

    def _not_checked(self, walker: str, reason: str) -> None:
        self._stage.emit(NotChecked(url=self._url or "", walker=walker, reason=one_line(reason, 500)))

    async def _location(self) -> str:
        self._url = self._url or await self._stage.driver.location()
        return self._url


@dataclass(frozen=True)
class Variant:
    """Another kind of start: in the app's own theme, in a locale, or under a hardship."""

    name: str
    change: dict[str, str]
    """To the condition."""
    wants: Callable[[Walker], bool]
    switch: str | None = None
    """The flow that turns it on."""
    ending: str = ""
    """For titles."""


def variants_of(project: Project, unseen_theme: Theme | None) -> list[Variant]:
    config, variants = project.config.walkers, []
    if theme := "dark" if config.dark else unseen_theme:
        variants.append(Variant(theme, {"theme": theme}, lambda each: each.varies_with_theme, config.dark))
    for locale in config.languages.all_locales:
        switch = config.languages.flows.get(locale)
        variants.append(Variant(locale, {"locale": locale}, _is_about_words, switch, f" (locale {locale})"))
    for hardship in config.hardships:
        ending = f" ({HARDSHIPS[hardship]})"
        variants.append(Variant(hardship, {"hardship": hardship}, _is_about_hardship, ending=ending))
    return variants


async def walk_variant(stage: Stage, route: Flow, variant: Variant) -> tuple[list[Finding], list[Condition]]:
    """The findings, and the conditions that were walked. Raises `ActionError` if the route leads nowhere."""
    if "locale" in variant.change:
        route = await _in_any_language(stage, route)
    route = _switched(stage, route, variant)
    if not await reach(stage, route):
        raise ActionError("Its steps cannot be followed there.")
    runner, walkers = (
        WalkerRunner(stage, route),
        [each for each in all_walkers(stage.project) if variant.wants(each)],
    )
    if "hardship" in variant.change:
        findings = await runner.glance(walkers)
        runner.conditions.append(route.condition)
    else:
        findings = await runner.sweep(walkers, themes=[route.theme])
    runner.announce()
    return [
        each.model_copy(update={"title": each.title + variant.ending}) for each in findings
    ], runner.conditions


def _is_about_words(walker: Walker) -> bool:
    return (walker.varies_with_size and not walker.is_costly) or walker.name in (
        "untranslated",
        "leaked-value",
    )


def _is_about_hardship(walker: Walker) -> bool:
    return walker.name in ABOUT_HARDSHIP


def _switched(stage: Stage, route: Flow, variant: Variant) -> Flow:
    """A switch that opens a page of its own comes first; any other is used on the route's first page."""
    steps = route.steps
    if variant.switch:
        switch = load_flow(stage.project.given / variant.switch).steps
        at = int(bool(steps) and isinstance(steps[0], As))  # It is that user's browser that must be switched.
        at += not isinstance(switch[0], Goto) and any(isinstance(step, Goto) for step in steps[at : at + 1])
        steps = (*steps[:at], *switch, *steps[at:])
    return route.model_copy(update={"steps": steps, **variant.change})


async def _in_any_language(stage: Stage, route: Flow) -> Flow:
    """Names change with the language, and places on the page do not."""
    driver = stage.driver
    if not (isinstance(driver, Scriptable) and any(getattr(step, "target", None) for step in route.steps)):
        return route
    await stage.clean_start(route.condition)
    steps = []
    for step in route.steps:
        found = await stage.driver.find(target) if (target := getattr(step, "target", None)) else []
        paths = await driver.evaluate(PATHS, found[0].id, SHARED) if found else []
        path = next(filter(None, paths), None)
        steps.append(step.model_copy(update={"target": Target(css=path)}) if path else step)
        if (verdict := await StepRunner(stage).run([step])).result != "passed":
            raise ActionError(verdict.observed)
    return route.model_copy(update={"steps": tuple(steps)})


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
