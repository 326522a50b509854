"""From a target to the elements that it names, through frames and shadow roots."""

import asyncio
import time
from dataclasses import dataclass
from functools import reduce
from typing import Any, cast

from playwright.async_api import Error, Frame, Locator, Page

from qaloop.core.errors import ActionError
from qaloop.core.nodes import Element
from qaloop.core.targets import Target
from qaloop.core.text import one_line
from qaloop.drivers.protocol import PATIENCE_SECONDS
from qaloop.drivers.web.scripts import source

POLL_SECONDS = 0.05
MAX_MATCHES_LISTED = 5


@dataclass(frozen=True)
class Match:
    element: Element
    frame: Frame

    @property
    def locator(self) -> Locator:
        return by_id(self.frame, self.element.id)


def by_id(frame: Frame, element_id: str) -> Locator:
    return frame.locator(f"qaloop={element_id}")


async def find(page: Page, target: Target) -> list[Match]:
    scopes: list[tuple[Frame, Frame | Locator]] = [(frame, frame) for frame in page.frames]
    if target.within:
        scopes = [(outer.frame, outer.locator) for outer in await find(page, target.within)]
    found = await asyncio.gather(*(_find_in(frame, scope, target) for frame, scope in scopes))
    matches = list({match.element.id: match for some in found for match in some}.values())
    matches = [match for match in matches if match.element.visible] or matches
    return matches if target.nth is None else matches[target.nth : target.nth + 1]


async def wait_for_one(page: Page, target: Target) -> Match:
    end = time.monotonic() + PATIENCE_SECONDS
    while not (matches := await find(page, target)):
        if time.monotonic() > end:
            raise ActionError(f"There is no {target} on the page.")
        await asyncio.sleep(POLL_SECONDS)
    if len(matches) > 1:
        listed = ", ".join(f'"{one_line(each.element.text, 40)}"' for each in matches[:MAX_MATCHES_LISTED])
        raise ActionError(f"{target} matches {len(matches)} elements: {listed}. Add within or nth.")
    return matches[0]


async def _find_in(frame: Frame, scope: Frame | Locator, target: Target) -> list[Match]:
    try:
        found = await _locator(scope, target).evaluate_all(source("read_elements.js"))
    except Error as error:
        if "selector" in error.message.lower() or "xpath" in error.message.lower():
            raise ActionError(f"{target} is not a valid target: {one_line(error.message)}") from error
        if frame.page.is_closed():
            raise
        return []  # The frame is between two documents.
    return [Match(Element(**fields), frame) for fields in found]


def _locator(scope: Frame | Locator, target: Target) -> Locator:
    parts = []
    if target.role:
        parts.append(scope.get_by_role(cast(Any, target.role), name=target.name, exact=True))
    elif target.name:
        named = (scope.get_by_label, scope.get_by_alt_text, scope.get_by_title, scope.get_by_text)
        parts.append(reduce(Locator.or_, (by(target.name, exact=True) for by in named)))
    if target.test_id:
        parts.append(scope.get_by_test_id(target.test_id))
    if target.css:
        parts.append(scope.locator(f"css={target.css}"))
    if target.xpath:
        parts.append(scope.locator(f"xpath={target.xpath}"))
    if not parts:
        return scope.get_by_text(target.text or "")
    return reduce(Locator.and_, parts).filter(has_text=target.text)
