from pathlib import Path

import pytest

from qaloop.core import steps
from qaloop.core.flow import Flow
from qaloop.drivers.capabilities import OF_A_BROWSER
from qaloop.drivers.cdp.driver import full_url, short_address
from qaloop.engine.run import run_flow
from tests.drivers.conformance import Conformance, subject_on
from tests.support.driving import click
from tests.support.electron import app_window
from tests.support.projects import make_project
from tests.support.staging import staged

PAD = Path(__file__).parent.with_name("pad.html")
MORE = """<button onclick="location = 'other.html'">Other</button><script>missing()</script>"""
pytestmark = pytest.mark.xdist_group("cdp")


@pytest.fixture(scope="module")
async def stage(tmp_path_factory):
    files = {"index.html": PAD.read_text() + MORE, "other.html": "<h1>Other</h1>"}
    config = f"[app]\ndriver = 'cdp'\nstart = '{app_window('file://$PWD/index.html')}'"
    async with staged(make_project(tmp_path_factory.mktemp("electron"), files, config)) as stage:
        yield stage


class TestCdp(Conformance):
    @pytest.fixture(scope="class")
    @classmethod
    async def subject(cls, stage):
        return await subject_on(stage, " ".join([*OF_A_BROWSER, "process"]))


async def test_an_error_from_before_it_attached_is_seen_and_addresses_name_no_sandbox(stage):
    verdict = (
        await run_flow(stage, Flow(steps=(stage.home, steps.ExpectWalker(walker="script-error"))))
    ).verdict
    assert verdict.result == "failed" and "missing is not defined" in verdict.observed
    await click(stage.driver, "Other")
    assert await stage.driver.location() == "/other.html"


@pytest.mark.parametrize("first", ["file:///tmp/a/dist/index.html", "http://127.0.0.1:5173/app.html"])
@pytest.mark.parametrize("address", ["/", "/#/settings", "/about.html?tab=2"])
def test_an_address_means_the_same_in_every_sandbox(first, address):
    assert short_address(full_url(address, first), first) == address
