"""Turns a walker's fault into a finding, and joins findings that have one cause."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain

from qaloop.core.conditions import THEMES, Condition, Theme
from qaloop.core.findings import Finding, Fingerprint
from qaloop.core.flow import Flow
from qaloop.core.steps import ExpectWalker
from qaloop.walkers.protocol import Fault, Walker
from qaloop.walkers.server_error import NAME as SERVER_ERROR
from qaloop.walkers.widths import NARROWEST, SHORT, WIDEST, Range, joined

ALL_WIDTHS = ((NARROWEST, WIDEST),)
NAMES = ("unnamed-control", "unnamed-image")
LAYOUT = ("unreachable", "overlap", "cut-off", "sideways-scroll", "spill", "stray-wrap", "sliver")
"""The walkers that may see one cause in different ways; the one that says most about the harm first."""
SAME_END = 10
"""Things that leave the window within this many pixels of each other are parts of one wide thing."""
PHONES = (360, 600)
"""A fault that starts below the first width and ends below the second is one on phones."""


def fingerprint_of(walker: Walker, fault: Fault) -> Fingerprint:
    if raised := fault.raised:
        return Fingerprint(kind=SERVER_ERROR, template=f"{raised.place}\n{raised.code}", observed=raised.type)
    return Fingerprint(kind=walker.name, template=fault.template, observed=fault.kind)


def finding_of(
    walker: Walker,
    fault: Fault,
    url: str,
    route: Flow,
    conditions: tuple[Condition, ...],
    widths: tuple[Range, ...] = ALL_WIDTHS,
    themes: tuple[Theme, ...] = THEMES,
) -> Finding:
    """Its flow is `route`, at the first of `conditions`, and then the expectation that the fault is gone."""
    target = fault.culprits[0].target if fault.culprits and not walker.fix_removes_culprit else None
    expectation = fault.expectation or ExpectWalker(walker=walker.name, target=target, fault=fault.kind)
    return Finding(
        walker=walker.name,
        title=fault.title,
        expected=fault.expected,
        actual=fault.actual,
        severity=fault.severity,
        category=fault.category or ("error" if fault.raised else walker.category),
        url=url,
        targets=tuple(culprit.label for culprit in fault.culprits),
        copies=max(1, len(fault.culprits)),
        widths=widths,
        themes=themes,
        conditions=conditions,
        flow=Flow(name=fault.title, steps=(*route.steps, expectation)).at(conditions[0]),
        fingerprint=fingerprint_of(walker, fault),
        untraced=fault.raised and fingerprint_of(walker, replace(fault, raised=None)),
    )


def each_once(findings: Iterable[Finding]) -> list[Finding]:
    """A fault that is seen again in another theme gains that theme."""
    merged: dict[Fingerprint, Finding] = {}
    for finding in findings:
        first = merged.setdefault(finding.fingerprint, finding)
        themes = tuple(theme for theme in THEMES if theme in (*first.themes, *finding.themes))
        merged[finding.fingerprint] = first.model_copy(update={"themes": themes})
    return list(merged.values())


def title_with_range(finding: Finding, is_on_phones: bool) -> str:
    """Says where it shows, unless that is everywhere."""
    where = "in short windows" if finding.conditions[0].height == SHORT else _at(finding.widths, is_on_phones)
    # A name is missing at any width. Such a range only says where the pointer happened to uncover it.
    is_chance = finding.walker in NAMES and where.startswith("at ")
    theme = "in the dark theme" if finding.themes == ("dark",) else ""
    return " ".join(filter(None, [finding.title, "" if is_chance else where, theme]))


def _at(widths: Sequence[Range], is_on_phones: bool) -> str:
    low, high = widths[0][0], widths[-1][1]
    if low <= NARROWEST:
        if high < PHONES[1] and is_on_phones:
            return "on small phones" if high < PHONES[0] else "on phones"
        if len(widths) == 1:
            return "" if high >= 1280 else "in narrow windows"
    if len(widths) > 1:
        return "at some widths"
    if high == WIDEST:
        return "in wide windows" if low > PHONES[1] else ""
    return f"at a width of {low} px" if low == high else f"at widths of {low}–{high} px"


def one_for_each_cause(findings: Sequence[Finding], faults: Mapping[Fingerprint, Fault]) -> list[Finding]:
    """Of layout faults that share an element and some widths, keeps the one that tells most."""
    layout = sorted(
        (each for each in findings if each.walker in LAYOUT and not _is_by_design(each)), key=_rank
    )
    kept: list[Finding] = []
    for finding in layout:
        same = [other for other in kept if _share_a_cause(other, finding, faults)]
        # One that shows at far more widths is the cause, and the others are what it leads to.
        is_cause = all(_span(finding) > 2 * _span(other) for other in same)
        winner, losers = (finding, same) if is_cause else (same[0], [finding])
        alike = [each for each in losers if _kind(each) == _kind(winner)]
        widths = joined([span for each in (winner, *alike) for span in each.widths])
        kept = [other for other in kept if other is not winner and other not in losers]
        kept.append(winner.model_copy(update={"widths": widths}))
    return [*kept, *(each for each in findings if each.walker not in LAYOUT)]


def _is_by_design(finding: Finding) -> bool:
    """A row that wraps even in the widest window was never meant to fit on one line."""
    return finding.walker == "stray-wrap" and finding.widths[-1][1] == WIDEST


def _rank(finding: Finding) -> tuple[int, int]:
    return LAYOUT.index(finding.fingerprint.kind), -_span(finding)


def _span(finding: Finding) -> int:
    return sum(high - low + 1 for low, high in finding.widths)


def _kind(finding: Finding) -> tuple[str, str]:
    return finding.fingerprint.kind, finding.fingerprint.observed


def _elements(fault: Fault) -> set[str]:
    return {culprit.id for culprit in fault.culprits} | fault.others


def _share_a_cause(first: Finding, second: Finding, faults: Mapping[Fingerprint, Fault]) -> bool:
    if second.walker == "sliver":
        return first.widths == second.widths
    if first.walker == second.walker == "sideways-scroll" and len(first.widths) == len(second.widths):
        ends = zip(chain(*first.widths), chain(*second.widths), strict=True)
        if all(abs(one - other) <= SAME_END for one, other in ends):
            return True
    fault, other_fault = faults[first.fingerprint], faults[second.fingerprint]
    if first.walker == "cut-off" and _kind(first) == _kind(second) and fault.others & other_fault.others:
        return True
    meet = any(a <= d + 1 and c <= b + 1 for a, b in first.widths for c, d in second.widths)
    return meet and bool(_elements(fault) & _elements(other_fault))
