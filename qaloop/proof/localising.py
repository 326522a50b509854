"""The widths, themes and locales at which a proved finding fails. A sweep knows a walker's widths already."""

from collections.abc import Sequence
from itertools import groupby, pairwise

from qaloop.core.conditions import DESKTOP, THEMES, Condition
from qaloop.core.errors import LoginFailed
from qaloop.core.findings import Finding
from qaloop.core.steps import ChangeCondition
from qaloop.engine.run import sharing_a_run
from qaloop.engine.stage import Stage
from qaloop.engine.step_runner import RunOptions
from qaloop.engine.trace import Trace
from qaloop.proof.budget import TimeBudget
from qaloop.proof.replay import replay
from qaloop.proof.shrinker import steady

WIDTHS = (320, 768, 1920)
OTHER_LOCALE = "de-DE"
"""Tried where the config names none: it writes numbers and dates otherwise than en-US does."""


async def localise_walkers(stage: Stage, findings: Sequence[Finding], budget: TimeBudget) -> list[Finding]:
    """By locale alone, and only where the config names some."""
    locales = {DESKTOP.locale, *stage.project.config.walkers.languages.locales}
    failing = {finding: [finding.flow.locale] for finding in findings}
    tried = set()
    for locale in sorted(locales):
        others = [finding for finding in findings if finding.flow.locale != locale]
        for group in sharing_a_run(stage, others, lambda finding: finding.flow):
            if budget.is_left():
                at = [finding.flow.condition.model_copy(update={"locale": locale}) for finding in group]
                for finding, trace in zip(group, await _replay(stage, group, at), strict=False):
                    tried |= {finding} if trace.passed or trace.failed else set()
                    failing[finding] += [locale] * trace.failed
    return [
        finding.model_copy(update={"locales": tuple(sorted(failing[finding]))})
        if finding in tried
        else finding
        for finding in findings
    ]


async def localise(stage: Stage, finding: Finding, observed: str, budget: TimeBudget) -> Finding:
    """Six replays, and what is left of the budget for the exact width at which it begins or ends."""
    own = finding.flow.condition
    if any(isinstance(step, ChangeCondition) for step in finding.flow.steps):
        return finding  # Its steps choose the condition.

    is_hasty = True

    async def fails(**change: object) -> bool | None:
        """None where there is no telling: the steps may not fit a narrow layout, or another language."""
        at = [own.model_copy(update=change)]
        replayed = await _replay(stage, [finding], at, is_hasty) if budget.is_left() else []
        if not replayed or (verdict := replayed[0].verdict).result == "could-not-run":
            return None
        return verdict.result == "failed" and steady(verdict.observed) == steady(observed)

    is_hasty = bool(await fails())  # Unless haste alone changes what is seen.
    by_theme = {theme: theme == own.theme or await fails(theme=theme) for theme in THEMES}
    themes = tuple(filter(by_theme.get, by_theme))
    by_width = {own.width: True} | {width: await fails(width=width) for width in WIDTHS if width != own.width}
    configured = stage.project.config.walkers.languages.locales or (OTHER_LOCALE,)
    others = sorted({DESKTOP.locale, *configured} - {own.locale})
    by_locale = {locale: seen for locale in others if (seen := await fails(locale=locale)) is not None}
    while edges := [
        (low + high) // 2
        for low, high in pairwise(sorted(by_width))
        if {by_width[low], by_width[high]} == {True, False} and high - low > 1
    ]:
        by_width |= {width: await fails(width=width) for width in edges}
    runs = [list(run) for failing, run in groupby(sorted(by_width), by_width.get) if failing]
    locales = sorted({own.locale, *filter(by_locale.get, by_locale)}) if by_locale else ()
    # A fix must hold at each condition. Other widths stay out: a narrow layout may hide the target by design.
    conditions = (*finding.conditions, *(own.model_copy(update={"theme": theme}) for theme in themes))
    tried = {"width": by_width.values(), "theme": by_theme.values()}
    # Where some could not be tried and none passed, the rest would pass for a finding about the window.
    told = [
        what
        for what, seen in tried.items()
        if False in seen or None not in seen or what in finding.depends_on
    ]
    return finding.model_copy(
        update={
            "depends_on": tuple(told),
            "widths": tuple((run[0], run[-1]) for run in runs),
            "themes": themes,
            "locales": tuple(locales),
            "conditions": tuple(dict.fromkeys(conditions)),
        }
    )


async def _replay(
    stage: Stage, group: Sequence[Finding], at: Sequence[Condition], is_hasty: bool = False
) -> list[Trace]:
    """Empty in another locale whose login form has other words than the login flow names."""
    flows = [finding.flow.at(condition) for finding, condition in zip(group, at, strict=True)]
    try:
        return await replay(stage, flows, f"localising: {group[0].title}", RunOptions(is_hasty=is_hasty))
    except LoginFailed:
        if at[0].locale == group[0].flow.locale:
            raise
        return []
