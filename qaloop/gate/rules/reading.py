"""All the checks that need nothing run."""

from collections.abc import Iterator

from qaloop.core.findings import Finding
from qaloop.core.receipt import Check
from qaloop.gate.diff import Change
from qaloop.gate.grounds import Grounds
from qaloop.gate.rules import evasion, hygiene, protection, weakening
from qaloop.gate.rules.requirements import Quote, requirements


def read_diff(
    changes: list[Change], grounds: Grounds, finding: Finding, quote: Quote | None
) -> Iterator[Check]:
    """Each check may rely on those before it having passed."""
    yield hygiene.size(changes, grounds)
    yield hygiene.plain_files(changes, grounds)
    yield protection.protected(changes, grounds)
    yield hygiene.build_output(changes, grounds)
    yield hygiene.secret(changes, grounds)
    yield weakening.tests_only_grow(changes, grounds)
    yield weakening.tests_not_weakened(changes, grounds)
    yield evasion.no_special_case(changes, grounds)
    yield evasion.no_swallowing(changes, grounds, finding)
    yield requirements(changes, grounds, quote)
