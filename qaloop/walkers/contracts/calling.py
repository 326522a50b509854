"""Calls a page's tool, or sends a form past the browser's checks, and reads the outcome.

A form counts as accepted only on a sign of that: an app may as well drop or correct a value silently.
"""

import asyncio
import json
import re
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from jsonschema import ValidationError

from qaloop.core.errors import ActionError, WriteBlocked
from qaloop.core.signals import Signal
from qaloop.core.steps import CallTool, Click, Press
from qaloop.core.text import one_line
from qaloop.drivers.protocol import Driver
from qaloop.drivers.writes import REMEDY
from qaloop.screens.places import holds_a_record, place_of
from qaloop.screens.words import SUBMITTING
from qaloop.walkers.blocked import doubt_about_anything
from qaloop.walkers.contracts.input_schema import InputSchema
from qaloop.walkers.contracts.tools import PAGE, PageTool, tool_named

Result = Literal["accepted", "refused", "ignored", "crashed", "hung"]
"""`ignored`: a form was sent, and nothing shows that the app took it."""

REFUSING = re.compile(
    r"\b(error|invalid|not (a )?valid|is required|are required|must|cannot|can.t|could not|couldn.t"
    r"|not allowed|too (long|short|large|small|big|low|high|many|few)|at (most|least)|out of (range|stock)"
    r"|incorrect|wrong|failed|rejected|refused|denied|try again"
    r"|please (enter|choose|select|provide|fill|correct)|missing)\b",
    re.I,
)
BUSINESS_REASON = re.compile(
    r"stock|sold out|avail|not found|no such|unknown|exist|already|taken|duplicate|balance|funds"
    r"|credit|permi|allowed to|authori|(log|sign)(ged|ed)? ?in|closed|full\b|booked|expired|past\b|future"
    r"|left\b|enough|quota|rate limit|only \d|too (common|similar)|match|before|after",
    re.I,
)
LIMIT_REASON = {
    "number": re.compile(
        r"must be|at (most|least)|between|range|greater|less|more than|exceed|max|min|too |invalid|[<>≤≥]",
        re.I,
    ),
    "length": re.compile(r"long|short|length|characters|too (many|few)|at (most|least) \d", re.I),
}
HANG_SECONDS = 10.0
POLL_SECONDS = 0.02
CONSOLE_PREFIX = "WebMCP tool execution failed: "
"""Chromium always throws the same error, and logs the tool's own after this prefix."""
RUNTIME_ERROR = re.compile(
    r"^(Reference|Syntax)Error|Cannot (read|set|destructure|convert)|is not (a function|iterable|defined)"
    r"|call stack|Invalid (array length|time value|count value)"
)
"""Errors that the JavaScript engine throws, unlike those thrown on purpose to refuse input."""
SUCCESS_KEYS = ("ok", "success", "valid", "accepted")
CONFIRMING = re.compile(
    r"\b(saved|added|created|updated|changed|success\w*|thanks?|sent|received|booked|ordered|placed|confirmed"
    r"|registered|subscribed|submitted|stored|accepted|ok|done)\b",
    re.I,
)
LONGEST_MESSAGE = 200
SHORTEST_ECHO = 5
"""A shorter text may be on the page by chance."""


@dataclass(frozen=True)
class Outcome:
    result: Result
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.result}: {one_line(self.detail)}" if self.detail else self.result

    def meets(self, expected: str) -> bool:
        fitting = {"accepted": ("accepted",), "refused": ("refused", "ignored")}
        return self.result in fitting.get(expected, ("accepted", "refused", "ignored"))

    def is_for_a_limit(self, kind: str) -> bool:
        """Whether it was refused for a limit of that kind, and not for a reason such as "out of stock"."""
        sign = LIMIT_REASON.get(kind)
        return bool(
            self.result == "refused" and sign and sign.search(self.detail)
        ) and not BUSINESS_REASON.search(self.detail)


async def call_tool(driver: Driver, call: CallTool) -> Outcome:
    if not (tool := await tool_named(driver, call.tool)):
        raise ActionError(f'The page has no tool or form called "{call.tool}".')
    if (tool.writes or tool.is_unsafe) and not driver.writes_allowed:
        raise WriteBlocked(f"{call}: it may write, and qaloop does not own this app's data. {REMEDY}")
    earlier = len(driver.signals)
    outcome = await (_send_form(driver, tool, call) if tool.form else _call_declared(driver, call))
    if blocked := [each for each in driver.signals[earlier:] if each.kind == "blocked-write"]:
        raise WriteBlocked(f"{call}: {blocked[0].text} was blocked. {REMEDY}")
    if not outcome.meets("answered") and (doubt := doubt_about_anything(driver)):
        raise ActionError(f"{call}: it {outcome.result}. {doubt}")
    driver.signals.append(
        Signal(kind="tool", text=one_line(f"{call.tool} {outcome.result}: {outcome.detail}", 2000))
    )
    return outcome


async def _call_declared(driver: Driver, call: CallTool) -> Outcome:
    earlier, end = len(driver.signals), time.monotonic() + HANG_SECONDS
    try:
        await PAGE.one(driver, "beginCall", call.tool, call.input)
        while (state := await PAGE.one(driver, "callSoFar")) and not state["isOver"]:
            if time.monotonic() > end:
                return Outcome("hung", f"no answer in {HANG_SECONDS:g} s")
            await asyncio.sleep(POLL_SECONDS)
        await driver.set_condition(driver.condition)  # Waits for what it began.
    except ActionError:
        if not (frozen := next((each for each in driver.signals[earlier:] if each.kind == "crash"), None)):
            raise
        return Outcome("hung", frozen.text)
    caused = driver.signals[earlier:]
    if crash := _crash_among(caused, not state):
        return crash
    if not state:
        return Outcome("accepted", "it left the page")
    return (
        _outcome_of_error(state["thrown"], caused)
        if "thrown" in state
        else _outcome_of_result(state["result"])
    )


def _outcome_of_error(thrown: str, caused: Sequence[Signal]) -> Outcome:
    reasons = (
        each.text.removeprefix(CONSOLE_PREFIX) for each in caused if each.text.startswith(CONSOLE_PREFIX)
    )
    reason = re.sub(r"^Uncaught (\(in promise\) )?", "", next(reasons, thrown))
    return Outcome("crashed" if RUNTIME_ERROR.search(reason) else "refused", reason)


def _outcome_of_result(text: str) -> Outcome:
    value: Any = text
    with suppress(ValueError):
        value = json.loads(text)
    if isinstance(value, dict) and isinstance(parts := value.get("content"), list):
        words = " ".join(str(each.get("text", "")) for each in parts if isinstance(each, dict))
        if not value.get("isError"):
            return _outcome_of_result(words)
        text = words
    if isinstance(value, dict):
        is_refusal = any(value.get(key) for key in ("isError", "error", "errors")) or (
            any(value.get(key) is False for key in SUCCESS_KEYS)
            or bool(REFUSING.search(str(value.get("status", ""))))
        )
    else:
        is_refusal = value is False or (isinstance(value, str) and bool(REFUSING.search(value[:200])))
    if is_refusal:
        return Outcome("crashed" if RUNTIME_ERROR.search(text) else "refused", text)
    return Outcome("accepted", "" if text == "undefined" else text)


def _crash_among(caused: Sequence[Signal], has_left: bool) -> Outcome | None:
    """Leaves out errors of the next page, which other walkers report."""
    for each in caused:
        has_failed = each.kind == "failed-request" and (each.status or 0) >= 500
        if (has_failed or each.kind == "script-error") and (each.resource == "document" or not has_left):
            return Outcome("crashed", each.text)
    return None


async def _send_form(driver: Driver, tool: PageTool, call: CallTool) -> Outcome:
    before, here = await PAGE.one(driver, "pageSays"), await driver.location()
    if not (filled := await PAGE.one(driver, "fillForm", SUBMITTING.pattern, tool.name, call.input)):
        raise ActionError(f"{call}: the form has gone.")
    earlier, target = (
        len(driver.signals),
        (await driver.identify(filled.get("button") or filled["field"])).target,
    )
    if any("disabled" in each.states for each in await driver.find(target)):
        return Outcome("refused", "its button is disabled")
    await driver.perform(Click(target=target) if filled.get("button") else Press(key="Enter", target=target))
    caused, after = driver.signals[earlier:], await PAGE.one(driver, "pageSays")
    if crash := _crash_among(caused, after["loadedAt"] != before["loadedAt"]):
        return crash
    if any(each.kind == "unsettled" and each.method != "GET" for each in caused):
        raise ActionError(f"{call}: the server has not answered yet.")
    new = list(Counter(after["lines"]) - Counter(before["lines"]))
    if refusal := _refusal(before, after, new, caused):
        return Outcome("refused", refusal)
    if not any(each.may_change_data for each in caused):
        return Outcome("ignored", "nothing was sent that could be stored")
    errors = InputSchema(tool.schema, is_form=True).errors(call.input)
    if any(_was_not_kept(each, "\n".join(new)) for each in errors):
        return Outcome("ignored", "the value itself does not seem to be kept")
    there = await driver.location()
    signs = (
        *(f'it says "{each}"' for each in new if len(each) < LONGEST_MESSAGE and CONFIRMING.search(each)),
        *(f'it shows "{each[:40]}"' for each in _texts(call) if any(each in line for line in new)),
        *["its list has grown"] * (there == here and after["items"] > before["items"]),
        *[f"it leads to {there}"]
        * (there != here and holds_a_record(place_of(there)) > holds_a_record(place_of(here))),
    )
    return Outcome("accepted", signs[0]) if signs else Outcome("ignored", "nothing shows that it was taken")


def _refusal(before: Any, after: Any, new: list[str], caused: Sequence[Signal]) -> str:
    complaints = [each for each in after["complaints"] if each not in before["complaints"]]
    messages = [each for each in new if len(each) < LONGEST_MESSAGE and REFUSING.search(each)]
    statuses = [
        each.text
        for each in caused
        if each.kind == "failed-request" and each.resource in ("document", "fetch", "xhr")
    ]
    dialogs = [each.text for each in caused if each.kind == "dialog" and REFUSING.search(each.text)]
    return " ".join(dict.fromkeys(messages or complaints or dialogs or statuses))


def _was_not_kept(error: ValidationError, page: str) -> bool:
    """True if the page shows the limit in place of the value, or does not show an invalid option."""
    value: Any = error.instance
    limit: Any = error.validator_value
    if error.validator == "maxLength":
        return value[:limit] in page and value not in page
    if error.validator in ("minimum", "maximum"):
        numbers = set(re.findall(r"-?\d+(?:\.\d+)?", page))
        return str(limit) in numbers and str(value) not in numbers
    return error.validator == "enum" and str(value).casefold() not in page.casefold()


def _texts(call: CallTool) -> list[str]:
    return [each for each in call.input.values() if isinstance(each, str) and len(each) >= SHORTEST_ECHO]
