"""What the model is sent: the brief, then a history that is trimmed so that its size stays flat.

Any change to the history voids the cache from there on. So it only grows until it reaches `TRIM_AT`,
and is then cut far below that in one go.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

from anthropic.types import (
    CacheControlEphemeralParam,
    ContentBlockParam,
    MessageParam,
    TextBlockParam,
    ToolParam,
)

from qaloop.agents.anthropic_api.blocks import is_thinking, result_block, text_block, tokens_in
from qaloop.agents.protocol import Brief
from qaloop.core.text import one_line
from qaloop.core.tools import Answer

TRIM_AT = 60_000
"""Tokens of history. It also keeps a request under 20 images, past which the API is stricter."""
KEEP_WHOLE = 20_000
"""The latest turns: the screen or the files being worked on."""
KEEP_SHORTENED = 10_000
"""The turns before those, with a line of each answer: enough not to go in circles."""

_CACHED: CacheControlEphemeralParam = {"type": "ephemeral"}


@dataclass(frozen=True)
class Turn:
    said: Sequence[ContentBlockParam]
    answers: Sequence[tuple[str, Answer]] = ()
    """By the id of the call."""
    nudge: str | None = None
    is_shortened: bool = False

    @cached_property
    def heard(self) -> list[ContentBlockParam]:
        results = [result_block(call_id, answer) for call_id, answer in self.answers]
        return [*results, text_block(self.nudge)] if self.nudge else [*results]

    @cached_property
    def tokens(self) -> int:
        return tokens_in([self.said, self.heard])

    def without_thinking(self) -> "Turn":
        return replace(self, said=[block for block in self.said if not is_thinking(block)])

    def shortened(self) -> "Turn":
        if self.is_shortened:
            return self
        return replace(
            self, answers=[(call_id, _gist(answer)) for call_id, answer in self.answers], is_shortened=True
        )


def _gist(answer: Answer) -> Answer:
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
        opening = _marked([self._prompt])
        if self._has_dropped_turns:
            opening.append(text_block("[Your earliest turns are left out here.]"))
        messages: list[MessageParam] = [{"role": "user", "content": opening}]
        for index, turn in enumerate(self._turns):
            if turn.said:
                messages.append({"role": "assistant", "content": turn.said})
            # The mark before last is kept, because the API looks only 20 blocks back from a mark.
            is_recent = index >= len(self._turns) - 2
            messages.append({"role": "user", "content": _marked(turn.heard) if is_recent else turn.heard})
        return messages

    def add(self, turn: Turn) -> None:
        self._turns.append(turn)
        if self._history_tokens > TRIM_AT:
            self._trim(KEEP_WHOLE, KEEP_SHORTENED)

    def halve(self) -> bool:
        """For a model whose window is smaller than ours. False if nothing more can go."""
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


def _marked(blocks: Sequence[ContentBlockParam]) -> list[ContentBlockParam]:
    return [*blocks[:-1], cast(ContentBlockParam, {**blocks[-1], "cache_control": _CACHED})]
