"""Files to upload: one that fits the field, an empty one, and one of a wrong kind."""

import base64
import mimetypes
from io import BytesIO
from typing import Literal

from PIL import Image

from qaloop.core.steps import Upload
from qaloop.core.targets import Target

Fit = Literal["fitting", "empty", "wrong"]
TEXTS = {
    ".txt": "Milk\nPears\n",
    ".csv": "name,amount\nMilk,2\nPears,3\n",
    ".json": '[{"name": "Milk", "amount": 2}]',
    ".xml": '<?xml version="1.0"?><items><item>Milk</item></items>',
    ".svg": '<svg xmlns="http://www.w3.org/2000/svg" width="8" height="8"/>',
}
PICTURES = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".gif": "GIF", ".webp": "WEBP", ".pdf": "PDF"}
LIKELY = (".png", ".csv", ".json", ".txt")
"""For a field that does not say what it takes."""


def endings_for(accept: str) -> list[str]:
    """The file endings that an `accept` attribute allows."""
    endings = []
    for kind in filter(None, (each.strip().lower() for each in accept.split(","))):
        general = {"image/*": ".png", "text/*": ".txt"}.get(kind)
        endings.append(kind if kind.startswith(".") else general or mimetypes.guess_extension(kind) or ".bin")
    return endings or list(LIKELY)


def upload_of(target: Target, ending: str, fit: Fit) -> Upload:
    if fit == "empty":
        return Upload(target=target, file=f"empty{ending}", content="")
    if fit == "wrong":
        ending = ".txt" if ending in PICTURES else ".png"
    if ending not in PICTURES:
        return Upload(target=target, file=f"sample{ending}", content=TEXTS.get(ending, TEXTS[".txt"]))
    picture = BytesIO()
    Image.new("RGB", (8, 8), "teal").save(picture, PICTURES[ending])
    content = base64.b64encode(picture.getvalue()).decode()
    return Upload(target=target, file=f"sample{ending}", content=content, encoding="base64")
