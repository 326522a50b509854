"""Sandboxes of small projects, opened in the test's own process."""

import json
import time
import urllib.request
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path
from urllib.parse import quote

import psutil

from qaloop.core.events import CommandStarted, Notice
from qaloop.core.project import find_project
from qaloop.sandbox.sandbox import Sandbox
from qaloop.sandbox.workspace import open_workspace
from tests.support.projects import make_project

PROBE_APP = (Path(__file__).parent / "probe_app.py").read_text()
LIMIT = timedelta(minutes=2)


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {toml(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml, value)) + "]"
    return json.dumps(value)


def config_text(sandbox=None, fix=None, **app):
    app = {"start": "python3 app.py {port}", "url": "http://127.0.0.1:{port}/", **app}
    sections = {"app": app, "sandbox": sandbox or {}, "fix": fix or {}}
    return "".join(
        f"[{name}]\n" + "".join(f"{key} = {toml(value)}\n" for key, value in keys.items())
        for name, keys in sections.items()
    )


class Bench(ExitStack):
    """Makes projects at one level of containment, and keeps the events of their sandboxes."""

    def __init__(self, folder, level):
        super().__init__()
        self.folder, self.level, self.events = folder, level, []

    def project(self, files=None, sandbox=None, folder=None, **app):
        text = config_text({"contain": self.level == "contained", **(sandbox or {})}, **app)
        return make_project(folder or self.folder / "shop", {"app.py": PROBE_APP, **(files or {})}, text)

    def workspace(self, root):
        return self.enter_context(open_workspace(find_project(root)))

    def sandbox(self, workspace, name="main"):
        sandbox = Sandbox(workspace, name, self.events.append)
        self.callback(sandbox.stop)
        assert sandbox.context.containment.level == self.level, sandbox.context.containment
        return sandbox

    async def prepared(self, root, name="main", commit=None):
        workspace = self.workspace(root) if isinstance(root, Path) else root
        sandbox = self.sandbox(workspace, name)
        await sandbox.prepare(commit or (workspace.source and workspace.source.base_commit))
        return sandbox

    async def started(self, root, name="main", commit=None):
        sandbox = await self.prepared(root, name, commit)
        await sandbox.restart()
        return sandbox

    @property
    def notices(self):
        return "\n".join(event.text for event in self.events if isinstance(event, Notice))

    def count(self, purpose):
        return sum(isinstance(event, CommandStarted) and event.purpose == purpose for event in self.events)


def in_app(sandbox, command):
    """Has the running app do it."""
    return get(f"{sandbox.url}run?{quote(command)}")


def get(url):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as answer:
        return answer.read().decode().strip()


async def output_of(sandbox, command):
    return (await sandbox.run("test", command, LIMIT)).output


def processes_with(word):
    found = psutil.process_iter(["cmdline"])
    return [each for each in found if any(word in part for part in each.info["cmdline"] or ())]


def eventually(is_true, seconds=120):
    end = time.monotonic() + seconds
    while not is_true():
        assert time.monotonic() < end, "It never came true."
        time.sleep(0.05)
