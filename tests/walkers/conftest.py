import pytest

from qaloop.core.conditions import DESKTOP
from qaloop.core.steps import Goto
from qaloop.drivers.protocol import DriverSettings
from qaloop.drivers.web.driver import WebDriver
from qaloop.walkers.protocol import Screen
from tests.support.site import HEAD


@pytest.fixture(scope="module")
async def window(shared_site):
    driver = WebDriver(DriverSettings(url=shared_site.url))
    await driver.open(DESKTOP)
    yield driver
    await driver.close()


@pytest.fixture
def visit(site, window):
    """`screen = await visit(html)`. It keeps the window, which takes longer to open than a page to walk."""

    async def visit(html, condition=DESKTOP):
        site.pages["/"] = HEAD + html
        if window.condition != condition:
            await window.set_condition(condition)
        window.signals.clear()
        await window.perform(Goto(url="/"))
        return Screen(window)

    return visit
