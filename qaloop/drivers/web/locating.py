"""From a target to the elements that it names, through frames and shadow roots."""

from dataclasses import dataclass
from typing import Any

from playwright.async_api import Frame, Page

from qaloop.core.errors import ActionError
from qaloop.core.nodes import Bounds, Element
from qaloop.core.targets import Target
from qaloop.core.text import one_line, printable
from qaloop.drivers.web.frames import host_id, in_each_frame, to_window
from qaloop.drivers.web.scripts import call


@dataclass(frozen=True)
class Match:
    element: Element
    frame: Frame
    is_usable: bool = True
    """Neither inert nor behind a modal dialog."""


async def find(page: Page, target: Target) -> list[Match]:
    return chosen(await candidates(page, target), target.nth)


async def candidates(page: Page, target: Target) -> list[Match]:
    """The visible matches, or all of them if none is visible. `nth` counts these."""
    outer = await find(page, target.within) if target.within else None
    found = await in_each_frame(page, lambda frame: _find_in(frame, target, outer))
    matches = [match for some in found.values() for match in some]
    return [match for match in matches if match.element.visible] or matches


def chosen(matches: list[Match], nth: int | None) -> list[Match]:
    """What lies behind a dialog counts only where nothing else fits, so an expectation can still see it."""
    usable = [match for match in matches if match.is_usable]
    if nth is None:
        return usable or matches
    match = matches[nth : nth + 1]
    return match if all(each.is_usable for each in match) else usable[nth : nth + 1] or match


def for_page(target: Target) -> dict[str, Any]:
    return target.model_dump(exclude_none=True)


def element_from(reply: dict[str, Any], left: float = 0, top: float = 0, is_shown: bool = True) -> Element:
    box = reply.get("bounds")
    return Element(
        id=reply["id"],
        text=printable(reply["text"]),
        value=reply["value"] and printable(reply["value"]),
        visible=reply["visible"] and is_shown,
        states=tuple(reply["states"]),
        bounds=Bounds(box[0] + left, box[1] + top, box[2], box[3]) if box else None,
        name=printable(reply["name"]),
        cells=tuple(map(printable, reply["cells"])),
    )


async def _find_in(frame: Frame, target: Target, outer: list[Match] | None) -> list[Match]:
    scopes = None if outer is None or await _lies_in(frame, outer) else _ids_in(frame, outer)
    if scopes == []:
        return []
    reply = await call(frame, "matches", for_page(target), scopes)
    if "invalid" in reply:
        raise ActionError(f"{target} is not a valid target: {one_line(reply['invalid'])}")
    if not reply["found"]:
        return []
    origin = await to_window(frame, [0, 0])
    left, top = origin.get("point", (0, 0))
    return [
        Match(element_from(each, left, top, origin["isVisible"]), frame, each["isUsable"])
        for each in reply["found"]
    ]


async def _lies_in(frame: Frame, outer: list[Match]) -> bool:
    if not (parent := frame.parent_frame):
        return False
    ids = _ids_in(parent, outer)
    return bool(ids and await call(parent, "anyHolds", ids, await host_id(frame))) or await _lies_in(
        parent, outer
    )


def _ids_in(frame: Frame, matches: list[Match]) -> list[str]:
    return [match.element.id for match in matches if match.frame is frame]
