"""Calling the Messages API: the SDK client, the round's budget, and one streamed reply."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

from anthropic import (
    APIConnectionError,
    APIStatusError,
    APITimeoutError,
    AsyncAnthropic,
    DefaultAsyncHttpxClient,
    omit,
)
from anthropic.lib.streaming import AsyncMessageStream
from anthropic.types import Message, ThinkingConfigParam

from qaloop.agents.anthropic_api.conversation import Conversation, tokens_in
from qaloop.agents.anthropic_api.retries import Unavailable, classify_failure
from qaloop.agents.heartbeat import heartbeat
from qaloop.agents.prices import Tokens, prices_at
from qaloop.core.config import ModelConfig
from qaloop.core.config.model import Prices
from qaloop.core.errors import ModelError
from qaloop.core.events import Emit, ModelReplied
from qaloop.core.text import one_line, printable

DEFAULT_URL = "https://api.anthropic.com"

ALWAYS_THINKING = ("claude-fable-5", "claude-opus-5-5", "claude-opus-5-6")
"""Their thinking blocks come empty unless asked for. Asking any other model might turn its thinking on."""
SHOWN_THINKING: ThinkingConfigParam = {"type": "adaptive", "display": "summarized"}
LONGEST_REPLY = 16_000
"""Tokens: room to think and then write a whole file."""
SHORTEST_REPLY = 1_000
"""With less room, a reply is likely to be cut before its tool call."""


def open_client(config: ModelConfig, key: str) -> AsyncAnthropic:
    """An SDK client that sends the key where the config says, and nowhere else."""
    # Given no address, the SDK would take one from the environment or a stored login.
    url = config.base_url or DEFAULT_URL
    # A proxy only tunnels HTTPS, but it would read the key in plain HTTP.
    may_use_proxy = urlsplit(url).scheme == "https"
    # Another tool's headers often hold credentials, and they would win over the key.
    with _unset("ANTHROPIC_CUSTOM_HEADERS"):
        return AsyncAnthropic(
            api_key=key,
            base_url=url,
            max_retries=0,  # its retries obey any Retry-After, even one past the deadline
            timeout=config.silence.total_seconds(),
            open_telemetry=False,
            http_client=DefaultAsyncHttpxClient(follow_redirects=False, trust_env=may_use_proxy),
        )


@contextmanager
def _unset(variable: str) -> Iterator[None]:
    value = os.environ.pop(variable, None)
    try:
        yield
    finally:
        if value is not None:
            os.environ[variable] = value


class Budget:
    """What a round has left to spend."""

    def __init__(self, usd: float, prices: Prices) -> None:
        self.left_usd = usd
        self._prices = prices

    def longest_reply(self, input_tokens: int) -> int | None:
        """The `max_tokens` that can be paid for even if the cache has expired; None if too few to use."""
        left = self.left_usd - max(
            Tokens(input_tokens=input_tokens).cost(self._prices),
            Tokens(cache_creation_input_tokens=input_tokens).cost(self._prices),
        )
        each = Tokens(output_tokens=1).cost(prices_at(self._prices, input_tokens))
        if left < SHORTEST_REPLY * each:
            return None
        return min(LONGEST_REPLY, int(left / each)) if each else LONGEST_REPLY

    def charge(self, tokens: Tokens) -> float:
        cost = tokens.cost(self._prices)
        self.left_usd -= cost
        return cost


class ModelClient:
    """Makes streamed calls. Each is charged and reported however it ends."""

    def __init__(self, client: AsyncAnthropic, name: str, budget: Budget, emit: Emit) -> None:
        self._client = client
        self._name = name
        self._budget = budget
        self._emit = emit

    async def reply_to(self, conversation: Conversation, max_tokens: int) -> Message:
        host = self._client.base_url.host
        try:
            with heartbeat(self._emit, f"Waiting for {self._name}"):
                async with self._client.messages.stream(
                    model=self._name,
                    max_tokens=max_tokens,
                    system=conversation.system or omit,
                    tools=conversation.tools or omit,
                    messages=conversation.messages(),
                    thinking=SHOWN_THINKING if self._name.startswith(ALWAYS_THINKING) else omit,
                ) as stream:
                    return await self._read(stream)
        except APIStatusError as error:
            raise classify_failure(error) from error
        except APITimeoutError as error:
            raise Unavailable(f"{host} went silent.") from error
        except APIConnectionError as error:
            cause = one_line(str(error.__cause__ or "") or error.message)
            raise Unavailable(f"The connection to {host} failed: {cause}") from error

    async def _read(self, stream: AsyncMessageStream[None]) -> Message:
        if "text/event-stream" not in stream.response.headers.get("content-type", ""):
            raise ModelError(
                f"{self._client.base_url.host} does not answer like the Messages API. "
                "Check base_url under [model] in qaloop.toml."
            )
        reply: Message | None = None
        try:
            async for _ in stream:
                reply = stream.current_message_snapshot
        except (ValueError, RuntimeError, IndexError) as error:  # bad JSON, or events out of order
            raise Unavailable(f"The reply could not be read: {one_line(str(error))}") from error
        finally:
            if reply is not None:
                self._account_for(reply)
        if reply is None or reply.stop_reason is None:
            raise Unavailable("The reply broke off.")
        return reply

    def _account_for(self, reply: Message) -> None:
        usage = reply.usage
        if reply.stop_reason is None:
            # A broken reply is billed too, but its count comes only at the end.
            received = tokens_in([block.to_dict() for block in reply.content])
            usage = usage.model_copy(update={"output_tokens": max(usage.output_tokens, received)})
        tokens = Tokens.model_validate(usage.to_dict(exclude_none=True))
        self._emit(
            ModelReplied(
                text=_all_it_said(reply),
                input_tokens=tokens.read,
                output_tokens=tokens.output_tokens,
                cost_usd=self._budget.charge(tokens),
            )
        )


def _all_it_said(reply: Message) -> str:
    """Some models put what they say between tool calls in thinking blocks."""
    thoughts = (block.thinking for block in reply.content if block.type == "thinking")
    return printable("\n".join(filter(None, [*thoughts, text_of(reply)])))


def text_of(reply: Message) -> str:
    return printable("\n".join(block.text for block in reply.content if block.type == "text"))
