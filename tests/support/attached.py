"""A stage on pages that a test serves itself."""

import tomllib
from contextlib import asynccontextmanager

from qaloop.core.config import WalkersConfig
from qaloop.core.events import ignore
from qaloop.core.project import find_project
from qaloop.engine.stage import open_stage
from qaloop.sandbox.workspace import open_workspace


@asynccontextmanager
async def attached_stage(folder, url):
    with open_workspace(find_project(folder, url)) as workspace:
        async with open_stage(workspace, ignore) as stage:
            yield stage


def configure(stage, toml=""):
    """Gives the stage's project the `[walkers]` section of `toml`."""
    walkers = WalkersConfig.model_validate(tomllib.loads(toml).get("walkers", {}))
    config = stage.project.config.model_copy(update={"walkers": walkers})
    stage.project = stage.project.model_copy(update={"config": config})
