"""Marking elements on a screenshot."""

from collections.abc import Sequence
from io import BytesIO

from PIL import Image, ImageDraw

from qaloop.core.nodes import Bounds

MARK_COLOUR = "#ff2d55"
MARGIN = 4


def outlined(png: bytes, boxes: Sequence[Bounds]) -> bytes:
    if not boxes:
        return png
    picture = Image.open(BytesIO(png)).convert("RGB")
    for box in boxes:
        left, right = _span(box.x, box.width, picture.width)
        top, bottom = _span(box.y, box.height, picture.height)
        ImageDraw.Draw(picture).rounded_rectangle((left, top, right, bottom), 4, None, MARK_COLOUR, 3)
    marked = BytesIO()
    picture.save(marked, "PNG")
    return marked.getvalue()


def _span(start: float, length: float, limit: int) -> tuple[float, float]:
    """Kept inside the picture, so that a culprit past the edge still leaves a mark there."""
    first = min(max(start - MARGIN, 0), limit - 3 * MARGIN)
    return first, min(max(start + length + MARGIN, first + 2 * MARGIN), limit - 1)
