"""`qaloop mcp`"""

import asyncio
import os
import signal
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from qaloop.cli.options import AllowRemote, AllowWrites, Backend, Url
from qaloop.cli.output import tell_notices
from qaloop.core.errors import UsageError
from qaloop.core.project import Project, find_project
from qaloop.rounds.diff_on_request import diff_tool
from qaloop.rounds.exploring.connected_agent import ConnectedExplorer
from qaloop.scheduler.qa_loop_tools import QaLoopTools
from qaloop.tools.flow_tools import SAVE
from qaloop.tools.mcp_server import serve_on_stdio
from qaloop.tools.session_tool import LazySession, offered


def mcp(
    *,
    url: Url = None,
    allow_writes: AllowWrites = False,
    allow_remote: AllowRemote = False,
    backend: Backend = None,
    rounds: Annotated[bool, Parameter(help="Offer a night's rounds instead, as /qa-loop needs.")] = False,
) -> None:
    if rounds and (url or allow_writes or allow_remote or backend):
        raise UsageError("--rounds takes no other flag: its night goes by qaloop.toml.")
    project = find_project(Path.cwd(), url, allow_writes, allow_remote=allow_remote).with_backend(backend)
    asyncio.run(_serve_rounds(project) if rounds else _serve(project))


async def _serve(project: Project) -> None:
    async with AsyncExitStack() as stack:
        session = LazySession(project, tell_notices, stack)
        tools = [
            *ConnectedExplorer(session).tools(),
            *offered([SAVE], session),
            diff_tool(project, tell_notices),
        ]
        await serve_on_stdio(tools)
        await session.finish_proofs()  # If the client will not wait for this, the next night makes them.


async def _serve_rounds(project: Project) -> None:
    qa_loop = QaLoopTools(project)

    def leave(*_: object) -> None:
        qa_loop.close()
        os._exit(0)  # A thread that reads standard input would hold up an orderly exit.

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):  # Claude Code ends its servers by signal.
        signal.signal(number, leave)
    try:
        # The agent may wait for the next round while its subagent works on this one.
        await serve_on_stdio(qa_loop.tools(), in_turn=False)
    finally:
        qa_loop.close()
