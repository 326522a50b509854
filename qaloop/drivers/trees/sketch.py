"""A tree in writing, as the picture of an app that offers no screenshots."""

from collections.abc import Collection, Iterator
from io import BytesIO
from itertools import islice

from PIL import Image, ImageDraw, ImageFont

from qaloop.core.nodes import Node
from qaloop.core.text import one_line
from qaloop.drivers.outlines import MARK_COLOUR

WIDTH, LINE, INDENT, MOST_LINES = 900, 22, 20, 60
CAPTION = "This app offers no screenshots. Its accessibility tree:"


def sketch(tree: Node, marked: Collection[str]) -> bytes:
    lines = list(islice(_lines(tree, 0), 1, MOST_LINES))
    picture = Image.new("RGB", (WIDTH, LINE * (len(lines) + 3)), "white")
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(15)
    pen.text((INDENT, LINE // 2), CAPTION, "gray", font)
    for row, (depth, node) in enumerate(lines, 2):
        words = [node.role, *(f'"{text}"' for text in (node.name, node.value) if text), *node.states]
        colour = MARK_COLOUR if node.ref in marked else "black"
        pen.text((INDENT * depth, LINE * row), one_line(" ".join(words), 110), colour, font)
    png = BytesIO()
    picture.save(png, "PNG")
    return png.getvalue()


def _lines(node: Node, depth: int) -> Iterator[tuple[int, Node]]:
    yield depth, node
    for child in node.children:
        yield from _lines(child, depth + 1)
