"""`--baseline`: the faults that a project knows, in a file that it commits. CI fails only on new ones."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from qaloop.core.documents import load_document, parse_json
from qaloop.core.errors import UsageError
from qaloop.core.findings import Finding, Fingerprint
from qaloop.core.record import Record
from qaloop.reports.pages import write_whole


class KnownFault(Record):
    title: str = ""
    """For the reader; only the fingerprint is compared."""
    fingerprint: Fingerprint


class KnownFaults(Record):
    version: Literal[1] = 1
    known: tuple[KnownFault, ...]

    def lacks(self, finding: Finding) -> bool:
        return all(each.fingerprint != finding.fingerprint for each in self.known)


def load_baseline(path: Path | None, is_updated: bool = False) -> KnownFaults:
    """Empty without a path, and for a file that is about to be written for the first time."""
    if is_updated and not path:
        raise UsageError("--update-baseline needs --baseline FILE, such as qa/baseline.json.")
    if path and not (path.exists() or is_updated):
        raise UsageError(f"There is no baseline {path}. Write it once with --update-baseline.")
    return load_document(path, parse_json, KnownFaults) if path and path.exists() else KnownFaults(known=())


def extend_baseline(path: Path, findings: Iterable[Finding]) -> KnownFaults:
    """It only adds: one run sees only some pages, and must not forget what is known of the others."""
    found = (KnownFault(title=finding.title, fingerprint=finding.fingerprint) for finding in findings)
    known = {each.fingerprint: each for each in (*found, *load_baseline(path, is_updated=True).known)}
    baseline = KnownFaults(known=tuple(sorted(known.values(), key=lambda each: each.fingerprint.digest)))
    lines = ",\n".join(f"  {each.model_dump_json()}" for each in baseline.known)  # One a line, for diffs.
    write_whole(path, f'{{"version": 1, "known": [\n{lines}\n]}}\n')
    return baseline
