"""What a sequence's checked move costs, beside a bare Playwright click and snapshot in the same run.

    python -m benchmarks.move_speed PROJECT --click ROLE NAME [--click ...] [--open URL] [--enter NAME TEXT]

A checked move lists the screen's options, names its target, clicks, waits for the app to settle, reads the
tree, takes the code that ran, and runs the quick walkers. The bare one has an app that is not measured.
"""

import argparse
import asyncio
import statistics
import time
from contextlib import AsyncExitStack
from pathlib import Path
from random import Random
from urllib.parse import urljoin

from playwright.async_api import async_playwright

from qaloop.core.events import ignore
from qaloop.core.project import find_project
from qaloop.core.record import now
from qaloop.core.steps import Click, ExpectVisible, Goto, Press, Type
from qaloop.core.targets import Target
from qaloop.drivers.web.browser import launch
from qaloop.engine.stage import open_stage
from qaloop.sandbox.sandbox import Sandbox
from qaloop.sandbox.workspace import open_workspace
from qaloop.survey.context import SurveyContext
from qaloop.survey.coverage import measuring
from qaloop.survey.sequences.fuzzer import Fuzzer
from qaloop.survey.sequences.options import options_on
from qaloop.tracker.tracker import Tracker

BATCHES, CLICKS = 5, 12


async def checked_clicker(stack, workspace, setup):
    stage = await stack.enter_async_context(open_stage(workspace, ignore))
    tracker = Tracker(stage.project)
    night = tracker.nights.begin(now(), None, None).id
    coverage = await stack.enter_async_context(measuring(stage, tracker, night))
    context = SurveyContext(stage, tracker, night, coverage, Random(0))
    player = Fuzzer(context).player
    await player.start()
    for action in (stage.home, *setup):
        await player.act(action)

    async def click(role, name):
        view = await player.look()
        options_on(view, stage.sandbox.url, stage.driver.capabilities)
        spot = next(each for each in view.spots if (each.node.role, each.node.name) == (role, name))
        identity = await stage.driver.identify(spot.node.ref)
        await player.act(Click(target=identity.target), [identity])

    return click


async def bare_clicker(stack, workspace, setup):
    sandbox = Sandbox(workspace, "bare", ignore)
    stack.callback(sandbox.stop)
    await sandbox.prepare(workspace.source.base_commit)
    await sandbox.restart()
    browser = await launch(await stack.enter_async_context(async_playwright()), [])
    page = await browser.new_page(viewport={"width": 1280, "height": 800})
    await page.goto(sandbox.url)

    def find(target):
        return (
            page.locator(target.css)
            if target.css
            else page.get_by_role(target.role, name=target.name, exact=True)
        )

    login = workspace.project.login()
    for step in (*(login.steps if login else ()), *setup):
        match step:
            case Goto():
                await page.goto(urljoin(sandbox.url, step.url))
            case Type():
                await find(step.target).fill(step.text)
            case Press():
                await page.keyboard.press(step.key)
            case Click():
                await find(step.target).click()
            case ExpectVisible():
                await find(step.target).wait_for()

    async def click(role, name):
        await find(Target(role=role, name=name)).first.click()
        await page.locator("body").aria_snapshot()

    return click


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    parser.add_argument("--click", nargs=2, action="append", required=True, help="are made in turn")
    parser.add_argument("--open", help="the page to begin on")
    parser.add_argument("--enter", nargs=2, help="is first entered in that field ten times")
    given = parser.parse_args()
    setup = [Goto(url=given.open)] if given.open else []
    if given.enter:
        field = Target(role="textbox", name=given.enter[0])
        setup += [Type(target=field, text=given.enter[1]), Press(key="Enter")] * 10
    with open_workspace(find_project(given.project)) as workspace:
        async with AsyncExitStack() as stack:
            clickers = [await each(stack, workspace, setup) for each in (checked_clicker, bare_clicker)]
            seconds = [[], []]
            for _ in range(BATCHES + 1):
                for click, taken in zip(clickers, seconds, strict=True):
                    began = time.monotonic()
                    for turn in range(CLICKS):
                        await click(*given.click[turn % len(given.click)])
                    taken.append((time.monotonic() - began) / CLICKS)
    checked, bare = (statistics.median(each[1:]) * 1000 for each in seconds)  # The first batch warms up.
    print(f"checked {checked:.0f} ms, bare {bare:.0f} ms: {checked / bare:.2f} times")


if __name__ == "__main__":
    asyncio.run(main())
