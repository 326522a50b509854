"""The expectation that a walker finds nothing."""

from dataclasses import replace

from qaloop.core import steps
from qaloop.core.errors import ActionError
from qaloop.drivers.capabilities import Unable
from qaloop.engine.host import Host
from qaloop.walkers.registry import walker_named
from qaloop.walkers.silence import unsilenced


async def walker_fault(expectation: steps.ExpectWalker, host: Host) -> str | None:
    driver, walker = host.driver, walker_named(expectation.walker, host.project)
    if lack := walker.lacks(driver):
        raise Unable(f"The {walker.name} walker is not applicable to this app: it needs {lack}.")
    walker, url = walker.fitted_to(driver), await driver.location()
    ids = (
        frozenset(match.id for match in await driver.find(expectation.target)) if expectation.target else None
    )
    if ids is not None and not ids:
        raise ActionError(f"There is no {expectation.target} on the page.")
    screen = replace(host.screen(), names_culprits=False, only=ids, only_fault=expectation.fault)
    walk = await walker.walk(screen)
    for fault in walk.faults:
        is_on_target = ids is None or any(culprit.id in ids for culprit in fault.culprits)
        is_asked_about = is_on_target and expectation.fault in (None, fault.kind)
        if is_asked_about and (ids or expectation.fault or await unsilenced(screen, walker.name, fault, url)):
            return f"{fault.title}. {fault.actual}"
    if not walk.examined:
        raise ActionError(f"The {walker.name} walker found nothing to examine.")
    if ids and ids & walk.unsure:
        raise ActionError(f"The {walker.name} walker cannot tell about {expectation.target}.")
    return None
