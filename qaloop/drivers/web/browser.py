"""Finding and launching Chromium. Run as a module, it exits 0 if a browser starts."""

import asyncio
import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from playwright.async_api import Browser, Error, Playwright, async_playwright

from qaloop.core.errors import BrowserError
from qaloop.core.text import one_line
from qaloop.sandbox.environment import without_keys

SETTING = "QALOOP_BROWSER"
NAMES_ON_PATH = (
    *("chromium-headless-shell", "chrome-headless-shell"),  # These open a window for a third of the work.
    *("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome"),
)
MAC_CHROME = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"
QUIET = ("--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic")
LEAN = ("--disable-smooth-scrolling", "--disable-gpu-rasterization", "--force-color-profile=srgb")
FEATURES = (
    "RenderDocument:level/crashed-frame",  # A window keeps its frame from page to page: a quarter less work.
    *("CDPScreenshotNewSurface", "SkipListAccountsWithoutGaiaCookies"),  # Playwright's, which ours replace.
)
WEB_MCP = "--enable-blink-features=WebMCP"
OF_THE_SCREEN = ("DISPLAY", "XAUTHORITY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR")
REMEDY = (
    "Install Chromium (`apt install chromium-headless-shell` or `playwright install chromium`), "
    f"or set {SETTING}."
)


def installed_browsers(playwright: Playwright) -> list[str]:
    """In the order in which they are tried."""
    if chosen := os.environ.get(SETTING):
        if found := shutil.which(chosen):
            return [found]
        raise BrowserError(f"{SETTING} names the browser {chosen}, which is not a program. {REMEDY}")
    candidates = (*NAMES_ON_PATH, playwright.chromium.executable_path, MAC_CHROME)
    folders = os.get_exec_path()
    paths = (shutil.which(each, path=folder) for each in candidates for folder in folders or [""])
    if installed := list(dict.fromkeys(filter(None, paths))):
        return installed
    raise BrowserError(f"No browser was found on PATH or among Playwright's downloads. {REMEDY}")


async def launch(playwright: Playwright, arguments: Sequence[str] = (), is_visible: bool = False) -> Browser:
    """The first that starts. Ubuntu's `chromium-browser` may be a stub that only says to install the snap."""
    flags = [*QUIET, *LEAN, f"--enable-features={','.join(FEATURES)}", WEB_MCP, *arguments]
    failures, paths, screen = [], installed_browsers(playwright), {}
    if is_visible:
        screen = {name: os.environ[name] for name in OF_THE_SCREEN if name in os.environ}
        if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & screen.keys():
            raise BrowserError("There is no screen to show a browser on: DISPLAY is not set.")
        if not (paths := [path for path in paths if "headless" not in Path(path).name]):
            raise BrowserError(f"Only a headless browser is installed. Install Chromium, or set {SETTING}.")
    for path in paths:
        try:
            return await playwright.chromium.launch(
                executable_path=Path(path),
                args=flags,
                env={**without_keys(), **screen},
                headless=not is_visible,
                handle_sigint=not is_visible,
            )
        except Error as error:
            failures.append(f"The browser {path} did not start: {one_line(error.message)}")
    raise BrowserError(" ".join([*failures, REMEDY]))


async def _try_launching() -> None:
    async with async_playwright() as playwright:
        await (await launch(playwright)).close()


if __name__ == "__main__":
    asyncio.run(_try_launching())
