"""The documents of a window, and where each lies."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from playwright.async_api import Error, Frame, Page

from qaloop.drivers.web.scripts import call, source

Result = TypeVar("Result")

_hosts: WeakKeyDictionary[Frame, str] = WeakKeyDictionary()


def frames_of(page: Page) -> list[Frame]:
    """The top one first. A frame that is blocked, or waits to be scrolled to, has no document to ask."""
    inner = (frame for frame in page.frames if frame.parent_frame)
    return [page.main_frame, *(frame for frame in inner if frame.url and "chrome-error:" not in frame.url)]


async def in_each_frame(page: Page, ask: Callable[[Frame], Awaitable[Result]]) -> dict[Frame, Result]:
    """An inner frame that goes away meanwhile is left out."""
    frames = frames_of(page)
    answers = {}
    outcomes = await asyncio.gather(*map(ask, frames), return_exceptions=True)
    for frame, outcome in zip(frames, outcomes, strict=True):
        if not isinstance(outcome, BaseException):
            answers[frame] = outcome
        elif not (frame.parent_frame and isinstance(outcome, Error) and is_departure(outcome)):
            raise outcome
    return answers


def is_departure(error: Error) -> bool:
    """The document went away under the call."""
    return any(sign in error.message for sign in ("context was destroyed", "detached", "has been closed"))


async def host_id(frame: Frame) -> str:
    """The id of the element that holds an inner frame."""
    if frame not in _hosts:
        _hosts[frame] = await (await frame.frame_element()).evaluate(source("id_of.js"))
    return _hosts[frame]


async def to_window(frame: Frame, point: list[float], must_reach: bool = False) -> dict[str, Any]:
    """Gives the `point` in the window and whether the frame `isVisible`, or else a `problem`."""
    answer: dict[str, Any] = {"point": point, "isVisible": True}
    while frame.parent_frame and "point" in answer:
        outer = await call(
            frame.parent_frame, "throughFrame", await host_id(frame), answer["point"], must_reach
        )
        answer = {**outer, "isVisible": answer["isVisible"] and outer.get("isVisible", False)}
        frame = frame.parent_frame
    return answer
