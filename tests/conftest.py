import os
import shutil
import sys
from pathlib import Path

import pytest
from playwright.async_api import async_playwright, expect

from qaloop.core.conditions import DESKTOP
from qaloop.core.garbage import collect_seldom
from qaloop.core.project import find_project
from qaloop.core.steps import Goto
from qaloop.drivers import protocol
from qaloop.drivers.protocol import DriverSettings
from qaloop.drivers.web.browser import launch
from qaloop.drivers.web.driver import WebDriver
from qaloop.engine.stage import open_stage
from qaloop.sandbox.workspace import open_workspace
from tests.support.installs import CHECKOUT, install_by_the_readme
from tests.support.site import HEAD, Site

pytest_plugins = ["tests.support.tiers"]


@pytest.fixture(scope="session")
def shared_site():
    with Site() as site:
        yield site


@pytest.fixture
def site(shared_site):
    shared_site.pages.clear()
    shared_site.requests.clear()
    return shared_site


@pytest.fixture(scope="session")
async def shared_driver(shared_site):
    driver = WebDriver(DriverSettings(url=shared_site.url))
    yield driver
    await driver.close()


@pytest.fixture
def show(site, shared_driver):
    """`driver = await show(page)` opens a piece of HTML, or a file, in a fresh window."""

    async def show(page, condition=DESKTOP):
        site.pages["/"] = HEAD + page if isinstance(page, str) else page
        shared_driver.writes_allowed = True
        await shared_driver.open(condition)
        await shared_driver.perform(Goto(url="/"))
        return shared_driver

    return show


@pytest.fixture
def impatient(monkeypatch):
    """For a test in which a wait can only run out."""
    monkeypatch.setattr(protocol, "PATIENCE_SECONDS", 0.1)


@pytest.fixture(scope="session")
async def attached_stage(shared_site, tmp_path_factory):
    """One stage, attached to the shared site."""
    project = find_project(tmp_path_factory.mktemp("attached"), shared_site.url, allow_writes=True)
    with open_workspace(project) as workspace:
        async with open_stage(workspace, lambda event: None) as stage:
            yield stage


@pytest.fixture(scope="session")
async def shared_browser():
    async with async_playwright() as playwright:
        browser = await launch(playwright)
        expect.set_options(timeout=30_000)  # The machine may be starved.
        yield browser
        await browser.close()


@pytest.fixture
async def page(shared_browser):
    """Bare Playwright, for qaloop's own pages. An error in their scripts fails the test."""
    errors = []
    page = await shared_browser.new_page(viewport={"width": 1280, "height": 800})
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    await page.context.close()
    assert errors == []


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """The program, built from the sdist and installed as the README says."""
    return install_by_the_readme(tmp_path_factory.mktemp("user"))


def pytest_configure():
    collect_seldom()
    # Playwright's Node starts in little more than half the time.
    os.environ["NODE_COMPILE_CACHE"] = str(CHECKOUT / ".node_cache")
    # A version manager's shim takes longer than the Python behind it, and every test app starts with one.
    if Path(shutil.which("python3")).parent.name == "shims":
        os.environ["PATH"] = f"{Path(sys.executable).resolve().parent}{os.pathsep}{os.environ['PATH']}"
