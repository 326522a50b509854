"""A tool that works on a session, which may not have started yet."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic import BaseModel

from qaloop.core.tools import Answer, Tool
from qaloop.tools.session import Session

SessionSource = Session | Callable[[], Awaitable[Session]]
"""A session, or a function that gives one when a tool is first called."""


@dataclass(frozen=True)
class SessionTool:
    name: str
    description: str
    arguments: type[BaseModel]
    run: Callable[[Session, Any], Awaitable[Answer]]


def offered(tools: Sequence[SessionTool], source: SessionSource) -> list[Tool]:
    async def run(tool: SessionTool, given: Any) -> Answer:
        return await tool.run(source if isinstance(source, Session) else await source(), given)

    return [Tool(tool.name, tool.description, tool.arguments, partial(run, tool)) for tool in tools]
