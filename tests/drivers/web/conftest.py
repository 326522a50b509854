import pytest

from qaloop.drivers.protocol import DriverSettings
from qaloop.drivers.web.driver import WebDriver
from tests.support.site import Site


@pytest.fixture(scope="session")
def partner(shared_site):
    """The same server under another site's name, which the config allows. Chromium gives it a process."""
    return shared_site.url.replace("127.0.0.1", "localhost")


@pytest.fixture(scope="session")
async def shared_driver(shared_site, partner):
    driver = WebDriver(DriverSettings(url=shared_site.url, origins=(partner,)))
    yield driver
    await driver.close()


@pytest.fixture
def stranger():
    """A server that the config does not allow."""
    with Site() as other:
        yield other
