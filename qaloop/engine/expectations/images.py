"""Taking pictures of the app, and comparing them."""

from collections.abc import Sequence
from functools import reduce
from io import BytesIO

from PIL import Image, ImageChops, ImageDraw

from qaloop.core import steps
from qaloop.core.errors import ActionError
from qaloop.core.nodes import Bounds
from qaloop.core.targets import Target
from qaloop.drivers.capabilities import require
from qaloop.drivers.protocol import Driver
from qaloop.engine.expectations.elements import only
from qaloop.engine.trace import Unmet

MASK = (255, 0, 254)
"""A pixel of this colour in either picture is not compared, so a masked part may change its size."""
NOISE = 8
"""Of 255 a channel: two renderings of one page differ by this much at the edges of shapes."""


async def take(driver: Driver, target: Target | None, masks: Sequence[Target]) -> Image.Image:
    require(driver.capabilities, "A picture to compare", "screenshots")
    if target:
        await driver.perform(steps.Scroll(target=target))
    picture = Image.open(BytesIO(await driver.screenshot())).convert("RGB")
    for mask in masks:
        for element in await driver.find(mask):
            if element.visible and element.bounds:
                ImageDraw.Draw(picture).rectangle(_corners(element.bounds, margin=1), MASK)
    if not target:
        return picture
    if not (bounds := only(target, await driver.find(target)).bounds):
        raise ActionError(f"This driver does not know where {target} lies. Leave the target out.")
    left, top, right, bottom = _corners(bounds)
    return picture.crop((max(left, 0), max(top, 0), min(right, picture.width), min(bottom, picture.height)))


def difference(wanted: Image.Image, actual: Image.Image, tolerance: float) -> Unmet | None:
    if wanted.size != actual.size:
        observed = "it is {}×{} px, not {}×{}".format(*actual.size, *wanted.size)
        return Unmet(observed, (("Expected", as_png(wanted)), ("Actual", as_png(actual))))
    differing = unlike(wanted, actual, NOISE)
    for picture in (wanted, actual):
        differing = ImageChops.darker(differing, unlike(picture, Image.new("RGB", picture.size, MASK), 0))
    count, total = differing.histogram()[255], wanted.width * wanted.height
    if count <= tolerance * total:
        return None
    marked = Image.blend(actual, Image.new("RGB", actual.size, "white"), 0.7)
    marked.paste("red", mask=differing)
    pictures = (("Expected", wanted), ("Actual", actual), ("Difference", marked))
    return Unmet(
        f"{count:,} of {total:,} pixels differ ({count / total:.2%})",
        tuple((caption, as_png(picture)) for caption, picture in pictures),
    )


def as_png(picture: Image.Image) -> bytes:
    packed = BytesIO()
    picture.save(packed, "PNG")
    return packed.getvalue()


def unlike(first: Image.Image, second: Image.Image, noise: int) -> Image.Image:
    """White where any channel differs by more than `noise`."""
    widest = reduce(ImageChops.lighter, ImageChops.difference(first, second).split())
    return widest.point(lambda gap: 255 * (gap > noise))


def _corners(box: Bounds, margin: int = 0) -> tuple[int, int, int, int]:
    left, top = round(box.x) - margin, round(box.y) - margin
    return left, top, left + round(box.width) + 2 * margin, top + round(box.height) + 2 * margin
