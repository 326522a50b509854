"""Running a tool's cases in the live page, and folding what fails into one fault a cause."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from qaloop.core.errors import ActionError, WriteBlocked
from qaloop.core.steps import CallTool, ExpectTool, Goto
from qaloop.core.text import one_line
from qaloop.core.urls import without_ids
from qaloop.screens.data_guard import guarded_call
from qaloop.screens.places import place_of
from qaloop.walkers.contracts.calling import call_tool
from qaloop.walkers.contracts.cases import Case
from qaloop.walkers.contracts.outcomes import Outcome
from qaloop.walkers.contracts.tools import PageTool, form_tools
from qaloop.walkers.protocol import Fault, Screen
from qaloop.walkers.wording import sentence

MOST_HANGS = 2
"""After these, a tool's other cases are not waited for."""
MOST_LISTED = 6


@dataclass(frozen=True)
class Tried:
    tool: PageTool
    case: Case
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
            "case": self.case.words,
            "detail": one_line(self.outcome.detail),
        }


class Trial:
    """One for each screen. It comes back to the screen only when a case calls for that."""

    def __init__(self, screen: Screen, on_case: Callable[[Tried], None], is_guarded: bool = False) -> None:
        self._screen, self._on_case, self._is_guarded = screen, on_case, is_guarded
        self._url = ""
        self._has_left = self._has_written = False

    async def run(self, tool: PageTool, cases: Sequence[Case]) -> list[Tried]:
        """Valid input first, since what it leaves behind could hide nothing from the rest but a refusal."""
        self._url = self._url or await self._screen.driver.location()
        tried: list[Tried] = []
        for case in sorted(cases, key=lambda each: not each.is_valid):
            is_sound = bool(tried) and tried[0].case.rule == "happy" and tried[0].outcome.result == "accepted"
            was_fresh = not (self._has_written and case.is_valid and tried)
            outcome = await self._call(tool, case, was_fresh)
            if _broken(case, outcome, is_sound) and not was_fresh:
                outcome = await self._call(tool, case, True)
            tried.append(Tried(tool, case, outcome, _broken(case, outcome, is_sound)))
            self._on_case(tried[-1])
            if sum(each.outcome.result == "hung" for each in tried) >= MOST_HANGS:
                break
        return tried

    async def _call(self, tool: PageTool, case: Case, wants_fresh: bool) -> Outcome:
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


def _broken(
    case: Case, outcome: Outcome, is_sound: bool
) -> Literal["accepted", "refused", "answered"] | None:
    """A refusal of valid input counts only where the happy path shows that the rest of it is welcome."""
    if not outcome.meets("answered"):
        return "answered"
    if case.is_valid:
        return "accepted" if is_sound and outcome.is_for_a_limit(case.rule) else None
    return None if outcome.meets("refused") else "refused"


def faults_among(tried: Sequence[Tried], url: str) -> list[Fault]:
    causes: dict[tuple[str, str], list[Tried]] = {}
    for each in (each for each in tried if each.broken):
        causes.setdefault((each.tool.name, _kind_of(each)), []).append(each)
    return [_fault(kind, alike, url) for (_, kind), alike in causes.items()]


def _kind_of(tried: Tried) -> str:
    """One missing check shows in several cases, each with its own error."""
    if tried.outcome.result in ("crashed", "hung"):
        return tried.outcome.result
    return "accepts-invalid" if tried.broken == "refused" else "refuses-valid"


def _fault(kind: str, alike: Sequence[Tried], url: str) -> Fault:
    first = alike[0]
    tool, case = first.tool, first.case
    verb = {
        "crashed": "crashes on",
        "hung": "never answers",
        "accepts-invalid": "accepts",
        "refuses-valid": "refuses",
    }
    others = "; ".join(each.case.words for each in alike[1 : 1 + MOST_LISTED])
    promise = "its fields state" if tool.form else "its schema states"
    return Fault(
        kind=kind,
        template=f"{without_ids(tool.name)} at {place_of(url)}" if tool.form else tool.name,
        title=sentence(f"{tool} {verb[kind]} {one_line(case.words, 80)}"),
        expected=f"Input {'within' if case.is_valid else 'outside'} the limits that {promise} is "
        + ("taken, or refused for a reason of business." if case.is_valid else "refused."),
        actual=sentence(f"{first.outcome}.") + (f" Likewise: {others}." if others else ""),
        severity="major" if first.broken != "refused" or not tool.form else "minor",
        expectation=ExpectTool(expect=first.broken or "answered", tool=tool.name, input=case.input),
    )
