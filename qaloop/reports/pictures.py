"""Pictures inside a page, small enough for the page to be mailed."""

from base64 import b64encode
from io import BytesIO
from pathlib import Path

from PIL import Image

LARGEST = (1280, 1280)
QUALITY = 72


def embedded(picture: Path | bytes) -> str:
    """A `data:` address. Empty where the file is gone or damaged, which must not cost the whole page."""
    packed = BytesIO()
    try:
        with Image.open(BytesIO(picture) if isinstance(picture, bytes) else picture) as image:
            image.thumbnail(LARGEST)
            image.convert("RGB").save(packed, "WEBP", quality=QUALITY, method=1)
    except OSError:
        return ""
    return f"data:image/webp;base64,{b64encode(packed.getvalue()).decode()}"
