"""Runs a tool's cases in the page, and makes one fault of all that fail for the same cause."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from qaloop.core.errors import ActionError, WriteBlocked
from qaloop.core.steps import CallTool, ExpectTool, Goto
from qaloop.core.text import one_line
from qaloop.core.urls import without_ids
from qaloop.screens.data_guard import guarded_call
from qaloop.screens.places import place_of_path
from qaloop.walkers.contracts.calling import Outcome, call_tool
from qaloop.walkers.contracts.cases import ToolCase
from qaloop.walkers.contracts.tools import PageTool, form_tools
from qaloop.walkers.protocol import Fault, Screen
from qaloop.walkers.wording import sentence

MOST_HANGS = 2
"""After these, a tool's other cases are not waited for."""
MOST_LISTED = 6


@dataclass(frozen=True)
class CaseResult:
    tool: PageTool
    case: ToolCase
    outcome: Outcome
    broken: Literal["accepted", "refused", "answered"] | None
    """The expectation that it fails."""

    def public(self) -> dict[str, Any]:
        """The keys of `--json` output."""
        return {
            "tool": self.tool.name,
            "input": self.case.input,
            "expected": "accepted" if self.case.is_valid else "refused",
            "actual": self.outcome.result,
            "passed": not self.broken,
            "case": self.case.description,
            "detail": one_line(self.outcome.detail),
        }


class CaseRunner:
    """Runs cases on one screen, and resets the app only when a case needs that."""

    def __init__(
        self, screen: Screen, on_case: Callable[[CaseResult], None], is_guarded: bool = False
    ) -> None:
        self._screen, self._on_case, self._is_guarded = screen, on_case, is_guarded
        self._url = ""
        self._has_left = self._has_written = False

    async def run(self, tool: PageTool, cases: Sequence[ToolCase]) -> list[CaseResult]:
        """Runs the valid cases first. A case that fails after earlier writes is run again on fresh data."""
        self._url = self._url or await self._screen.driver.location()
        tried: list[CaseResult] = []
        for case in sorted(cases, key=lambda each: not each.is_valid):
            happy_passed = (
                bool(tried) and tried[0].case.kind == "happy" and tried[0].outcome.result == "accepted"
            )
            was_fresh = not (self._has_written and case.is_valid and tried)
            outcome = await self._call(tool, case, was_fresh)
            if _failed_expectation(case, outcome, happy_passed) and not was_fresh:
                outcome = await self._call(tool, case, True)
            tried.append(CaseResult(tool, case, outcome, _failed_expectation(case, outcome, happy_passed)))
            self._on_case(tried[-1])
            if sum(each.outcome.result == "hung" for each in tried) >= MOST_HANGS:
                break
        return tried

    async def _call(self, tool: PageTool, case: ToolCase, wants_fresh: bool) -> Outcome:
        driver = self._screen.driver
        if self._has_left and not (self._has_written and wants_fresh) and tool.form:
            await driver.perform(Goto(url=self._url))
            self._has_left = tool not in await form_tools(driver) or await driver.location() != self._url
        if self._has_left or (self._has_written and wants_fresh):
            await self._screen.reset()
            self._has_left = self._has_written = False
        try:
            async with guarded_call(driver, not self._is_guarded, tool.verb):
                outcome = await call_tool(driver, CallTool(tool=tool.name, input=case.input))
        except (ActionError, WriteBlocked):
            self._has_left = self._has_written = True
            raise
        self._has_left = bool(tool.form) or outcome.result == "hung" or await driver.location() != self._url
        self._has_written |= outcome.result != "refused" and (tool.writes or tool.is_unsafe)
        return outcome


def _failed_expectation(
    case: ToolCase, outcome: Outcome, happy_passed: bool
) -> Literal["accepted", "refused", "answered"] | None:
    """A refusal of valid input counts only if the happy path was accepted."""
    if not outcome.meets("answered"):
        return "answered"
    if case.is_valid:
        return "accepted" if happy_passed and outcome.is_for_a_limit(case.kind) else None
    return None if outcome.meets("refused") else "refused"


def faults_among(tried: Sequence[CaseResult], url: str) -> list[Fault]:
    causes: dict[tuple[str, str], list[CaseResult]] = {}
    for each in (each for each in tried if each.broken):
        causes.setdefault((each.tool.name, _kind_of(each)), []).append(each)
    return [_fault(kind, results, url) for (_, kind), results in causes.items()]


def _kind_of(tried: CaseResult) -> str:
    """One missing check shows in several cases, each with its own error."""
    if tried.outcome.result in ("crashed", "hung"):
        return tried.outcome.result
    return "accepts-invalid" if tried.broken == "refused" else "refuses-valid"


def _fault(kind: str, results: Sequence[CaseResult], url: str) -> Fault:
    first = results[0]
    tool, case = first.tool, first.case
    verb = {
        "crashed": "crashes on",
        "hung": "never answers",
        "accepts-invalid": "accepts",
        "refuses-valid": "refuses",
    }
    others = "; ".join(each.case.description for each in results[1 : 1 + MOST_LISTED])
    promise = "its fields state" if tool.form else "its schema states"
    return Fault(
        kind=kind,
        template=f"{without_ids(tool.name)} at {place_of_path(url)}" if tool.form else tool.name,
        title=sentence(f"{tool} {verb[kind]} {one_line(case.description, 80)}"),
        expected=f"Input {'within' if case.is_valid else 'outside'} the limits that {promise} is "
        + ("taken, or refused for a reason of business." if case.is_valid else "refused."),
        actual=sentence(f"{first.outcome}.") + (f" Likewise: {others}." if others else ""),
        severity="major" if first.broken != "refused" or not tool.form else "minor",
        expectation=ExpectTool(expect=first.broken or "answered", tool=tool.name, input=case.input),
    )
