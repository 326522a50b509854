"""Expectations on a target's matches. Each function answers with what it saw instead, or None."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial

from qaloop.core import steps
from qaloop.core.errors import ActionError
from qaloop.core.nodes import Element
from qaloop.core.targets import Target
from qaloop.core.text import one_line
from qaloop.drivers.protocol import Driver, Watchful

GLANCE_SECONDS = 0.02
MAX_MATCHES_LISTED = 5


def judge(expectation: steps.ElementExpectation, matches: list[Element]) -> str | None:
    visible = sum(match.visible for match in matches)
    match expectation:
        case steps.ExpectHidden():
            return "it is visible" if visible else None
        case steps.ExpectCount():
            return (
                None if expectation.accepts(visible) else f"there {'is' if visible == 1 else 'are'} {visible}"
            )
        case _ if not matches:
            return "it is not there"
        case steps.ExpectVisible():
            return None if visible else "it is hidden"
    element = only(expectation.target, matches)
    if isinstance(expectation, steps.ExpectState):
        is_so = expectation.state in element.states
        return None if is_so == expectation.equals else f"it is {'' if is_so else 'not '}{expectation.state}"
    is_text = isinstance(expectation, steps.ExpectText)
    actual = (element.text or element.value or "") if is_text else element.value
    if actual is None:
        raise ActionError(f"{expectation.target} is not a field, so it has no value. Expect its text.")
    return None if expectation.accepts(actual) else f'it is "{one_line(actual)}"'


def only(target: Target, matches: list[Element]) -> Element:
    if len(matches) > 1:
        listed = ", ".join(f'"{one_line(each.text, 40)}"' for each in matches[:MAX_MATCHES_LISTED])
        raise ActionError(f"{target} matches {len(matches)} elements: {listed}. Add within or nth.")
    if not matches:
        raise ActionError(f"There is no {target} on the page.")
    return matches[0]


async def happened(
    that: steps.ElementExpectation, driver: Driver, act: Callable[[], Awaitable[None]]
) -> str | None:
    seen: list[list[Element]] = []
    watching = driver.watching if isinstance(driver, Watchful) else partial(_glancing, driver)
    async with watching(that.target, seen.append):
        await act()
    held = [judge(that, matches) is None for matches in seen]
    if held[0]:
        return "it was so before the action began"
    if not any(held):
        return None
    return "it happened, and still is so" if held[-1] else "it happened for a moment"


@asynccontextmanager
async def _glancing(
    driver: Driver, target: Target, tell: Callable[[list[Element]], None]
) -> AsyncIterator[None]:
    """For a driver that cannot watch: looks as often as it can."""
    is_over = False

    async def glance() -> None:
        while not is_over:
            await asyncio.sleep(GLANCE_SECONDS)
            tell(await driver.find(target))

    tell(await driver.find(target))
    glancing = asyncio.create_task(glance())
    try:
        yield
    finally:
        is_over = True
        await glancing
