"""Sending a form past the browser's checks, and reading from the page whether the app took it.

It counts as accepted only on a sign of that: an app may as well drop or correct a value without a word.
"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from jsonschema import ValidationError

from qaloop.core.errors import ActionError
from qaloop.core.signals import Signal
from qaloop.core.steps import CallTool, Click, Press
from qaloop.drivers.protocol import Driver
from qaloop.screens.places import holds_a_record, place_of
from qaloop.screens.words import SUBMITTING
from qaloop.walkers.contracts.outcomes import REFUSING, Outcome
from qaloop.walkers.contracts.tools import PAGE, PageTool
from qaloop.walkers.contracts.validity import Validity

CONFIRMING = re.compile(
    r"\b(saved|added|created|updated|changed|success\w*|thanks?|sent|received|booked|ordered|placed|confirmed"
    r"|registered|subscribed|submitted|stored|accepted|ok|done)\b",
    re.I,
)
LONGEST_MESSAGE = 200
DISTINCT = 5
"""A shorter text may be on the page by chance."""


def trouble_among(caused: Sequence[Signal], has_left: bool) -> Outcome | None:
    """What goes wrong as the next page loads is that page's own fault, and other walkers tell of it."""
    for each in caused:
        has_failed = each.kind == "failed-request" and (each.status or 0) >= 500
        if (has_failed or each.kind == "script-error") and (each.resource == "document" or not has_left):
            return Outcome("crashed", each.text)
    return None


async def send_form(driver: Driver, tool: PageTool, call: CallTool) -> Outcome:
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
    if trouble := trouble_among(caused, after["loadedAt"] != before["loadedAt"]):
        return trouble
    if any(each.kind == "unsettled" and not each.text.startswith("GET") for each in caused):
        raise ActionError(f"{call}: the server has not answered yet.")
    new = list(Counter(after["lines"]) - Counter(before["lines"]))
    if refusal := _refusal(before, after, new, caused):
        return Outcome("refused", refusal)
    if not any(each.kind == "write" and each.resource != "ping" for each in caused):
        return Outcome("ignored", "nothing was sent that could be stored")
    errors = Validity(tool.schema, is_of_a_form=True).errors(call.input)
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
    said = [each for each in new if len(each) < LONGEST_MESSAGE and REFUSING.search(each)]
    statuses = [
        each.text
        for each in caused
        if each.kind == "failed-request" and each.resource in ("document", "fetch", "xhr")
    ]
    dialogs = [each.text for each in caused if each.kind == "dialog" and REFUSING.search(each.text)]
    return " ".join(dict.fromkeys(said or complaints or dialogs or statuses))


def _was_not_kept(error: ValidationError, page: str) -> bool:
    """The limit shows in its place. An odd option must show: a list may only steer scripts."""
    value: Any = error.instance
    limit: Any = error.validator_value
    if error.validator == "maxLength":
        return value[:limit] in page and value not in page
    if error.validator in ("minimum", "maximum"):
        numbers = set(re.findall(r"-?\d+(?:\.\d+)?", page))
        return str(limit) in numbers and str(value) not in numbers
    return error.validator == "enum" and str(value).casefold() not in page.casefold()


def _texts(call: CallTool) -> list[str]:
    return [each for each in call.input.values() if isinstance(each, str) and len(each) >= DISTINCT]
