"""The layout, name and contrast walk of a page, against opening it afresh and running axe six times.

With no URL it makes a page of 100 rows and one of 1,000, to show how the cost grows.
"""

import argparse
import asyncio
import statistics
import tempfile
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

from playwright.async_api import Browser, async_playwright
from serving import served

from qaloop.core.conditions import DESKTOP, STANDARD
from qaloop.core.steps import Goto
from qaloop.core.urls import origin_of
from qaloop.drivers.protocol import DriverSettings
from qaloop.drivers.web.browser import launch
from qaloop.drivers.web.driver import WebDriver
from qaloop.engine.findings import LAYOUT
from qaloop.engine.sweep import sweep
from qaloop.walkers.axe import AXE
from qaloop.walkers.protocol import Screen
from qaloop.walkers.registry import walker_named

WALKERS = (*LAYOUT, "unnamed-control", "unnamed-image", "contrast")
PAGE = Path(__file__).with_suffix(".html")
ROW = '<li><a href="#{n}">Order {n}</a><span>Paper for room {n}</span><button>Cancel</button></li>'


async def peer(browser: Browser, url: str) -> None:
    for condition in STANDARD:
        size = {"width": condition.width, "height": condition.height}
        async with await browser.new_context(viewport=size, color_scheme=condition.theme) as context:
            await context.route(lambda each: origin_of(each) != origin_of(url), lambda route: route.abort())
            page = await context.new_page()
            await page.goto(url)
            await page.evaluate(AXE[0].read_text(encoding="utf-8") + ";undefined")
            await page.evaluate("axe.run().then((results) => results.violations.length)")


async def ours(driver: WebDriver, url: str) -> None:
    await driver.open(DESKTOP)
    await driver.perform(Goto(url=url))
    await sweep(Screen(driver), [walker_named(name) for name in WALKERS])


async def seconds(work: Callable[[], Awaitable[None]]) -> float:
    began = time.monotonic()
    await work()
    return time.monotonic() - began


async def compare(browser: Browser, url: str, runs: int) -> float:
    """The two take turns, so that a busy machine slows both."""
    driver = WebDriver(DriverSettings(url=url))
    try:
        await driver.open(DESKTOP)
        times = [
            (await seconds(lambda: ours(driver, url)), await seconds(lambda: peer(browser, url)))
            for _ in range(runs)
        ]
    finally:
        await driver.close()
    walk, axe = (statistics.median(each) for each in zip(*times, strict=True))
    print(f"{url}: walk {walk:.1f} s, axe {axe:.1f} s, ratio {walk / axe:.2f}", flush=True)
    return walk


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("urls", nargs="*", help="pages of an app that is running on this machine")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    async with async_playwright() as playwright:
        browser = await launch(playwright)
        for url in arguments.urls:
            await compare(browser, url, arguments.runs)
        if not arguments.urls:
            with tempfile.TemporaryDirectory() as folder, served(Path(folder)) as site:
                times = []
                for count in (100, 1000):
                    rows = "".join(ROW.format(n=n) for n in range(count))
                    Path(folder, f"{count}.html").write_text(PAGE.read_text().replace("<!-- rows -->", rows))
                    times.append(await compare(browser, f"{site}{count}.html", arguments.runs))
            print(f"Ten times the rows cost {times[1] / times[0]:.1f} times as much.")


if __name__ == "__main__":
    asyncio.run(main())
