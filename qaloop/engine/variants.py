"""A screen as it is after another kind of start: in the app's own theme, in a locale, under a hardship."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from qaloop.core.conditions import Condition, Theme
from qaloop.core.errors import ActionError
from qaloop.core.findings import Finding
from qaloop.core.flow import Flow, load_flow
from qaloop.core.project import Project
from qaloop.core.steps import Goto
from qaloop.core.targets import Target
from qaloop.drivers.protocol import Scriptable
from qaloop.engine.stage import Stage
from qaloop.engine.walker_runner import WalkerRunner
from qaloop.walkers.in_page import SHARED
from qaloop.walkers.protocol import Walker
from qaloop.walkers.registry import all_walkers

PATHS = Path(__file__).with_name("paths.js")
HARDSHIPS = {"blocked-storage": "with storage blocked", "weak-gpu": "on a weak GPU"}
TELL_OF_HARDSHIP = ("script-error", "endless-spinner", "leaked-value", "hardship")


@dataclass(frozen=True)
class Variant:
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


async def look_at_variant(
    stage: Stage, route: Flow, variant: Variant
) -> tuple[list[Finding], list[Condition]]:
    """The findings, and the conditions that were walked. Raises `ActionError` if the route leads nowhere."""
    if "locale" in variant.change:
        route = await _in_any_language(stage, route)
    route = _switched(stage, route, variant)
    await _follow(stage, route)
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
    return walker.name in TELL_OF_HARDSHIP


def _switched(stage: Stage, route: Flow, variant: Variant) -> Flow:
    """A switch that opens a page of its own comes first; any other is used on the route's first page."""
    steps = route.steps
    if variant.switch:
        switch = load_flow(stage.project.given / variant.switch).steps
        at = 0 if isinstance(switch[0], Goto) or not (steps and isinstance(steps[0], Goto)) else 1
        steps = (*steps[:at], *switch, *steps[at:])
    return route.model_copy(update={"steps": steps, **variant.change})


async def _follow(stage: Stage, route: Flow) -> None:
    if (verdict := await stage.replay(route)).result != "passed":
        raise ActionError(verdict.observed)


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
        if (verdict := await stage.run([step])).result != "passed":
            raise ActionError(verdict.observed)
    return route.model_copy(update={"steps": tuple(steps)})
