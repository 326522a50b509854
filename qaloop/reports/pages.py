"""Renders the templates in `reports/`. In a page every value is escaped, so text stays text."""

import os
import shlex
from base64 import b64encode
from datetime import datetime
from functools import cache
from io import BytesIO
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape
from PIL import Image, ImageChops

from qaloop.core.assets import asset_folder
from qaloop.core.durations import format_duration
from qaloop.core.text import counted, one_line, printable
from qaloop.core.tickets import numbered
from qaloop.reports.cost import dollars
from qaloop.reports.steps import instructions

LARGEST_PICTURE = (1280, 1280)
PICTURE_QUALITY = 72
SHORTEST_PICTURE, MARGIN = 240, 48


def render_page(template: str, /, **values: object) -> str:
    return printable(_templates().get_template(template).render(values))


def write_whole(path: Path, text: str) -> Path:
    """Whoever opens the file meanwhile, or after a crash, finds the old text or the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.exists() and not path.is_file():  # /dev/stdout must not be replaced; a folder is refused here.
        path.write_text(text, encoding="utf-8")
        return path
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_text(text, encoding="utf-8")
        return draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=FileSystemLoader(asset_folder("reports")),
        autoescape=select_autoescape(disabled_extensions=["js"], default=True),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {
        "counted": counted,
        "dollars": dollars,
        "duration": format_duration,
        "embedded": embedded,
        "local": _local,
        "instructions": instructions,
        "numbered": numbered,
        "one_line": one_line,
        "quoted": lambda word: shlex.quote(str(word)),
    }
    return templates


def _local(moment: datetime, pattern: str = "%a %d %b, %H:%M") -> str:
    return moment.astimezone().strftime(pattern)


def embedded(picture: Path | bytes, trims: bool = False) -> str:
    """A `data:` address. Empty where the file is gone or damaged, which must not cost the whole page."""
    packed = BytesIO()
    try:
        with Image.open(BytesIO(picture) if isinstance(picture, bytes) else picture) as image:
            image.thumbnail(LARGEST_PICTURE)
            shown = image.convert("RGB")
            (_without_empty_end(shown) if trims else shown).save(
                packed, "WEBP", quality=PICTURE_QUALITY, method=1
            )
    except OSError:
        return ""
    return f"data:image/webp;base64,{b64encode(packed.getvalue()).decode()}"


def _without_empty_end(image: Image.Image) -> Image.Image:
    """A short page leaves most of a window empty: there each row of pixels is like the last."""
    last_row = image.crop((0, image.height - 1, image.width, image.height))
    content = ImageChops.difference(image, last_row.resize(image.size, Image.Resampling.NEAREST)).getbbox()
    height = max(content[3] + MARGIN if content else 0, SHORTEST_PICTURE)
    return image.crop((0, 0, image.width, min(height, image.height)))
