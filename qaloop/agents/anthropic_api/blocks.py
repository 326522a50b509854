"""Replies and answers as content blocks that the API will accept, and their rough size."""

import base64
import io
from collections.abc import Mapping

from anthropic.types import ContentBlockParam, ImageBlockParam, Message, TextBlockParam, ToolResultBlockParam
from PIL import Image

from qaloop.core.text import printable, shortened
from qaloop.core.tools import Answer

LONGEST_ANSWER = 60_000
"""Characters. One runaway page or log must not fill the context."""
LONGEST_EDGE = 1568
"""Pixels. The API refuses an image over 8,000, or over 2,000 when a request holds many."""
LARGEST_PNG = 1_500_000
"""Bytes. A conversation's images together must stay under a request's 32 MB."""

# Both err high, since the budget relies on them.
_BYTES_PER_TOKEN = 2.5
_TOKENS_PER_IMAGE = LONGEST_EDGE**2 // 750


def text_block(text: str) -> TextBlockParam:
    # The API refuses blank text and lone surrogates.
    text = printable(text)
    return {"type": "text", "text": text if text.strip() else "(nothing)"}


def reply_blocks(reply: Message) -> list[ContentBlockParam]:
    blocks: list[ContentBlockParam] = []
    for block in reply.content:
        if block.type == "text" and block.text.strip():
            blocks.append(text_block(block.text))
        elif block.type == "tool_use":
            blocks.append({"type": "tool_use", "id": block.id, "name": block.name, "input": block.input})
        elif block.type == "thinking":
            blocks.append({"type": "thinking", "thinking": block.thinking, "signature": block.signature})
        elif block.type == "redacted_thinking":
            blocks.append({"type": "redacted_thinking", "data": block.data})
    # A message may not end in thinking, and a thought that was cut has no signature.
    while blocks and is_thinking(blocks[-1]):
        blocks.pop()
    return blocks


def is_thinking(block: ContentBlockParam) -> bool:
    return block["type"] in ("thinking", "redacted_thinking")


def result_block(call_id: str, answer: Answer) -> ToolResultBlockParam:
    text = shortened(answer.text, LONGEST_ANSWER)
    content: list[TextBlockParam | ImageBlockParam] = [text_block(text)]
    # The API takes only text in an error.
    if answer.png and not answer.is_error:
        content.append(_image_block(answer.png))
    return {"type": "tool_result", "tool_use_id": call_id, "content": content, "is_error": answer.is_error}


def _image_block(png: bytes) -> ImageBlockParam | TextBlockParam:
    fitted = io.BytesIO()
    try:
        with Image.open(io.BytesIO(png)) as image:
            image.thumbnail((LONGEST_EDGE, LONGEST_EDGE))
            image.save(fitted, "PNG")
            if is_heavy := fitted.tell() > LARGEST_PNG:
                fitted = io.BytesIO()
                image.convert("RGB").save(fitted, "JPEG")
    except (OSError, Image.DecompressionBombError):
        return text_block("[The picture could not be read.]")
    data = base64.b64encode(fitted.getvalue()).decode()
    return {
        "type": "image",
        "source": {"type": "base64", "media_type": "image/jpeg" if is_heavy else "image/png", "data": data},
    }


def tokens_in(part: object) -> int:
    """An estimate for any part of a request."""
    if isinstance(part, Mapping):
        return (
            _TOKENS_PER_IMAGE
            if part.get("type") == "image" and "source" in part
            else tokens_in([*part.items()])
        )
    if isinstance(part, list | tuple):
        return sum(map(tokens_in, part))
    return 1 + int(len(str(part).encode(errors="replace")) / _BYTES_PER_TOKEN)
