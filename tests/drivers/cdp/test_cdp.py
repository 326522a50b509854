import pytest

from qaloop.core import steps
from qaloop.core.flow import Flow
from qaloop.core.targets import Target
from qaloop.drivers.capabilities import OF_A_BROWSER
from qaloop.drivers.cdp.addresses import as_told, in_full
from tests.drivers.conformance import Conformance, subject_on
from tests.support.driving import button, click
from tests.support.electron import app_window
from tests.support.projects import make_project
from tests.support.staging import begin, staged

PAGE = """<!doctype html><title>Till</title><meta name="color-scheme" content="light dark">
<input aria-label="Amount"><button onclick="out.textContent = 'Added'">Add</button><p id="out"></p>
<button onclick="location = 'other.html'">Other</button><script>missing()</script>"""
pytestmark = pytest.mark.xdist_group("cdp")


@pytest.fixture(scope="module")
async def stage(tmp_path_factory):
    files = {"index.html": PAGE, "other.html": "<h1>Other</h1>"}
    config = f"[app]\ndriver = 'cdp'\nstart = '{app_window('file://$PWD/index.html')}'"
    async with staged(make_project(tmp_path_factory.mktemp("electron"), files, config)) as stage:
        yield stage


class TestCdp(Conformance):
    @pytest.fixture
    async def subject(self, stage):
        targets = button("Add"), Target(text="Added"), Target(role="textbox"), Target(role="button")
        return await subject_on(stage, " ".join([*OF_A_BROWSER, "process"]), *targets)


async def test_an_error_from_before_it_attached_is_seen_and_addresses_name_no_sandbox(stage):
    verdict = await stage.replay(Flow(steps=(stage.home, steps.ExpectWalker(walker="script-error"))))
    assert verdict.result == "failed" and "missing is not defined" in verdict.observed
    await click(driver := await begin(stage), "Other")
    assert await driver.location() == "/other.html"


@pytest.mark.parametrize("first", ["file:///tmp/a/dist/index.html", "http://127.0.0.1:5173/app.html"])
@pytest.mark.parametrize("address", ["/", "/#/settings", "/about.html?tab=2"])
def test_an_address_means_the_same_in_every_sandbox(first, address):
    assert as_told(in_full(address, first), first) == address
