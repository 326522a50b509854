import os

import psutil
from playwright.async_api import async_playwright

from qaloop.drivers.web.browser import NAMES_ON_PATH, SETTING, installed_browsers, launch

FLAG = "--enable-features="


async def test_a_stub_that_only_says_to_install_the_snap_is_passed_over(tmp_path, monkeypatch):
    async with async_playwright() as playwright:
        (tmp_path / NAMES_ON_PATH[-1]).symlink_to(installed_browsers(playwright)[0])
        stub = tmp_path / NAMES_ON_PATH[0]
        stub.write_text("#!/bin/sh\necho 'Please install it with: snap install chromium' >&2\nexit 1\n")
        stub.chmod(0o755)
        monkeypatch.delenv(SETTING, raising=False)
        monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

        browser = await launch(playwright)

        assert browser.is_connected()
        await browser.close()


async def test_the_features_that_playwright_turns_on_stay_on(shared_browser):
    """Chromium heeds only the last of these flags, and a new Playwright may ask for more."""
    session = await shared_browser.new_browser_cdp_session()
    processes = (await session.send("SystemInfo.getProcessInfo"))["processInfo"]
    [pid] = [each["id"] for each in processes if each["type"] == "browser"]
    words = " ".join(psutil.Process(pid).cmdline()).split()
    playwrights, ours = (set(word.removeprefix(FLAG).split(",")) for word in words if word.startswith(FLAG))
    assert playwrights < ours
