"""One streamed call to the model, charged and reported however it ends."""

from anthropic import APIConnectionError, APIStatusError, APITimeoutError, AsyncAnthropic, omit
from anthropic.lib.streaming import AsyncMessageStream
from anthropic.types import Message

from qaloop.agents.anthropic_api.blocks import tokens_in
from qaloop.agents.anthropic_api.budget import Budget
from qaloop.agents.anthropic_api.conversation import Conversation
from qaloop.agents.anthropic_api.failures import Unavailable, sort_failure
from qaloop.agents.heartbeat import heartbeat
from qaloop.agents.prices import Tokens
from qaloop.core.errors import ModelError
from qaloop.core.events import Emit, ModelReplied
from qaloop.core.text import one_line, printable


class Model:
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
                ) as stream:
                    return await self._read(stream)
        except APIStatusError as error:
            raise sort_failure(error) from error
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
                text=text_of(reply),
                input_tokens=tokens.read,
                output_tokens=tokens.output_tokens,
                cost_usd=self._budget.charge(tokens),
            )
        )


def text_of(reply: Message) -> str:
    return printable("\n".join(block.text for block in reply.content if block.type == "text"))
