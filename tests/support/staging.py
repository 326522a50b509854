"""A stage on a project made for the test."""

from contextlib import asynccontextmanager

from qaloop.core.conditions import DESKTOP
from qaloop.core.project import find_project
from qaloop.engine.stage import open_stage
from qaloop.sandbox.workspace import open_workspace


@asynccontextmanager
async def staged(root):
    with open_workspace(find_project(root)) as workspace:
        async with open_stage(workspace, lambda event: None) as stage:
            yield stage


async def begin(stage, condition=DESKTOP):
    await stage.clean_start(condition)
    await stage.perform(stage.home)
    return stage.driver
