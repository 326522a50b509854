import pytest

from qaloop.core.conditions import DESKTOP
from qaloop.core.steps import Goto
from qaloop.drivers.protocol import DriverSettings
from qaloop.drivers.web.driver import WebDriver
from qaloop.walkers.protocol import Screen
from tests.support.site import HEAD, Site


@pytest.fixture(scope="module")
async def window(shared_site):
    driver = WebDriver(DriverSettings(url=shared_site.url))
    await driver.open(DESKTOP)
    yield driver
    await driver.close()


@pytest.fixture(scope="session")
def elsewhere():
    with Site() as other:
        yield other.url


@pytest.fixture
def visit(site, window, elsewhere):
    """`screen = await visit(html)`. It keeps the window, which takes longer to open than a page to walk.

    `{elsewhere}` in the page stands for an origin that it may not load.
    """

    async def visit(html, condition=DESKTOP):
        site.pages["/"] = HEAD + html.replace("{elsewhere}", elsewhere)
        if window.condition != condition:
            await window.set_condition(condition)
        window.signals.clear()
        await window.perform(Goto(url="/"))
        return Screen(window)

    return visit
