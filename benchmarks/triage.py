"""The triage page with 5,000 tickets: `python -m benchmarks.triage`.

The peer is the same page with 50 tickets, in the same browser and run.
"""

import asyncio
import statistics
import tempfile
import threading
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

from playwright.async_api import Page, async_playwright

from benchmarks.tracker import grow
from qaloop.drivers.web.browser import launch
from qaloop.triage.server import TriageServer
from tests.support.mornings import Morning

SIZES = (50, 5_000)
REPEATS = 9
CHANGED = "([selector, was]) => document.querySelector(selector)?.textContent !== was"


async def typing(page: Page, keys: str, changes: str) -> None:
    was = await page.locator(changes).text_content()
    await page.keyboard.type(keys)
    await page.wait_for_function(CHANGED, arg=[changes, was])


async def opening(page: Page, url: str) -> None:
    await page.goto(url)
    await page.locator("#ticket h2").wait_for()


async def measure(urls: dict[int, str]) -> None:
    took: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    async with async_playwright() as playwright:
        page = await (await launch(playwright)).new_page()
        for size, url in [*urls.items()] * REPEATS:
            for name, work in {
                "open the page": opening(page, url),
                "next ticket": typing(page, "j", "#ticket h2"),
                "accept": typing(page, "a", "#said"),
                "undo": typing(page, "u", "#said"),
                "search": typing(page, "/footer\n", "#count"),
            }.items():
                began = time.perf_counter()
                await work
                took[name][size].append(1000 * (time.perf_counter() - began))
    for name, times in took.items():
        few, many = (statistics.median(times[size]) for size in SIZES)
        print(f"{name:14} {many:6.0f} ms at {SIZES[1]:,}   {many / few:4.1f} × its time at {SIZES[0]}")


def main() -> None:
    with ExitStack() as stack:
        urls = {}
        for size in SIZES:
            morning = Morning(Path(stack.enter_context(tempfile.TemporaryDirectory())))
            grow(morning.tracker, size)
            server = TriageServer(morning.project)
            threading.Thread(target=server.serve).start()
            stack.callback(server.stop)
            urls[size] = server.url
        asyncio.run(measure(urls))


if __name__ == "__main__":
    main()
