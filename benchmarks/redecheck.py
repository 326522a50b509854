"""How many of the 33 layout failures in the ReDeCheck corpus the layout walkers find.

A hit is on the same page, of the same kind, with width ranges that share half their union; one report
counts for one failure. The pages are sorted by name, and every other one is in the tuning half.
"""

import argparse
import asyncio
import json
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from serving import driver_for

from qaloop.core.conditions import DESKTOP
from qaloop.core.findings import Finding
from qaloop.core.steps import Goto
from qaloop.drivers.protocol import Driver
from qaloop.engine.findings import LAYOUT
from qaloop.engine.sweep import sweep
from qaloop.walkers.protocol import Screen
from qaloop.walkers.registry import walker_named

WIDEST = 1400
"""The labels stop here."""
TYPES = {
    "overlap": "Element Collision",
    "unreachable": "Element Collision",
    "spill": "Element Protrusion",
    "cut-off": "Element Protrusion",
    "sideways-scroll": "Viewport Protrusion",
    "stray-wrap": "Wrapping",
    "sliver": "Small-Range",
}


@dataclass(frozen=True)
class Label:
    page: str
    type: str
    failure: int
    widths: range


def type_of(finding: Finding) -> str:
    is_at_window = finding.walker == "cut-off" and "edge of the window" in finding.actual
    return "Viewport Protrusion" if is_at_window else TYPES[finding.fingerprint.kind]


def fits(finding: Finding, label: Label) -> bool:
    spans = [set(range(low, min(high, WIDEST) + 1)) for low, high in finding.widths]
    wanted = set(label.widths)
    return type_of(finding) == label.type and any(
        2 * len(each & wanted) >= len(each | wanted) for each in spans
    )


def hits(findings: Sequence[Finding], labels: Sequence[Label]) -> dict[int, int]:
    """The largest pairing of failures with the indexes of reports."""
    paired: dict[int, int] = {}

    def pair(index: int, tried: set[int]) -> bool:
        for failure in {label.failure for label in labels if fits(findings[index], label)} - tried:
            tried.add(failure)
            if failure not in paired or pair(paired[failure], tried):
                paired[failure] = index
                return True
        return False

    for index in range(len(findings)):
        pair(index, set())
    return paired


async def walk_page(
    driver: Driver, page: str, labels: Sequence[Label], pictures: Path | None
) -> Counter[str]:
    await driver.open(DESKTOP)
    await driver.perform(Goto(url=f"/{page}/index.html"))
    began = time.monotonic()
    findings = (await sweep(Screen(driver), [walker_named(name) for name in LAYOUT])).findings
    paired = hits(findings, labels)
    missed = sorted({label.failure for label in labels} - set(paired))
    print(f"{page} ({time.monotonic() - began:.0f} s): found {sorted(paired)}, missed {missed}")
    for index, finding in enumerate(findings):
        mark = "hit" if index in paired.values() else "   "
        print(f"  {index} {mark} {finding.walker} {list(finding.widths)} {finding.title}", flush=True)
        if pictures:
            await driver.set_condition(finding.conditions[0])
            picture = await driver.screenshot([finding.targets[0]])
            (pictures / f"{page}-{index}.png").write_bytes(picture)
    ranges = [each.model_copy(update={"widths": (span,)}) for each in findings for span in each.widths]
    return Counter(
        failures=len(paired) + len(missed),
        found=len(paired),
        found_by_range=len(hits(ranges, labels)),
        reports=len(findings),
    )


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a checkout of github.com/redecheck/example-webpages")
    parser.add_argument("labels", type=Path, help="a JSON list of {dir, type, rlf, min, max, label}")
    parser.add_argument("--half", choices=("tuning", "held-out"))
    parser.add_argument("--page", action="append", help="only this page; may be repeated")
    parser.add_argument("--pictures", type=Path, help="a folder for a screenshot of each report")
    arguments = parser.parse_args()
    labels = [
        Label(each["dir"], each["type"], each["rlf"], range(each["min"], each["max"] + 1))
        for each in json.loads(arguments.labels.read_bytes())
        if each["label"] == "TP"
    ]
    if arguments.pictures:
        arguments.pictures.mkdir(parents=True, exist_ok=True)
    pages = sorted((file.parent.name for file in arguments.corpus.glob("*/index.html")), key=str.lower)
    async with driver_for(arguments.corpus) as driver:
        for half, names in (("tuning", pages[::2]), ("held-out", pages[1::2])):
            if arguments.half not in (None, half):
                continue
            total: Counter[str] = Counter()
            for page in (name for name in names if name in (arguments.page or names)):
                own = [label for label in labels if label.page == page]
                total += await walk_page(driver, page, own, arguments.pictures)
            print(
                f"The {half} half: {total['found']} of {total['failures']} failures in {total['reports']} "
                f"reports; {total['found_by_range']} if each range of a report counts by itself."
            )


if __name__ == "__main__":
    asyncio.run(main())
