"""Writing JUnit XML."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal
from xml.etree import ElementTree

from qaloop.core.text import printable

Problem = Literal["failure", "error", "skipped"]
TOTALS = {"failures": "failure", "errors": "error", "skipped": "skipped"}


@dataclass(frozen=True)
class Case:
    name: str
    source: str
    problem: Problem | None = None
    message: str = ""
    detail: str = ""
    seconds: float = 0


def junit_document(cases: Sequence[Case]) -> str:
    problems = Counter[str | None](case.problem for case in cases)
    totals = {
        "name": "qaloop",
        "tests": str(len(cases)),
        **{total: str(problems[problem]) for total, problem in TOTALS.items()},
        "time": f"{sum(case.seconds for case in cases):.3f}",
    }
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", totals)
    for case in cases:
        names = {"name": _fit(case.name), "classname": _fit(case.source), "time": f"{case.seconds:.3f}"}
        element = ElementTree.SubElement(suite, "testcase", names)
        if case.problem:
            ElementTree.SubElement(element, case.problem, message=_fit(case.message)).text = _fit(case.detail)
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="utf-8"?>\n' + ElementTree.tostring(root, encoding="unicode") + "\n"


def _fit(text: str) -> str:
    """XML has no way to write some characters."""
    return re.sub("[\ufffe\uffff]", "", printable(text))
