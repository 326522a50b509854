"""From an element to the ways to speak of it."""

from typing import Any

from playwright.async_api import Page

from qaloop.core.errors import ActionError
from qaloop.core.targets import Target
from qaloop.core.text import one_line, printable
from qaloop.drivers.protocol import Identity
from qaloop.drivers.web.frames import frames_of, in_each_frame
from qaloop.drivers.web.locating import candidates, chosen
from qaloop.drivers.web.scripts import call

MAX_LABEL = 80


async def identify(page: Page, handle: str) -> Identity | None:
    """None if the element is gone."""
    unusable: list[str] = []
    while reply := await _ask(page, handle, unusable):
        if not (masked := [text for text in _texts(reply.get("target")) if printable(text) != text]):
            return await _identity(page, reply)
        unusable += masked
    return None


async def _ask(page: Page, handle: str, unusable: list[str]) -> dict[str, Any] | None:
    answers = await in_each_frame(page, lambda frame: call(frame, "identify", handle, unusable))
    return next(filter(None, answers.values()), None)


def _texts(target: dict[str, Any] | None) -> list[str]:
    return [target.get("name", ""), target.get("text", ""), *_texts(target.get("within"))] if target else []


async def _identity(page: Page, reply: dict[str, Any]) -> Identity:
    role, name, text = (
        reply.get("role"),
        one_line(reply["name"], MAX_LABEL),
        one_line(reply["text"], MAX_LABEL),
    )
    label = (
        Target(role=role, name=name)
        if name
        else Target(role=role or (None if text else "generic"), text=text or None)
    )
    target = Target.model_validate(reply["target"]) if "target" in reply else None
    if target and not (reply["isUnique"] and len(frames_of(page)) == 1):
        matches = await candidates(page, target)
        ids = [match.element.id for match in matches]
        if [match.element.id for match in chosen(matches, None)] != [reply["id"]]:
            target = target.model_copy(update={"nth": ids.index(reply["id"])}) if reply["id"] in ids else None
    if not target:
        raise ActionError(f"No target finds {label} again.")
    return Identity(reply["id"], label, target, reply["template"])
