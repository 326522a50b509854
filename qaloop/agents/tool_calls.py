"""Running the tool calls of an agent in another process: each is logged, and one may end the round."""

import asyncio
import json
from typing import Any

from qaloop.agents.protocol import Ending
from qaloop.core.events import Emit, ToolCalled
from qaloop.core.text import printable, shortened
from qaloop.core.tools import Answer, Tool

LONGEST_ANSWER = 40_000
"""Characters. Claude Code swaps a longer answer for the path of a file, which the model cannot read."""

_OVER = Answer("The round is over. Call no more tools.", is_error=True)


def tool_called(name: str, arguments: object, answer: Answer) -> ToolCalled:
    return ToolCalled(
        tool=printable(name),
        arguments=printable(json.dumps(arguments, ensure_ascii=False)),
        answer=answer.text,
        is_error=answer.is_error,
    )


class ToolCalls:
    def __init__(self, emit: Emit) -> None:
        self._emit = emit
        self.begun = 0
        self.idle = asyncio.Event()
        """Set while no tool runs."""
        self.idle.set()
        self.ending: asyncio.Future[Ending] = asyncio.get_running_loop().create_future()
        """Set by the answer that ends the round. A tool's exception is raised from it, in the round's task.
        """

    async def run(self, tool: Tool, arguments: dict[str, Any]) -> Answer:
        if self.ending.done():
            return _OVER
        self.begun += 1
        self.idle.clear()
        try:
            answer = await tool.call(arguments)
        except Exception as error:
            if not self.ending.done():
                self.ending.set_exception(error)
            return _OVER
        finally:
            self.idle.set()
        self._emit(tool_called(tool.name, arguments, answer))
        if answer.ends_round:
            self.end(Ending("finished", answer.text))
        return Answer(shortened(answer.text, LONGEST_ANSWER), answer.png, answer.is_error)

    def end(self, ending: Ending) -> None:
        """Ends the round, unless it has ended already."""
        if not self.ending.done():
            self.ending.set_result(ending)
