"""Leaving out the faults that the config silences."""

from dataclasses import replace
from fnmatch import fnmatchcase
from urllib.parse import urlsplit

from qaloop.core.targets import Target
from qaloop.drivers.protocol import Scriptable
from qaloop.walkers.in_page import named
from qaloop.walkers.protocol import Fault, Screen


async def unsilenced(screen: Screen, walker: str, fault: Fault, url: str) -> Fault | None:
    """The fault without its silenced culprits. The screen must be as it was when the fault was seen."""
    for rule in screen.config.silence:
        is_here = rule.url is None or fnmatchcase(urlsplit(url).path, rule.url)
        if rule.walker != walker or rule.fault not in (None, fault.kind) or not is_here:
            continue
        if not rule.target:
            return None
        if not fault.culprits:
            continue
        silenced = await _ids_in(screen, rule.target)
        # Found afresh, since a walker that acts may have reloaded the page.
        first = {each.id for each in await screen.driver.find(fault.culprits[0].target)}
        kept = tuple(each for each in fault.culprits[1:] if each.id not in silenced)
        if not first & silenced:
            fault = replace(fault, culprits=(fault.culprits[0], *kept))
        elif kept:
            fault = await named(screen.driver, replace(fault, culprits=kept))
        else:
            return None
    return fault


async def _ids_in(screen: Screen, target: Target) -> set[str]:
    targets = [target, Target(css="*", within=target)] if isinstance(screen.driver, Scriptable) else [target]
    return {element.id for each in targets for element in await screen.driver.find(each)}
