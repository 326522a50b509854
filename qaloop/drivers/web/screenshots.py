"""Screenshots with the culprit outlined."""

from collections.abc import Sequence

from playwright.async_api import Page

from qaloop.core.targets import Target
from qaloop.drivers.outlines import outlined
from qaloop.drivers.web.frames import host_id
from qaloop.drivers.web.locating import find
from qaloop.drivers.web.scripts import call


async def screenshot(page: Page, marks: Sequence[Target]) -> bytes:
    if marks and (first := await find(page, marks[0])):
        frame = first[0].frame
        await call(frame, "reveal", first[0].element.id)
        while frame.parent_frame:
            await call(frame.parent_frame, "reveal", await host_id(frame))
            frame = frame.parent_frame
    png = await page.screenshot(timeout=0)
    boxes = [match.element.bounds for target in marks for match in (await find(page, target))[:1]]
    return outlined(png, [box for box in boxes if box and (box.width or box.height)])
