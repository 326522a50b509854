"""From what a walker saw to a finding whose flow leads back to it."""

from collections.abc import Iterable

from qaloop.core.conditions import THEMES
from qaloop.core.findings import Finding, Fingerprint
from qaloop.core.flow import Flow
from qaloop.core.steps import ExpectWalker
from qaloop.walkers.protocol import Walker
from qaloop.walkers.sweep import Sighting


def finding_of(sighting: Sighting, walker: Walker, url: str, route: Flow) -> Finding:
    fault, condition = sighting.fault, sighting.conditions[0]
    target = fault.culprits[0].target if fault.culprits and not walker.fix_removes_culprit else None
    expectation = fault.expectation or ExpectWalker(walker=walker.name, target=target, fault=fault.kind)
    return Finding(
        walker=walker.name,
        title=fault.title,
        expected=fault.expected,
        actual=fault.actual,
        severity=fault.severity,
        url=url,
        targets=tuple(culprit.label for culprit in fault.culprits),
        copies=max(1, len(fault.culprits)),
        widths=sighting.widths,
        themes=sighting.themes,
        conditions=sighting.conditions,
        flow=Flow(name=fault.title, steps=(*route.steps, expectation)).at(condition),
        fingerprint=Fingerprint(kind=walker.name, template=fault.template, observed=fault.kind),
    )


def each_once(findings: Iterable[Finding]) -> list[Finding]:
    """A fault that is seen again in another theme gains that theme."""
    merged: dict[Fingerprint, Finding] = {}
    for finding in findings:
        first = merged.setdefault(finding.fingerprint, finding)
        themes = tuple(theme for theme in THEMES if theme in (*first.themes, *finding.themes))
        merged[finding.fingerprint] = first.model_copy(update={"themes": themes})
    return list(merged.values())
