from pathlib import Path

import pytest

from qaloop.core import steps
from qaloop.core.conditions import DESKTOP
from qaloop.core.errors import AppError, WriteBlocked
from qaloop.core.targets import Target
from qaloop.demo.project import make_demo
from qaloop.drivers.page_object import surface
from qaloop.drivers.page_object.driver import PageObjectDriver
from qaloop.drivers.protocol import DriverSettings
from tests.drivers.conformance import Conformance, subject_on
from tests.support.driving import button, click
from tests.support.projects import commit
from tests.support.site import HEAD
from tests.support.staging import staged

CAPABILITIES = "bounds screenshots sizes themes addresses keys pointer errors requests"
TARGETS = button("Settings"), Target(role="checkbox"), Target(role="textbox"), button("Delete")
pytestmark = pytest.mark.xdist_group("page-object")


@pytest.fixture(scope="module", params=["call", "methods"])
async def stage(request, tmp_path_factory):
    make_demo(root := tmp_path_factory.mktemp("canvas"), canvas=True)
    if request.param == "methods":
        commit(root, {"driver.js": Path(__file__).with_name("methods.js").read_text()}, "Offer methods")
    async with staged(root) as stage:
        yield stage


class TestPageObject(Conformance):
    @pytest.fixture
    async def subject(self, stage):
        return await subject_on(stage, CAPABILITIES, *TARGETS)


@pytest.fixture(scope="module")
async def shared(shared_site):
    driver = PageObjectDriver(DriverSettings(shared_site.url))
    yield driver
    await driver.close()


@pytest.fixture
def scripted(site, shared):
    async def scripted(script, url="/"):
        site.pages["/"] = f"{HEAD}<script>{script}</script>"
        await shared.open(DESKTOP)
        await shared.perform(steps.Goto(url=url))
        return shared

    return scripted


async def test_the_flag_is_added_to_the_address_and_left_out_of_the_location(scripted):
    script = """setTimeout(() => window.app = { call: () => `- text "${location.search}" [ref=e1]` }, 900)"""
    driver = await scripted(script, "/?file=a")
    assert await driver.find(Target(text="?file=a&driver"))
    assert await driver.location() == "/?file=a"
    assert "bounds" not in driver.capabilities


async def test_the_pages_errors_and_writes_are_seen_as_on_the_web(scripted):
    driver = await scripted("""window.app = {
        snapshot: () => '- button "Save"',
        click: () => setTimeout(() => { fetch("/", { method: "POST" }); throw Error("No disk") }),
    }""")
    driver.writes_allowed = False
    try:
        with pytest.raises(WriteBlocked, match="POST /"):
            await click(driver, "Save")
    finally:
        driver.writes_allowed = True
    assert "Error: No disk" in [each.text for each in driver.signals]


async def test_a_page_without_the_object_says_what_is_missing(scripted, monkeypatch):
    monkeypatch.setattr(surface, "LOAD_SECONDS", 0.2)
    with pytest.raises(AppError, match=r"the page has no .* that offers call\(\) or snapshot\(\)"):
        await scripted("")
