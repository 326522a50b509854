"""A session that starts with the first call of a tool: a client would not wait for a build to connect."""

from contextlib import AsyncExitStack

from qaloop.core.conditions import DESKTOP
from qaloop.core.events import Emit
from qaloop.core.project import Project
from qaloop.engine.stage import open_stage
from qaloop.sandbox.workspace import open_workspace
from qaloop.tools.explorer.explorer_session import ExplorerSession


class LazySession:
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
                await session.start_unseen()
                self._stack.push_async_exit(starting.pop_all())
            self._session = session
        return self._session
