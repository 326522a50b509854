"""A tool that works on a session, which may not have started yet."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

from pydantic import BaseModel

from qaloop.core.conditions import DESKTOP
from qaloop.core.events import Emit
from qaloop.core.project import Project
from qaloop.core.tools import Answer, Tool
from qaloop.engine.stage import open_stage
from qaloop.sandbox.workspace import open_workspace
from qaloop.tools.explorer.explorer_session import ExplorerSession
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


class LazySession:
    """Starts with the first call of a tool: a client would not wait for a build to connect."""

    def __init__(self, project: Project, emit: Emit, stack: AsyncExitStack) -> None:
        """What it starts is ended with `stack`."""
        self._project = project
        self._emit = emit
        self._stack = stack
        self._session: ExplorerSession | None = None

    async def __call__(self) -> ExplorerSession:
        """A start that fails leaves nothing behind, and the next call tries again."""
        if not self._session:
            async with AsyncExitStack() as starting:
                workspace = starting.enter_context(open_workspace(self._project))
                session = ExplorerSession(
                    await starting.enter_async_context(open_stage(workspace, self._emit)), DESKTOP
                )
                starting.push_async_callback(session.prover.close)
                await session.start_unseen()
                self._stack.push_async_exit(starting.pop_all())
            self._session = session
        return self._session

    async def finish_proofs(self) -> None:
        if self._session:
            await self._session.prover.finish()
