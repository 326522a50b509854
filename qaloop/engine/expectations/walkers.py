"""The expectation that a walker finds nothing."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from qaloop.core import steps
from qaloop.core.errors import ActionError, UsageError
from qaloop.core.polling import Poll
from qaloop.core.project import Project
from qaloop.engine.trace import Unjudgeable
from qaloop.walkers.crash import NAME as CRASH_WALKER
from qaloop.walkers.protocol import Walker
from qaloop.walkers.registry import walker_named
from qaloop.walkers.server_error import NAME as SERVER_ERROR
from qaloop.walkers.silence import unsilenced

if TYPE_CHECKING:
    from qaloop.engine.stage import Stage

LATE_DEATH_SECONDS = 3
"""A server may answer first, and die of the work that it does afterwards."""
LATE_LOG_SECONDS = 1
"""Or it logs the failure of that work."""
MINIFIED_NAME = re.compile(r"(?<![\w$'\"#-])[A-Za-z_$][\w$]?(?![\w$-])")


def walker_of(step: steps.AnyStep | None, project: Project) -> Walker | None:
    """None if the step runs none, or one that is not installed."""
    with suppress(UsageError):
        return walker_named(step.walker, project) if isinstance(step, steps.ExpectWalker) else None
    return None


async def walker_fault(expectation: steps.ExpectWalker, stage: Stage) -> str | None:
    """The fault that it asks about, in words, or None if the walker is sure that it is not there."""
    driver, walker = stage.driver, walker_named(expectation.walker, stage.project)
    name, target = walker.name, expectation.target
    if lack := walker.lacks(driver):
        raise Unjudgeable("cannot-tell", f"The {name} walker is not applicable to this app: it needs {lack}.")
    if name == CRASH_WALKER:
        await stage.watch_the_server(LATE_DEATH_SECONDS)
    is_troubled = walker.follows_steps and await stage.has_server_trouble()
    url = await driver.location()
    ids = frozenset(match.id for match in await driver.find(target)) if target else None
    if ids is not None and not ids:
        raise ActionError(f"There is no {target} on the page.")
    screen = replace(
        stage.screen(), names_culprits=False, only=ids, only_fault=expectation.fault, is_for_a_flow=True
    )
    late = Poll(LATE_LOG_SECONDS if name == SERVER_ERROR else 0, every=0.05)
    walk = await walker.fitted_to(driver).walk(screen)
    while not any(_is_alike(expectation.fault, each.kind) for each in walk.faults) and await late.again():
        walk = await walker.walk(screen)
    for fault in walk.faults:
        is_on_target = ids is None or any(culprit.id in ids for culprit in fault.culprits)
        is_asked_about = is_on_target and _is_alike(expectation.fault, fault.kind)
        if is_asked_about and (ids or expectation.fault or await unsilenced(screen, name, fault, url)):
            return f"{fault.title}. {fault.actual}"
    if is_troubled:
        raise Unjudgeable("app-down", "The server died or hung, though not as this step asks.")
    if walk.doubt:
        raise Unjudgeable("cannot-tell", f"The {name} walker cannot tell. {walk.doubt}")
    if not walk.examined:
        raise Unjudgeable("cannot-tell", f"The {name} walker found nothing to examine.")
    if ids and ids & walk.unsure:
        raise Unjudgeable("cannot-tell", f"The {name} walker cannot tell about {target}.")
    return None


def _is_alike(asked: str | None, kind: str) -> bool:
    """A new build may call `e` in "e is not a function" something else."""
    if asked is None or "Error" not in kind:
        return asked in (None, kind)
    return MINIFIED_NAME.sub("_", asked) == MINIFIED_NAME.sub("_", kind)
