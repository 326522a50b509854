import os

import pytest
from playwright.async_api import async_playwright, expect

from qaloop.core.conditions import DESKTOP
from qaloop.core.project import find_project
from qaloop.core.steps import Goto
from qaloop.drivers import protocol
from qaloop.drivers.protocol import DriverSettings
from qaloop.drivers.web.browser import launch
from qaloop.drivers.web.driver import WebDriver
from qaloop.sandbox.workspace import open_workspace
from qaloop.stage.stage import open_stage
from tests.support.site import HEAD, Site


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


def pytest_xdist_auto_num_workers():
    """Many tests wait for a deadline or a process, so one more keeps the cores busy."""
    return os.cpu_count() + 1
