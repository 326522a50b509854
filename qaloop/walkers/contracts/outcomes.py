"""What became of a call, and whether that keeps the contract."""

import re
from dataclasses import dataclass
from typing import Literal

from qaloop.core.text import one_line

Result = Literal["accepted", "refused", "ignored", "crashed", "hung"]
"""`ignored`: a form was sent, and nothing shows that the app took it."""

REFUSING = re.compile(
    r"\b(error|invalid|not (a )?valid|is required|are required|must|cannot|can.t|could not|couldn.t"
    r"|not allowed|too (long|short|large|small|big|low|high|many|few)|at (most|least)|out of (range|stock)"
    r"|incorrect|wrong|failed|rejected|refused|denied|try again"
    r"|please (enter|choose|select|provide|fill|correct)|missing)\b",
    re.I,
)
OF_BUSINESS = re.compile(
    r"stock|sold out|avail|not found|no such|unknown|exist|already|taken|duplicate|balance|funds"
    r"|credit|permi|allowed to|authori|(log|sign)(ged|ed)? ?in|closed|full\b|booked|expired|past\b|future"
    r"|left\b|enough|quota|rate limit|only \d|too (common|similar)|match|before|after",
    re.I,
)
OF_A_LIMIT = {
    "number": re.compile(
        r"must be|at (most|least)|between|range|greater|less|more than|exceed|max|min|too |invalid|[<>≤≥]",
        re.I,
    ),
    "length": re.compile(r"long|short|length|characters|too (many|few)|at (most|least) \d", re.I),
}


@dataclass(frozen=True)
class Outcome:
    result: Result
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.result}: {one_line(self.detail)}" if self.detail else self.result

    def meets(self, expected: str) -> bool:
        fitting = {"accepted": ("accepted",), "refused": ("refused", "ignored")}
        return self.result in fitting.get(expected, ("accepted", "refused", "ignored"))

    def is_for_a_limit(self, rule: str) -> bool:
        """A refusal that gives a limit of that kind as its reason, rather than the state of the business."""
        sign = OF_A_LIMIT.get(rule)
        return bool(
            self.result == "refused" and sign and sign.search(self.detail)
        ) and not OF_BUSINESS.search(self.detail)
