"""An app with no address, whose driver here speaks to it over a Unix socket."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from qaloop.api import open_app
from qaloop.core.conditions import DESKTOP
from qaloop.core.config import AppConfig
from qaloop.core.errors import AppError
from qaloop.core.flow import Flow
from qaloop.core.nodes import Element
from qaloop.core.project import find_project
from qaloop.core.steps import Goto, Press, Relaunch
from qaloop.engine import stage as staging
from qaloop.engine.run import run_flow
from qaloop.process.owners import owned_by
from qaloop.sandbox.workspace import open_workspace
from qaloop.walkers import crash
from tests.support.projects import make_project

APP = """
import os, signal, socket, sys
server = socket.socket(socket.AF_UNIX)
if os.path.exists(os.environ["DOOR"]):
    os.unlink(os.environ["DOOR"])
server.bind(os.environ["DOOR"])
server.listen()
print("Starting up")
presses = 0
while True:
    caller = server.accept()[0]
    key = caller.recv(99).decode()
    presses += key == "a"
    if key == "x":
        raise ValueError(f"no room for '{os.getpid()}'")
    if key in ("s", "k"):
        os.kill(os.getpid(), signal.SIGSEGV if key == "s" else signal.SIGKILL)
    if key == "l":  # It answers, and falls when it is next asked anything.
        caller.send(b"0")
        caller.close()
        server.accept()
        raise ValueError("too late")
    if key == "q":
        sys.exit()
    caller.send(str(presses).encode())
    caller.close()
"""
NO_CRASH = {"expect": "walker", "walker": "crash"}


class Counter:
    capabilities = frozenset({"process"})

    def __init__(self, settings):
        self.signals, self.condition = [], DESKTOP

    def check_system(self):
        return "It needs nothing."

    async def before_launch(self, app_control):
        self.door, self.owner = str(app_control.folder / "door"), app_control.owner
        return {"DOOR": self.door}

    async def is_app_ready(self):
        try:
            return bool(await self.ask("?"))
        except AppError:
            return False

    async def ask(self, key):
        try:
            reader, writer = await asyncio.open_unix_connection(self.door)
            writer.write(key.encode())
            answer = await reader.read()
            writer.close()
        except OSError:
            answer = b""
        if not answer:
            raise AppError("The app does not answer.")
        return answer.decode()

    async def open(self, condition):
        self.signals.clear()

    async def close(self):
        pass

    async def location(self):
        return "/"

    async def find(self, target):
        return [Element("count", await self.ask("?"), None, True)]

    async def perform(self, action, pinned=()):
        await self.ask(action.key)


@asynccontextmanager
async def staged(folder, config):
    project = find_project(make_project(folder, {"app.py": APP}, config))
    with pytest.MonkeyPatch.context() as patch, open_workspace(project) as workspace:
        patch.setattr(staging, "load_plugin", lambda kind, name: Counter)
        async with staging.open_stage(workspace, lambda event: None) as stage:
            patch.undo()
            yield stage


@pytest.fixture(scope="module", params=["contained", "tracked"])
async def stage(request, tmp_path_factory):
    contain = str(request.param == "contained").lower()
    config = f'[app]\nstart = "python3 -S app.py"\n[sandbox]\ncontain = {contain}'
    async with staged(tmp_path_factory.mktemp("counter"), config) as stage:
        assert stage.sandbox.context.containment.level == request.param
        yield stage
    assert owned_by(stage.driver.owner) == []


def flow(keys, *more):
    return Flow.model_validate({"steps": [*({"do": "press", "key": key} for key in keys), *more]})


def count_is(text):
    return {"expect": "text", "target": {"role": "status"}, "equals": text}


def test_start_alone_means_a_desktop_app():
    assert AppConfig(start="gnome-calculator").driver == "desktop"


@pytest.mark.parametrize(
    ("given", "complaint"),
    [
        ({}, "url is required"),
        ({"start": "serve --port {port}"}, "url is required"),
        ({"start": "serve", "driver": "web"}, "url is required"),
        ({"driver": "egui"}, "the egui driver needs start"),
    ],
)
def test_a_config_that_names_no_app_is_refused(given, complaint):
    with pytest.raises(ValueError, match=complaint):
        AppConfig(**given)


async def test_each_way_of_opening_it_anew_forgets_what_the_process_held(stage):
    assert (await run_flow(stage, flow("aa", count_is("2")))).passed
    assert (await run_flow(stage, flow("a", count_is("1")))).passed
    for action in (Relaunch(), Goto(url="/")):
        await stage.perform(Press(key="a"))
        await stage.perform(action)
        assert await stage.driver.ask("?") == "0"


async def test_a_crash_fails_the_crash_walker_with_the_apps_last_words(stage):
    verdict = (await run_flow(stage, flow("ax", NO_CRASH))).verdict

    assert (verdict.result, verdict.step) == ("failed", 3)
    assert "The app crashes: ValueError: no room for" in verdict.observed
    assert "Starting up" not in verdict.observed


async def test_one_crash_is_one_fault_however_often_it_happens(stage):
    await stage.clean_start(DESKTOP)
    for key in "xsxs":
        await stage.perform(Press(key=key))

    faults = (await crash.walk(stage.screen())).faults
    assert [fault.kind for fault in faults] == ["The app exited with 1.", "The app was ended by SIGSEGV."]


async def test_the_app_that_is_started_after_a_crash_cannot_make_a_flow_pass(stage):
    assert (await run_flow(stage, flow("s", count_is("0")))).failed
    assert (await run_flow(stage, flow("sa", NO_CRASH))).verdict.result == "could-not-run"


async def test_a_crash_fails_a_flow_on_a_busy_machine_too(stage, monkeypatch):
    monkeypatch.setattr("qaloop.engine.drift.slowdown", lambda: 3)
    monkeypatch.setattr("qaloop.engine.drift.LONGEST_PAUSE_SECONDS", 0)
    for key in "sl":  # At once, and after its step has ended.
        assert (await run_flow(stage, flow(key, count_is("0")))).failed


async def test_a_crash_that_comes_after_its_step_has_ended_fails_the_next_expectation(stage):
    verdict = (await run_flow(stage, flow("l", count_is("0")))).verdict
    assert verdict.result == "failed" and "ValueError: too late" in verdict.observed
    assert stage.driver.signals[-1].resource == "Press l"


def test_in_python_a_crash_fails_the_step_that_caused_it_though_nothing_follows(tmp_path, monkeypatch):
    root = make_project(tmp_path, {"app.py": APP}, '[app]\nstart = "python3 -S app.py"')
    (root / "last.json").write_text(flow("ax").model_dump_json())
    monkeypatch.setattr(staging, "load_plugin", lambda kind, name: Counter)
    with open_app(root) as app:
        with pytest.raises(AssertionError, match=r"(?s)It crashed.*no room"):
            app.press("x")
        with pytest.raises(AssertionError, match=r"step 2. Press x: It crashed"):
            app.replay(root / "last.json")


async def test_neither_quitting_nor_being_killed_is_a_crash(stage):
    assert (await run_flow(stage, flow("q", NO_CRASH))).passed
    killed = (await run_flow(stage, flow("k", NO_CRASH))).verdict
    assert killed.reason == "app-down" and "Something ended the app with SIGKILL" in killed.observed


async def test_an_app_that_dies_as_it_starts_is_an_error_with_its_output(tmp_path):
    async with staged(tmp_path, '[app]\nstart = "echo No display; exit 4"') as stage:
        with pytest.raises(AppError, match=r"(?s)did not start.*exited with 4.*No display"):
            await stage.clean_start(DESKTOP)
