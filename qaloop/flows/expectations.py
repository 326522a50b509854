"""Checking an expectation. Each check answers with what it saw instead, or None if all is well."""

import asyncio
import time

from qaloop.core import steps
from qaloop.core.errors import ActionError
from qaloop.core.text import one_line
from qaloop.drivers.protocol import PATIENCE_SECONDS, Driver
from qaloop.walkers.protocol import Screen
from qaloop.walkers.registry import walker_named

POLL_SECONDS = 0.05

OnElement = steps.ExpectVisible | steps.ExpectHidden | steps.ExpectText | steps.ExpectValue


async def unmet(expectation: steps.Expectation, driver: Driver) -> str | None:
    """Raises `ActionError` where there is no telling."""
    if isinstance(expectation, steps.ExpectWalker):
        return await _walker_fault(expectation, driver)
    if not isinstance(expectation, OnElement):
        raise ActionError(f"{expectation}: this expectation cannot be checked yet.")
    end = time.monotonic() + PATIENCE_SECONDS
    while (observed := await _look(expectation, driver)) and time.monotonic() < end:
        await asyncio.sleep(POLL_SECONDS)
    return observed


async def _look(expectation: OnElement, driver: Driver) -> str | None:
    matches = await driver.find(expectation.target)
    is_visible = any(match.visible for match in matches)
    if isinstance(expectation, steps.ExpectHidden):
        return "it is visible" if is_visible else None
    if not matches:
        return "it is not there"
    if isinstance(expectation, steps.ExpectVisible):
        return None if is_visible else "it is hidden"
    if len(matches) > 1:
        raise ActionError(f"{expectation.target} matches {len(matches)} elements. Add within or nth.")
    actual = matches[0].text if isinstance(expectation, steps.ExpectText) else matches[0].value or ""
    return None if expectation.accepts(actual) else f'it is "{one_line(actual)}"'


async def _walker_fault(expectation: steps.ExpectWalker, driver: Driver) -> str | None:
    walker = walker_named(expectation.walker)
    ids = {match.id for match in await driver.find(expectation.target)} if expectation.target else None
    if ids is not None and not ids:
        raise ActionError(f"There is no {expectation.target} on the page.")
    walk = await walker.walk(Screen(driver, names_culprits=False))
    for fault in walk.faults:
        is_on_target = ids is None or any(culprit.id in ids for culprit in fault.culprits)
        if is_on_target and expectation.fault in (None, fault.kind):
            return f"{fault.title}. {fault.actual}"
    if not walk.examined:
        raise ActionError(f"The {walker.name} walker found nothing to examine.")
    if ids and ids & walk.unsure:
        raise ActionError(f"The {walker.name} walker cannot tell about {expectation.target}.")
    return None
