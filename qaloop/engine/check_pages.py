"""The walkers on given pages as they load, with no tracker."""

from collections.abc import Sequence
from itertools import groupby

from qaloop.core.conditions import DESKTOP
from qaloop.core.errors import AppError
from qaloop.core.events import Emit
from qaloop.core.findings import Finding
from qaloop.core.flow import Flow
from qaloop.core.project import Project
from qaloop.core.steps import Goto
from qaloop.core.urls import origin_of, without_credentials
from qaloop.engine.stage import Stage, open_stage
from qaloop.engine.walker_runner import walk_screen
from qaloop.sandbox.workspace import open_workspace


async def check_pages(project: Project, addresses: Sequence[str], emit: Emit) -> list[Finding]:
    """A whole address attaches to the app that runs there; a path is in the project's app."""
    findings = []
    for origin, group in groupby(addresses or [""], lambda address: "://" in address and origin_of(address)):
        pages = list(group)
        with open_workspace(project.attached_to(pages[0]) if origin else project) as workspace:
            async with open_stage(workspace, emit) as stage:
                for page in pages:
                    findings += await _check(
                        stage, Goto(url=without_credentials(page)) if page else stage.home
                    )
    return findings


async def start_at(stage: Stage, opening: Goto) -> None:
    await stage.clean_start(DESKTOP)
    await stage.perform(opening)
    # An error page says nothing about the page that was meant. For a 5xx, a walker has a finding.
    if (page := stage.error_page) and (page.status or 0) < 500:
        raise AppError(f"{opening.url} cannot be checked: it answered {page.status}.")


async def _check(stage: Stage, opening: Goto) -> list[Finding]:
    await start_at(stage, opening)
    is_blank = not (await stage.driver.tree()).children
    findings = await walk_screen(stage, Flow(steps=(opening,)), acting=True)
    if is_blank and not findings:
        raise AppError(f"{opening.url} cannot be checked: it shows nothing to examine.")
    return findings
