"""Replays as JUnit XML: a failed expectation is a failure, and a flow that could not run is an error."""

import re
from collections import Counter
from collections.abc import Sequence
from xml.etree import ElementTree

from qaloop.core.text import printable
from qaloop.flows.results import Replayed

TAGS = {"failed": "failure", "could-not-run": "error"}


def junit_xml(replays: Sequence[Replayed]) -> str:
    results = Counter(each.verdict.result for each in replays)
    totals = {
        "name": "qaloop",
        "tests": str(len(replays)),
        "failures": str(results["failed"]),
        "errors": str(results["could-not-run"]),
        "time": f"{sum(each.seconds for each in replays):.3f}",
    }
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", totals)
    for each in replays:
        names = {"name": _fit(each.flow.name), "classname": _fit(each.source), "time": f"{each.seconds:.3f}"}
        case = ElementTree.SubElement(suite, "testcase", names)
        if tag := TAGS.get(each.verdict.result):
            steps = enumerate(each.flow.steps[: each.verdict.step or 0], 1)
            problem = ElementTree.SubElement(case, tag, message=_fit(each.explanation))
            problem.text = _fit(
                "\n".join([*(f"{number}. {step}" for number, step in steps), each.verdict.observed])
            )
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="utf-8"?>\n' + ElementTree.tostring(root, encoding="unicode") + "\n"


def _fit(text: str) -> str:
    """XML has no way to write some characters."""
    return re.sub("[\ufffe\uffff]", "", printable(text))
