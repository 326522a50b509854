"""The messages that the model is sent: the brief, then a history that is trimmed to a steady size.

Any change to the history voids the prompt cache from there on. So it only grows until it reaches `TRIM_AT`,
and is then cut far below that in one go.
"""

import base64
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

from anthropic.types import (
    CacheControlEphemeralParam,
    ContentBlockParam,
    ImageBlockParam,
    Message,
    MessageParam,
    TextBlockParam,
    ToolParam,
    ToolResultBlockParam,
)
from PIL import Image

from qaloop.agents.protocol import Brief
from qaloop.core.text import one_line, printable, shortened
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

TRIM_AT = 60_000
"""Tokens of history. It also keeps a request under 20 images, past which the API is stricter."""
KEEP_WHOLE = 20_000
"""The latest turns: the screen or the files being worked on."""
KEEP_SHORTENED = 10_000
"""The turns before those, with a line of each answer: enough not to go in circles."""

_CACHED: CacheControlEphemeralParam = {"type": "ephemeral"}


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


@dataclass(frozen=True)
class Turn:
    """One reply of the model, with what was sent back to it."""

    reply: Sequence[ContentBlockParam]
    answers: Sequence[tuple[str, Answer]] = ()
    """By the id of the call."""
    nudge: str | None = None
    is_shortened: bool = False

    @cached_property
    def response(self) -> list[ContentBlockParam]:
        results = [result_block(call_id, answer) for call_id, answer in self.answers]
        return [*results, text_block(self.nudge)] if self.nudge else [*results]

    @cached_property
    def tokens(self) -> int:
        return tokens_in([self.reply, self.response])

    def without_thinking(self) -> "Turn":
        return replace(self, reply=[block for block in self.reply if not is_thinking(block)])

    def shortened(self) -> "Turn":
        if self.is_shortened:
            return self
        return replace(
            self,
            answers=[(call_id, _summary_of(answer)) for call_id, answer in self.answers],
            is_shortened=True,
        )


def _summary_of(answer: Answer) -> Answer:
    line = one_line(answer.text)
    if answer.png is None and len(line) >= len(answer.text):
        return answer
    return Answer(f"[Old answer, shortened] {line}", is_error=answer.is_error)


class Conversation:
    def __init__(self, brief: Brief) -> None:
        self.tools: list[ToolParam] = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.schema}
            for tool in brief.tools
        ]
        # Marked apart from the prompt, so that the next round of this kind finds it cached too.
        self.system: list[TextBlockParam] = (
            [{**text_block(brief.system), "cache_control": _CACHED}] if brief.system.strip() else []
        )
        self._prompt = text_block(brief.prompt)
        self._turns: list[Turn] = []
        self._has_dropped_turns = False

    @property
    def tokens(self) -> int:
        return tokens_in([self.tools, self.system, self._prompt]) + self._history_tokens

    @property
    def _history_tokens(self) -> int:
        return sum(turn.tokens for turn in self._turns)

    def messages(self) -> list[MessageParam]:
        opening = _with_cache_mark([self._prompt])
        if self._has_dropped_turns:
            opening.append(text_block("[Your earliest turns are left out here.]"))
        messages: list[MessageParam] = [{"role": "user", "content": opening}]
        for index, turn in enumerate(self._turns):
            if turn.reply:
                messages.append({"role": "assistant", "content": turn.reply})
            # The mark before last is kept, because the API looks only 20 blocks back from a mark.
            is_recent = index >= len(self._turns) - 2
            messages.append(
                {"role": "user", "content": _with_cache_mark(turn.response) if is_recent else turn.response}
            )
        return messages

    def add(self, turn: Turn) -> None:
        self._turns.append(turn)
        if self._history_tokens > TRIM_AT:
            self._trim(KEEP_WHOLE, KEEP_SHORTENED)

    def halve(self) -> bool:
        """Halves the history, for a model with a small context window. False if nothing more can go."""
        before = self._history_tokens
        self._trim(before // 3, before // 6)
        return self._history_tokens < before

    def _trim(self, keep_whole: int, keep_shortened: int) -> None:
        # Thinking is signed together with all that came before it, so after a change the API refuses it.
        turns = [turn.without_thinking() for turn in self._turns]
        # The last turn stays whole at any size: the model has not read its answers yet.
        whole = _latest(turns, keep_whole) or turns[-1:]
        shortened = _latest([turn.shortened() for turn in turns[: len(turns) - len(whole)]], keep_shortened)
        self._turns = shortened + whole
        self._has_dropped_turns |= len(self._turns) < len(turns)


def _latest(turns: list[Turn], tokens: int) -> list[Turn]:
    """As many of the last turns as fit."""
    start = len(turns)
    while start and turns[start - 1].tokens <= tokens:
        start -= 1
        tokens -= turns[start].tokens
    return turns[start:]


def _with_cache_mark(blocks: Sequence[ContentBlockParam]) -> list[ContentBlockParam]:
    return [*blocks[:-1], cast(ContentBlockParam, {**blocks[-1], "cache_control": _CACHED})]
