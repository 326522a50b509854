"""`qaloop contracts`"""

import asyncio
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from qaloop.cli.options import AllowRemote, AllowWrites, AsJson, Backend
from qaloop.cli.output import say, say_json, tell_notices
from qaloop.core.project import find_project
from qaloop.core.text import counted, one_line
from qaloop.rounds.contracts import ContractResults, try_contracts
from qaloop.walkers.contracts.case_runner import CaseResult


def contracts(
    url: Annotated[
        str | None, Parameter(help="A page of a running app, or a path in this project's own.")
    ] = None,
    *,
    backend: Backend = None,
    allow_writes: AllowWrites = False,
    allow_remote: AllowRemote = False,
    as_json: AsJson = False,
) -> int:
    running = url if url and "://" in url else None
    project = find_project(Path.cwd(), running, allow_writes, allow_remote).with_backend(backend)
    page = None if running else url
    tested = asyncio.run(try_contracts(project, page, tell_notices, (lambda _: None) if as_json else _show))
    if as_json:
        say_json([each.public() for each in tested.tried])
    else:
        say(_summary(tested))
    if any(each.broken for each in tested.tried):
        return 1
    return 3 if tested.untested and not tested.tried else 0


def _show(tried: CaseResult) -> None:
    mark, validity = "FAILED" if tried.broken else "ok", "valid" if tried.case.is_valid else "invalid"
    say(
        f"{mark:<7}"
        + one_line(f"{tried.tool.name}, {tried.case.description} ({validity}): {tried.outcome}", 160)
    )


def _summary(tested: ContractResults) -> str:
    if not (tested.tried or tested.untested):
        return "The page has no tools and no forms."
    tools, failed = {each.tool.name for each in tested.tried}, sum(bool(each.broken) for each in tested.tried)
    untested = f" Not tested in full: {counted(len(tested.untested), 'tool')}." * bool(tested.untested)
    counts = (
        f"{counted(len(tested.tried), 'case')} of {counted(len(tools), 'tool')}: {failed} failed.{untested}"
    )
    return "\n".join([counts, *(f"#{each.id} {each.title}" for each in tested.tickets)])
