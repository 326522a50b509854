"""Screenshots with the culprit outlined."""

from collections.abc import Sequence
from io import BytesIO

from PIL import Image, ImageDraw
from playwright.async_api import Page

from qaloop.core.targets import Target
from qaloop.drivers.web.locating import find
from qaloop.drivers.web.scripts import source

MARK_COLOUR = "#ff2d55"
MARGIN = 4
LIMIT_MS = 15_000


async def screenshot(page: Page, marks: Sequence[Target]) -> bytes:
    matches = [match for target in marks for match in (await find(page, target))[:1]]
    if matches:
        await matches[0].locator.evaluate(source("reveal.js"))
    png = await page.screenshot(timeout=LIMIT_MS)
    if not matches:
        return png
    picture = Image.open(BytesIO(png)).convert("RGB")
    for match in matches:
        if box := await match.locator.bounding_box():
            # Kept inside the picture, so that a culprit past the edge still leaves a mark there.
            left, right = _span(box["x"], box["width"], picture.width)
            top, bottom = _span(box["y"], box["height"], picture.height)
            ImageDraw.Draw(picture).rounded_rectangle((left, top, right, bottom), 4, None, MARK_COLOUR, 3)
    marked = BytesIO()
    picture.save(marked, "PNG")
    return marked.getvalue()


def _span(start: float, length: float, limit: int) -> tuple[float, float]:
    first = min(max(start - MARGIN, 0), limit - 3 * MARGIN)
    return first, min(max(start + length + MARGIN, first + 2 * MARGIN), limit - 1)
