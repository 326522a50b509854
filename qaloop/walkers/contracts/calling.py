"""Calling a tool that a page declares."""

import asyncio
import json
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from qaloop.core.errors import ActionError, WriteBlocked
from qaloop.core.signals import Signal
from qaloop.core.steps import CallTool
from qaloop.core.text import one_line
from qaloop.drivers.protocol import Driver
from qaloop.drivers.writes import REMEDY
from qaloop.walkers.blocked import doubt_about_anything
from qaloop.walkers.contracts.outcomes import REFUSING, Outcome
from qaloop.walkers.contracts.sending import send_form, trouble_among
from qaloop.walkers.contracts.tools import PAGE, tool_named

HANG_SECONDS = 10.0
POLL_SECONDS = 0.02
REASON = "WebMCP tool execution failed: "
"""Chromium's own error is always the same, and it tells the console why."""
SLIP = re.compile(
    r"^(Reference|Syntax)Error|Cannot (read|set|destructure|convert)|is not (a function|iterable|defined)"
    r"|call stack|Invalid (array length|time value|count value)"
)
"""What the engine throws, as against what an author does."""
SAYS_NO = ("ok", "success", "valid", "accepted")


async def call_tool(driver: Driver, call: CallTool) -> Outcome:
    if not (tool := await tool_named(driver, call.tool)):
        raise ActionError(f'The page has no tool or form called "{call.tool}".')
    if (tool.writes or tool.is_unsafe) and not driver.writes_allowed:
        raise WriteBlocked(f"{call}: it may write, and qaloop does not own this app's data. {REMEDY}")
    earlier = len(driver.signals)
    outcome = await (send_form(driver, tool, call) if tool.form else _call_declared(driver, call))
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
        while (told := await PAGE.one(driver, "callSoFar")) and not told["isOver"]:
            if time.monotonic() > end:
                return Outcome("hung", f"no answer in {HANG_SECONDS:g} s")
            await asyncio.sleep(POLL_SECONDS)
        await driver.set_condition(driver.condition)  # Waits for what it began.
    except ActionError:
        if not (frozen := next((each for each in driver.signals[earlier:] if each.kind == "crash"), None)):
            raise
        return Outcome("hung", frozen.text)
    caused = driver.signals[earlier:]
    if trouble := trouble_among(caused, not told):
        return trouble
    if not told:
        return Outcome("accepted", "it left the page")
    return _of_throwing(told["thrown"], caused) if "thrown" in told else _of_returning(told["result"])


def _of_throwing(thrown: str, caused: Sequence[Signal]) -> Outcome:
    reasons = (each.text.removeprefix(REASON) for each in caused if each.text.startswith(REASON))
    reason = re.sub(r"^Uncaught (\(in promise\) )?", "", next(reasons, thrown))
    return Outcome("crashed" if SLIP.search(reason) else "refused", reason)


def _of_returning(text: str) -> Outcome:
    value: Any = text
    with suppress(ValueError):
        value = json.loads(text)
    if isinstance(value, dict) and isinstance(parts := value.get("content"), list):
        words = " ".join(str(each.get("text", "")) for each in parts if isinstance(each, dict))
        if not value.get("isError"):
            return _of_returning(words)
        text = words
    if isinstance(value, dict):
        is_refusal = any(value.get(key) for key in ("isError", "error", "errors")) or (
            any(value.get(key) is False for key in SAYS_NO)
            or bool(REFUSING.search(str(value.get("status", ""))))
        )
    else:
        is_refusal = value is False or (isinstance(value, str) and bool(REFUSING.search(value[:200])))
    if is_refusal:
        return Outcome("crashed" if SLIP.search(text) else "refused", text)
    return Outcome("accepted", "" if text == "undefined" else text)
