"""`qaloop mcp`"""

import asyncio
from contextlib import AsyncExitStack
from pathlib import Path

from qaloop.cli.options import AllowRemote, AllowWrites, Url
from qaloop.cli.output import tell_notices
from qaloop.core.project import Project, find_project
from qaloop.tools.keeping import flow_tools
from qaloop.tools.late_session import LateSession
from qaloop.tools.mcp_server import serve_on_stdio
from qaloop.tools.ui import ui_tools


def mcp(*, url: Url = None, allow_writes: AllowWrites = False, allow_remote: AllowRemote = False) -> None:
    asyncio.run(_serve(find_project(Path.cwd(), url, allow_writes, allow_remote=allow_remote)))


async def _serve(project: Project) -> None:
    async with AsyncExitStack() as stack:
        session = LateSession(project, tell_notices, stack)
        await serve_on_stdio([*ui_tools(session), *flow_tools(session)])
