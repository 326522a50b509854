"""Calling a walker's own JavaScript in the page, and comparing screenshots."""

import json
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any

from PIL import Image, ImageChops

from qaloop.drivers.protocol import Driver, Scriptable
from qaloop.walkers.in_page import DOM, SHARED


@dataclass(frozen=True)
class Script:
    """Files that add functions to `__qaloop.walk`. An app with no DOM gives no answers."""

    files: tuple[Path, ...]

    async def each_frame(self, driver: Driver, name: str, *arguments: Any) -> list[Any]:
        if not isinstance(driver, Scriptable):
            return []
        answers = await driver.evaluate(DOM / "ask.js", [name, *arguments], [*SHARED, *self.files])
        return [answer for answer in map(json.loads, answers) if answer is not None]

    async def all(self, driver: Driver, name: str, *arguments: Any) -> list[Any]:
        """Joins the lists that the frames give."""
        return [each for some in await self.each_frame(driver, name, *arguments) for each in some]

    async def one(self, driver: Driver, name: str, *arguments: Any) -> Any:
        """From the first frame that has an answer, such as the one that holds an element."""
        return next(iter(await self.each_frame(driver, name, *arguments)), None)


def changed_box(before: bytes, after: bytes) -> tuple[int, int, int, int] | None:
    """Left, top, right and bottom of all that differs between two screenshots."""
    first, second = (Image.open(BytesIO(png)).convert("RGB") for png in (before, after))
    return (
        ImageChops.difference(first, second).getbbox() if first.size == second.size else (0, 0, *first.size)
    )
