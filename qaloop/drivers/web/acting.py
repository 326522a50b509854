"""Carrying out an action with the pointer and the keyboard."""

import re

from playwright.async_api import Error, Page

from qaloop.core import steps
from qaloop.core.errors import ActionError
from qaloop.core.text import one_line
from qaloop.drivers.web.locating import wait_for_one

ElementAction = steps.Click | steps.Type | steps.Press | steps.Select | steps.Drag | steps.Scroll

_COVER = re.compile(r"- (<.*?>)(?: from <.*> subtree)? intercepts pointer events")
_NOT_READY = re.compile(r"element is (not \w+|outside of the viewport)")


async def act(page: Page, action: ElementAction) -> None:
    try:
        await _act(page, action)
    except Error as error:
        if not page.is_closed():  # A popup may close itself in answer to the action.
            raise ActionError(f"{action}: {_reason(error)}") from error


async def _act(page: Page, action: ElementAction) -> None:
    if isinstance(action, steps.Press):
        await page.keyboard.press(action.key)
        return
    if isinstance(action, steps.Scroll):
        if action.target:
            await (await wait_for_one(page, action.target)).locator.hover()
        await page.mouse.wheel(action.dx, action.dy)
        return
    element = (await wait_for_one(page, action.target)).locator
    match action:
        case steps.Click():
            await element.click(no_wait_after=True)
        case steps.Type():
            await element.fill(action.text)
        case steps.Select():
            await element.select_option(action.option)
        case steps.Drag():
            await element.drag_to((await wait_for_one(page, action.to)).locator)


def _reason(error: Error) -> str:
    if cover := _COVER.search(error.message):
        return f"it is covered by {one_line(cover[1])}."
    if state := _NOT_READY.search(error.message):
        return f"it is {state[1]}."
    return one_line(error.message.split("\n")[0].partition(": ")[2])
