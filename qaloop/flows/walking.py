"""The expectation that a walker finds nothing."""

from qaloop.core import steps
from qaloop.core.errors import ActionError
from qaloop.drivers.protocol import Driver
from qaloop.walkers.protocol import Screen
from qaloop.walkers.registry import walker_named


async def walker_fault(expectation: steps.ExpectWalker, driver: Driver) -> str | None:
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
