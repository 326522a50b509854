"""An app that a test can reshape, and a stage that is attached to it."""

from contextlib import AsyncExitStack
from dataclasses import dataclass

import pytest

from qaloop.core.conditions import DESKTOP
from qaloop.core.events import Progress
from qaloop.core.findings import Fingerprint
from qaloop.core.flow import Flow
from qaloop.core.project import find_project
from qaloop.core.steps import Goto
from qaloop.engine.run import run_flow
from qaloop.engine.stage import Stage, open_stage
from qaloop.engine.walker_runner import walk_screen
from qaloop.proof.filing import Filer
from qaloop.sandbox.workspace import open_workspace
from qaloop.tracker.tracker import Tracker
from tests.support.site import HEAD, Site
from tests.support.tickets import finding, tracker_in

CONFIG = """
[app]
url = "{url}"

[tickets]
shrink = "1h"
"""


@dataclass
class Shop:
    site: Site
    stage: Stage
    events: list
    tracker: Tracker

    def __post_init__(self):
        self.filer = Filer(self.stage, self.tracker, None)

    def serve(self, **pages):
        """`home` is `/`. A page may be a function that gives its HTML."""
        for name, page in pages.items():
            self.site.pages["/" + name.removeprefix("home")] = lambda _, page=page: (
                200,
                HEAD + (page() if callable(page) else page),
            )

    async def look(self, *route):
        flow = Flow(steps=route or [Goto(url="/")]).at(DESKTOP)
        assert (await run_flow(self.stage, flow)).passed
        return await walk_screen(self.stage, flow)

    async def report(self, *steps, url="/", title="It is wrong"):
        """Files what a model would."""
        fingerprint = Fingerprint(kind="", template="", observed="")
        seen = {"widths": ((1280, 1280),), "themes": ("light",), "fingerprint": fingerprint}
        [filing] = await self.filer.file(
            [finding(title, walker=None, url=url, flow=Flow(steps=steps), **seen)]
        )
        return filing

    def replays(self, doing):
        return sum(isinstance(event, Progress) and event.doing.startswith(doing) for event in self.events)


@pytest.fixture(scope="module")
async def attached(tmp_path_factory):
    folder, events = tmp_path_factory.mktemp("attached"), []
    async with AsyncExitStack() as stack:
        site = stack.enter_context(Site())
        (folder / "qaloop.toml").write_text(CONFIG.format(url=site.url))
        workspace = stack.enter_context(open_workspace(find_project(folder, allow_writes=True)))
        yield site, await stack.enter_async_context(open_stage(workspace, events.append)), events


@pytest.fixture
def shop(attached, tmp_path, monkeypatch):
    site, _, events = attached
    site.pages.clear()
    events.clear()
    monkeypatch.setattr("qaloop.proof.proving.CALMING_SECONDS", 0)
    monkeypatch.setattr("qaloop.engine.drift.LONGEST_PAUSE_SECONDS", 0)
    monkeypatch.setattr("qaloop.proof.pipeline.LOCALISING_SHARE", 0)
    # However starved the machine that runs the tests is, the shop's is not.
    monkeypatch.setattr("qaloop.engine.drift.slowdown", lambda: 1)
    monkeypatch.setattr("qaloop.engine.drift.STANDSTILL_SECONDS", 3600)
    return Shop(*attached, tracker_in(tmp_path))


@pytest.fixture
def impatient(monkeypatch):
    """For pages that answer at once, so that a failing expectation need not wait."""
    monkeypatch.setattr("qaloop.drivers.protocol.PATIENCE_SECONDS", 0.3)
