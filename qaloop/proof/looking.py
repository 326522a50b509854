"""What the walkers see on a screen, as findings whose flows lead back to it."""

from collections.abc import Sequence

from qaloop.core.events import Progress, ScreenWalked
from qaloop.core.findings import Finding, Fingerprint
from qaloop.core.flow import Flow
from qaloop.core.steps import Action, ExpectWalker
from qaloop.stage.stage import Stage
from qaloop.walkers.protocol import Screen
from qaloop.walkers.registry import all_walkers
from qaloop.walkers.sweep import Sighting, sweep


async def look(stage: Stage, route: Sequence[Action]) -> list[Finding]:
    """`route` is what led from a clean start to the screen that the stage shows."""
    url = await stage.driver.location()
    swept = await sweep(
        Screen(stage.driver),
        all_walkers(),
        lambda condition: stage.emit(Progress(doing=f"walking {url}", condition=condition)),
    )
    stage.emit(ScreenWalked(url=url, conditions=swept.conditions, examined=swept.examined))
    return [_finding(sighting, url, route) for sighting in swept.sightings]


def _finding(sighting: Sighting, url: str, route: Sequence[Action]) -> Finding:
    fault = sighting.fault
    target = fault.culprits[0].target if fault.culprits else None
    expectation = ExpectWalker(walker=sighting.walker, target=target, fault=fault.kind)
    return Finding(
        walker=sighting.walker,
        title=fault.title,
        expected=fault.expected,
        actual=fault.actual,
        severity=fault.severity,
        url=url,
        targets=tuple(culprit.label for culprit in fault.culprits),
        widths=sighting.widths,
        themes=sighting.themes,
        conditions=sighting.conditions,
        flow=Flow(name=fault.title, steps=(*route, expectation)).at(sighting.conditions[0]),
        fingerprint=Fingerprint(kind=sighting.walker, template=fault.template, observed=fault.kind),
    )
