"""From an element to a target that finds it again: the plainest one that is unique."""

from collections.abc import Iterator
from typing import Any

from playwright.async_api import Locator, Page

from qaloop.core.errors import ActionError
from qaloop.core.targets import Target
from qaloop.core.text import one_line, printable
from qaloop.drivers.protocol import Identity
from qaloop.drivers.web.locating import find
from qaloop.drivers.web.scripts import source

MAX_LABEL = 80
"""A longer name or text is content, which changes, rather than a label."""


async def identify(page: Page, locator: Locator) -> Identity:
    facts = await locator.evaluate(source("describe.js"))
    role, name = await _role_and_name(page, locator, facts["id"])
    text = one_line(facts["text"], MAX_LABEL)
    label = (
        Target(role=role, name=one_line(name, MAX_LABEL))
        if name
        else Target(role=role or (None if text else "generic"), text=text or None)
    )
    fallback = None
    for candidate in _candidates(role, name, text.removesuffix("…"), facts):
        ids = [match.element.id for match in await find(page, candidate)]
        if ids == [facts["id"]]:
            return Identity(facts["id"], label, candidate, facts["template"])
        if facts["id"] in ids and not fallback:
            fallback = candidate.model_copy(update={"nth": ids.index(facts["id"])})
    if not fallback:
        raise ActionError(f"No target finds {label} again.")
    return Identity(facts["id"], label, fallback, facts["template"])


async def _role_and_name(page: Page, locator: Locator, element_id: str) -> tuple[str | None, str]:
    """An element with no role of its own lends its place in the snapshot to its children."""
    nodes = await locator.aria_snapshot_json(depth=1)
    if len(nodes) != 1 or not isinstance(nodes[0], dict) or nodes[0]["role"] == "text":
        return None, ""
    role = nodes[0]["role"]
    if element_id not in [match.element.id for match in await find(page, Target(role=role))]:
        return None, ""
    return role, printable(nodes[0].get("name", ""))


def _candidates(role: str | None, name: str, text: str, facts: dict[str, Any]) -> Iterator[Target]:
    if role and name and len(name) <= MAX_LABEL:
        yield Target(role=role, name=name)
    if facts["testId"]:
        yield Target(test_id=facts["testId"])
    if text:
        yield Target(role=role, text=text)
    for selector in facts["selectors"]:
        yield Target(role=role, css=selector)
