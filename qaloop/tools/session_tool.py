"""A tool that works on a session, which may not have started yet."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

from pydantic import BaseModel

from qaloop.core.tools import Answer, Tool
from qaloop.tools.session import Session

SessionSource = Session | Callable[[], Awaitable[Session]]
"""A session, or a function that gives one when a tool is first called."""
Kind = TypeVar("Kind", bound=Session, contravariant=True)


@dataclass(frozen=True)
class SessionTool(Generic[Kind]):
    name: str
    description: str
    arguments: type[BaseModel]
    run: Callable[[Kind, Any], Awaitable[Answer]]


def offered(tools: Sequence[SessionTool[Kind]], source: Kind | Callable[[], Awaitable[Kind]]) -> list[Tool]:
    async def run(tool: SessionTool[Kind], given: Any) -> Answer:
        return await tool.run(await source() if callable(source) else source, given)

    return [Tool(tool.name, tool.description, tool.arguments, partial(run, tool)) for tool in tools]
