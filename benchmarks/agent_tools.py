"""Time and bytes of `qaloop mcp`, beside @playwright/mcp and bare Playwright, in one run.

Both servers are called through the official SDK's client. Where the peer answers with the path of a snapshot
file, reading that file counts as part of the answer. Refs are looked up in snapshots that are not counted,
unless the ref was in no counted answer. The bare floor is a click and a snapshot, with no settling.
"""

import argparse
import asyncio
import json
import os
import re
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path
from statistics import median

from agent_tasks import DJANGO, TODOMVC, Step, Task
from mcp import Client, StdioServerParameters
from playwright.async_api import Page, async_playwright

from qaloop.core.project import find_project
from qaloop.core.urls import origin_of
from qaloop.drivers.web.browser import QUIET, installed_browsers, launch
from qaloop.engine.stage import open_stage
from qaloop.sandbox.workspace import open_workspace

OURS = {"goto": "ui_goto", "click": "ui_click", "type": "ui_type", "look": "ui_snapshot", "ref": "ref"}
PEERS = {verb: f"browser_{verb}" for verb in ("click", "type")} | {
    "goto": "browser_navigate",
    "look": "browser_snapshot",
    "ref": "target",
}

Ready = Callable[[], Awaitable[object]]


class Server:
    def __init__(self, client: Client, words: dict[str, str], folder: Path, url: str) -> None:
        self.client, self.words, self.folder, self.url = client, words, folder, url
        self.seen = ""

    async def call(self, verb: str, **arguments: object) -> str:
        result = await self.client.call_tool(self.words[verb], arguments)
        text = result.content[0].text
        if result.is_error:
            sys.exit(f"{verb} {arguments} failed: {text}")
        files = re.findall(r"\[Snapshot\]\((.*?)\)", text)
        return text + "".join((self.folder / file).read_text() for file in files)

    async def prepare(self, step: Step) -> Ready:
        if step.verb == "goto":
            return partial(self.call, "goto", url=self.url)
        name = f' "{re.escape(step.name)}"' if step.name else ""
        page = await self.call("look")
        ref = re.findall(rf"- '?{step.role}{name}.*?\[ref=(\w+)\]", page, re.I)[step.nth]
        if f"[ref={ref}]" not in self.seen:
            self.seen += page
        typing = {"text": step.text, "submit": step.submit} if step.verb == "type" else {}
        return partial(self.call, step.verb, **{self.words["ref"]: ref}, **typing)

    async def bytes_for(self, task: Task) -> tuple[int, int]:
        """Of the tools' definitions, and of the answers."""
        for step in task.steps:
            answer = await (await self.prepare(step))()
            self.seen += answer
        if task.last_sight not in await self.call("look"):
            sys.exit(f"The task did not end with {task.last_sight} on the page.")
        tools = [
            (each.name, each.description, each.input_schema)
            for each in (await self.client.list_tools()).tools
        ]
        return len(json.dumps(tools, separators=(",", ":")).encode()), len(self.seen.encode())


class Floor:
    def __init__(self, page: Page, url: str) -> None:
        self.page, self.url = page, url

    async def prepare(self, step: Step) -> Ready:
        name = re.compile(f"^{re.escape(step.name)}$", re.I) if step.name else None
        element = self.page.get_by_role(step.role or "generic", name=name).nth(step.nth)

        async def act() -> str:
            if step.verb == "goto":
                await self.page.goto(self.url)
            elif step.verb == "click":
                await element.click()
            else:
                await element.fill(step.text)
                await (element.press("Enter") if step.submit else asyncio.sleep(0))
            await self.page.wait_for_load_state()
            return await self.page.aria_snapshot(mode="ai")

        return act


async def measure(task: Task, app: Path, peer: Path, rounds: int) -> None:
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        playwright = await stack.enter_async_context(async_playwright())
        workspace = stack.enter_context(open_workspace(find_project(app)))

        async def own_copy(name: str) -> str:
            stage = await stack.enter_async_context(open_stage(workspace, lambda _: None, name=name))
            await stage.sandbox.restart()
            return stage.sandbox.url

        async def server(words: dict[str, str], url: str, command: str, *arguments: str) -> Server:
            given = StdioServerParameters(command=command, args=list(arguments), cwd=folder)
            return Server(await stack.enter_async_context(Client(given)), words, folder, url)

        url, program = await own_copy("ours"), str(Path(sys.executable).with_name("qaloop"))
        ours = await server(OURS, url, program, "mcp", "--url", url, "--allow-writes")
        options = {"executablePath": installed_browsers(playwright)[0], "args": QUIET}
        (folder / "peer.json").write_text(
            json.dumps({"browser": {"browserName": "chromium", "launchOptions": options}})
        )
        url = await own_copy("peer")
        flags = ("--headless", "--isolated", "--no-sandbox", "--viewport-size=1280x800", "--config=peer.json")
        flags += ("--timeout-action=60000",)  # For a loaded machine.
        theirs = await server(PEERS, url, "node", str(peer), *flags, f"--allowed-origins={origin_of(url)}")
        url = await own_copy("floor")
        page = await (await launch(playwright)).new_page(viewport={"width": 1280, "height": 800})
        floor = Floor(page, url)

        sizes = [await each.bytes_for(task) for each in (ours, theirs)]
        for step in task.steps:
            await (await floor.prepare(step))()
        times: dict[Server | Floor, list[float]] = {ours: [], theirs: [], floor: []}
        for turn in range(rounds):
            for contestant, taken in times.items():
                act = await contestant.prepare(task.timed[turn % len(task.timed)])
                began = time.perf_counter()
                await act()
                taken.append((time.perf_counter() - began) * 1000)
                await asyncio.sleep(0.5)  # Or what one leaves unsettled would slow the next.
    report(app.name, [median(taken) for taken in times.values()], sizes)


def report(app: str, times: list[float], sizes: list[tuple[int, int]]) -> None:
    ours, theirs, floor = times
    print(f"load {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
    print(f"{app}: click and see {ours:.0f} ms; peer {theirs:.0f} ms; floor {floor:.0f} ms")
    print(f"  {theirs / ours:.1f} times as fast as the peer; {ours / floor:.2f} times the floor")
    print("  bytes of definitions and answers: {:,} + {:,}; peer {:,} + {:,}".format(*sizes[0], *sizes[1]))
    print(f"  {sum(sizes[0]) / sum(sizes[1]):.0%} of the peer's", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", type=Path, help="cli.js of @playwright/mcp")
    parser.add_argument("--todomvc", type=Path, help="a project that serves TodoMVC's React example")
    parser.add_argument(
        "--django", type=Path, help="a project that serves Django's admin, with tags and items"
    )
    parser.add_argument("--rounds", type=int, default=30)
    given = parser.parse_args()
    for task, app in ((TODOMVC, given.todomvc), (DJANGO, given.django)):
        if app:
            asyncio.run(measure(task, app, given.peer.resolve(), given.rounds))


if __name__ == "__main__":
    main()
