"""An app whose pages and server reach beyond its sandbox. One stage serves all of these."""

import sys

import pytest

from qaloop.core.conditions import DESKTOP
from qaloop.core.errors import WriteBlocked
from qaloop.core.events import Notice
from qaloop.core.project import find_project
from qaloop.core.steps import Click, ExpectVisible, Goto, Relaunch
from qaloop.core.targets import Target
from qaloop.engine.stage import open_stage
from qaloop.engine.step_runner import StepRunner
from qaloop.sandbox.workspace import open_workspace
from tests.support.projects import make_project
from tests.support.sandboxes import config_text
from tests.support.site import Site

pytestmark = pytest.mark.xdist_group("limits")

APP = """
import os, sys, urllib.request
from http.server import BaseHTTPRequestHandler, HTTPServer

PAGES = {
    "/": f"<p>Process {os.getpid()}</p><form method=post><button>Save</button></form>",
    "/dressed": '<link rel=stylesheet href="http://127.0.0.1:OTHER/a.css"><img src="http://127.0.0.1:OTHER/a.png">',
    "/sharing": "<button onclick=\\"fetch('https://share.invalid/', {method: 'POST'})\\">Share</button>",
}

class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        status = 200
        if self.path == "/counted":
            try:
                urllib.request.urlopen("http://127.0.0.1:OTHER/visits", b"1")
            except OSError:
                status = 500
        self.send_response(status)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(PAGES.get(self.path, "Done").encode())

    do_POST = do_GET

HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
"""
SAVE = Click(target=Target(role="button", name="Save"))


@pytest.fixture(scope="module")
def other():
    with Site() as site:
        yield site


@pytest.fixture(scope="module")
def events():
    return []


@pytest.fixture(scope="module")
async def shared_stage(tmp_path_factory, other, events):
    files = {
        "app.py": APP.replace("OTHER", other.url.rstrip("/").rpartition(":")[2]).replace(
            "HTTPServer", "ThreadingHTTPServer"
        )
    }
    root = make_project(tmp_path_factory.mktemp("app"), files, config_text(origins=["https://share.invalid"]))
    with open_workspace(find_project(root)) as workspace:
        async with open_stage(workspace, events.append) as stage:
            yield stage


@pytest.fixture
async def stage(shared_stage):
    await shared_stage.clean_start(DESKTOP)
    return shared_stage


async def test_blocked_origins_are_listed_once_with_the_line_that_allows_them(stage, other, events):
    for url in ("/dressed", "/dressed", "/"):
        await stage.perform(Goto(url=url))
    [notice] = [event.text for event in events if isinstance(event, Notice) and "origins" in event.text]
    origin = other.url.rstrip("/")
    assert f"{origin} (images, style sheets)" in notice
    assert f'origins = ["https://share.invalid", "{origin}"]' in notice
    assert other.requests == []


async def test_an_origin_that_pages_may_load_is_not_written_to(stage):
    await stage.perform(Goto(url="/sharing"))
    with pytest.raises(WriteBlocked, match=r'disposable = \["https://share.invalid"\]'):
        await stage.perform(Click(target=Target(role="button", name="Share")))


async def test_a_relaunch_shows_the_page_of_a_new_process(stage):
    await stage.perform(stage.home)
    before = [node.value or node.name for node in (await stage.driver.tree()).walk()]
    await stage.perform(Relaunch())
    after = [node.value or node.name for node in (await stage.driver.tree()).walk()]
    assert before != after and "Save" in after


@pytest.mark.skipif(sys.platform != "linux", reason="Only bubblewrap catches each connection.")
async def test_once_the_app_reaches_a_server_nothing_is_written_and_its_errors_are_no_faults(stage, other):
    assert (await StepRunner(stage).run([stage.home, SAVE])).result == "passed"
    counted = await StepRunner(stage).run(
        [Goto(url="/counted"), ExpectVisible(target=Target(text="Counted"))]
    )
    assert counted.result == "could-not-run" and "The app connected to localhost:" in counted.observed
    assert not [signal for signal in stage.driver.signals if signal.kind == "failed-request"]
    saved = await StepRunner(stage).run([stage.home, SAVE])
    assert saved.result == "could-not-run" and "disposable = " in saved.observed
    assert other.requests == []
