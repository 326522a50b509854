import pytest

from qaloop.core.conditions import DESKTOP
from qaloop.core.steps import Goto
from qaloop.drivers.protocol import DriverSettings
from qaloop.drivers.web.driver import WebDriver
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
