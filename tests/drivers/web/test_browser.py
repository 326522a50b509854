import os

from playwright.async_api import async_playwright

from qaloop.drivers.web.browser import NAMES_ON_PATH, SETTING, installed_browsers, launch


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
