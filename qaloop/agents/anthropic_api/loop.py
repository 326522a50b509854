"""The agent loop: ask the model, run the tools that it calls, and again, until something ends the round."""

from anthropic.types import Message, ToolUseBlock

from qaloop.agents.anthropic_api.client import Budget, ModelClient, text_of
from qaloop.agents.anthropic_api.conversation import Conversation, Turn, reply_blocks
from qaloop.agents.anthropic_api.retries import Backoff, Rejected, TooLong, Unavailable
from qaloop.agents.protocol import OUT_OF_TIME, Brief, Ending
from qaloop.agents.tool_calls import tool_called
from qaloop.core.errors import ModelError
from qaloop.core.events import Emit
from qaloop.core.record import now
from qaloop.core.text import one_line
from qaloop.core.tools import Answer

_CUT_OFF = Answer("Not run: your reply reached its length limit here. Do it in smaller steps.", is_error=True)


class AgentLoop:
    def __init__(self, brief: Brief, model: ModelClient, budget: Budget, emit: Emit) -> None:
        self._deadline = brief.deadline
        self._nudge = brief.nudge
        self._tools = {tool.name: tool for tool in brief.tools}
        self._conversation = Conversation(brief)
        self._backoff = Backoff(brief.deadline, emit)
        self._model = model
        self._budget = budget
        self._emit = emit
        self._has_replied = False
        self._last_ran_no_tool = False

    async def run(self) -> Ending:
        # Timers stand still while a laptop sleeps, so the clock is read as well.
        while now() < self._deadline:
            if ending := await self._take_turn():
                return ending
        return OUT_OF_TIME

    async def _take_turn(self) -> Ending | None:
        max_tokens = self._budget.longest_reply(self._conversation.tokens)
        if max_tokens is None:
            left = max(0.0, self._budget.left_usd)
            return Ending("out-of-budget", f"The ${left:.2f} left of the budget may not cover another call.")
        try:
            reply = await self._model.reply_to(self._conversation, max_tokens)
        except Unavailable as failure:
            return await self._backoff.wait_out(failure)
        except TooLong:
            return self._make_room()
        except Rejected as failure:
            # The first request holds nothing of the round's own making, so the next round's would fail too.
            if not self._has_replied:
                raise ModelError(
                    f"{failure} Check [model] in qaloop.toml and the key's account."
                ) from failure
            return Ending("gave-up", str(failure))
        self._backoff.reset()
        self._has_replied = True
        return await self._on_reply(reply)

    async def _on_reply(self, reply: Message) -> Ending | None:
        match reply.stop_reason:
            case "tool_use" | "end_turn" | "stop_sequence" | "pause_turn" | "max_tokens":
                return await self._run_tools(reply)
            case "schema_enforcement_failed":  # the API says to discard such a reply, calls and all
                return self._on_no_tool_run(reply)
            case "model_context_window_exceeded":
                return self._make_room()
            case "refusal":
                why = (reply.stop_details and reply.stop_details.explanation) or text_of(reply)
                return Ending("gave-up", one_line(f"The model refused. {why}"))
            case reason:
                return Ending("gave-up", one_line(f'The model stopped for an unknown reason, "{reason}".'))

    async def _run_tools(self, reply: Message) -> Ending | None:
        calls = [block for block in reply.content if block.type == "tool_use"]
        # Half of a call's input can still be valid, such as half of a file.
        cut = reply.content[-1] if calls and reply.stop_reason == "max_tokens" else None
        answers = []
        for call in calls:
            answer = _CUT_OFF if call is cut else await self._run_tool(call)
            self._emit(tool_called(call.name, call.input, answer))
            if answer.ends_round:
                return Ending("finished", answer.text)
            answers.append((call.id, answer))
        self._conversation.add(Turn(reply_blocks(reply), answers, nudge=None if calls else self._nudge))
        if all(call is cut for call in calls):
            return self._on_no_tool_run(reply)
        self._last_ran_no_tool = False
        return None

    async def _run_tool(self, call: ToolUseBlock) -> Answer:
        if call.name not in self._tools:
            return Answer(f"There is no such tool. Choose from: {', '.join(self._tools)}.", is_error=True)
        return await self._tools[call.name].call(call.input)

    def _on_no_tool_run(self, reply: Message) -> Ending | None:
        if self._last_ran_no_tool:
            return Ending("gave-up", one_line(f"Two replies in a row ran no tool. {text_of(reply)}", 400))
        self._last_ran_no_tool = True
        return None

    def _make_room(self) -> Ending | None:
        if self._conversation.halve():
            return None
        return Ending("gave-up", "The conversation does not fit the model's context window, even trimmed.")
