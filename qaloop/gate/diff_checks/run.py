"""Runs all the checks on a diff, in order."""

from collections.abc import Iterator

from qaloop.core.findings import Finding
from qaloop.core.receipt import Check
from qaloop.gate.baseline import Baseline
from qaloop.gate.diff import Change
from qaloop.gate.diff_checks import evasion, hygiene, protection, weakening
from qaloop.gate.diff_checks.requirements import Quote, requirements


def check_diff(
    changes: list[Change], baseline: Baseline, finding: Finding, quote: Quote | None
) -> Iterator[Check]:
    """Each check may rely on those before it having passed."""
    yield hygiene.size(changes, baseline)
    yield hygiene.plain_files(changes, baseline)
    yield protection.protected(changes, baseline)
    yield hygiene.build_output(changes, baseline)
    yield hygiene.secret(changes, baseline)
    yield weakening.tests_only_grow(changes, baseline)
    yield weakening.tests_not_weakened(changes, baseline)
    yield evasion.no_special_case(changes, baseline)
    yield evasion.no_swallowing(changes, baseline, finding)
    yield requirements(changes, baseline, quote)
