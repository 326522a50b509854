"""`qaloop record`"""

import asyncio
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from qaloop.cli.options import AllowRemote, AllowWrites, Url
from qaloop.cli.output import say, tell_notices
from qaloop.core.project import find_project
from qaloop.core.steps import Expectation
from qaloop.core.text import counted
from qaloop.onboarding import record as recorder


def record(
    name: Annotated[
        str | None, Parameter(help="The flow's name. With --login, that of a further user.")
    ] = None,
    /,
    *,
    login: Annotated[bool, Parameter(help="Record a login, and prove that it logs in.")] = False,
    state: Annotated[
        bool, Parameter(help="With --login: keep the cookies and not the steps, as for single sign-on.")
    ] = False,
    url: Url = None,
    allow_writes: AllowWrites = False,
    allow_remote: AllowRemote = False,
) -> int:
    project = find_project(Path.cwd(), url, allow_writes, allow_remote)
    recorded = asyncio.run(recorder.record(project, recorder.Request(name, login, state), tell_notices, say))
    path = recorded.path.relative_to(project.root)
    say(f"Wrote {counted(len(recorded.flow.steps), 'step')} to {path}.")
    if recorded.variables:
        say(f"It holds no secret. Export {' and '.join(recorded.variables)} wherever it runs.")
    if recorded.problem:
        say(f"It is not proved. {recorded.problem}")
        return 1
    if not login:
        has_check = any(isinstance(step, Expectation) for step in recorded.flow.steps)
        say("It passes." if has_check else "It passes, but expects nothing. Next time, point and press F8.")
    elif str(path) in project.config.app.login_files:
        say("It logs in.")
    else:
        section = f"app.users.{name}" if name and name != "login" else "app"
        say(f'It logs in. To use it, set login = "{path}" under [{section}] in qaloop.toml.')
    return 0
