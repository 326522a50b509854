"""`qaloop replay`"""

import asyncio
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from qaloop.cli.options import AllowWrites, Url
from qaloop.cli.output import say, tell_notices
from qaloop.core.errors import UsageError
from qaloop.core.flow import Flow, load_flow
from qaloop.core.project import Project, find_project
from qaloop.sandbox.workspace import open_workspace
from qaloop.stage.stage import open_stage
from qaloop.tracker.tracker import Tracker


def replay(
    *flows: Annotated[str, Parameter(help="Flow files, or the numbers of tickets.")],
    url: Url = None,
    allow_writes: AllowWrites = False,
) -> int:
    if not flows:
        raise UsageError("Name a flow's file or a ticket's number, like `qaloop replay 3`.")
    project = find_project(Path.cwd(), url, allow_writes)
    return asyncio.run(_replay(project, [_flow_named(name, project) for name in flows]))


def _flow_named(name: str, project: Project) -> Flow:
    if name.isdecimal():
        return Tracker(project).tickets.get(int(name)).finding.flow
    return load_flow(Path(name))


async def _replay(project: Project, flows: list[Flow]) -> int:
    exit_code = 0
    with open_workspace(project) as workspace:
        async with open_stage(workspace, tell_notices) as stage:
            for flow in flows:
                verdict = await stage.replay(flow)
                say(f"{verdict.result}: {flow.name}")
                if verdict.step:
                    say(f"  step {verdict.step}. {flow.steps[verdict.step - 1]}\n  {verdict.observed}")
                exit_code = max(exit_code, verdict.exit_code)
    return exit_code
