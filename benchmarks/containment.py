"""What containment costs: the demo app in a contained sandbox, against the same app only tracked.

Usage: python benchmarks/containment.py
"""

import asyncio
import statistics
import tempfile
import time
import urllib.request
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path

from qaloop.core.config import SandboxConfig
from qaloop.core.events import ignore
from qaloop.core.project import find_project
from qaloop.demo.project import make_demo
from qaloop.sandbox.sandbox import Sandbox
from qaloop.sandbox.workspace import open_workspace

BROWSER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


async def request(sandbox):
    BROWSER.open(sandbox.url).read()


async def restart(sandbox):
    await sandbox.restart()


async def first_start(sandbox):
    sandbox.stop()
    await sandbox.restart()


async def command(sandbox):
    await sandbox.run("test", "true", timedelta(minutes=1))


async def main(folder):
    make_demo(folder / "demo")
    project = find_project(folder / "demo")
    with ExitStack() as stack:
        sandboxes = {}
        for contain in (True, False):
            config = project.config.model_copy(update={"sandbox": SandboxConfig(contain=contain)})
            workspace = stack.enter_context(open_workspace(project.model_copy(update={"config": config})))
            sandbox = Sandbox(workspace, "main", ignore)
            stack.callback(sandbox.stop)
            await sandbox.prepare(workspace.source.base_commit)
            await sandbox.restart()
            sandboxes[sandbox.context.containment.level] = sandbox
        if len(sandboxes) < 2:
            raise SystemExit("This needs a working bubblewrap.")
        for work, times in ((request, 300), (command, 15), (restart, 9), (first_start, 9)):
            taken = {level: [] for level in sandboxes}
            for _ in range(times):
                for level, sandbox in sandboxes.items():  # In turn, so that both meet the same load.
                    began = time.perf_counter()
                    await work(sandbox)
                    taken[level].append(1000 * (time.perf_counter() - began))
            contained, tracked = (statistics.median(taken[level]) for level in ("contained", "tracked"))
            both = f"{contained:8.1f} ms contained {tracked:8.1f} ms tracked"
            print(f"{work.__name__:<12}{both} {contained / tracked:6.2f}x")


with tempfile.TemporaryDirectory() as name:
    asyncio.run(main(Path(name)))
