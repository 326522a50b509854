from pathlib import Path

import pytest

from qaloop.core import steps
from qaloop.core.conditions import DESKTOP
from qaloop.core.errors import AppError, WriteBlocked
from qaloop.core.targets import Target
from qaloop.drivers.page_object.driver import PageObjectDriver
from qaloop.drivers.protocol import DriverSettings
from qaloop.walkers.protocol import Screen
from qaloop.walkers.registry import walker_named
from tests.drivers.conformance import Conformance, Subject
from tests.support.driving import click
from tests.support.site import HEAD

CAPABILITIES = "bounds screenshots sizes themes addresses keys pointer errors requests"
PAD = Path(__file__).with_name("pad.html")
pytestmark = pytest.mark.xdist_group("page-object")


class TestPageObject(Conformance):
    @pytest.fixture(scope="class", params=["/call", "/methods"])
    @classmethod
    async def subject(cls, request, shared_site):
        driver = PageObjectDriver(DriverSettings(shared_site.url))

        async def restart():
            shared_site.pages[request.param] = PAD
            await driver.open(DESKTOP)
            await driver.perform(steps.Goto(url=request.param))

        await restart()
        yield Subject(driver, set(CAPABILITIES.split()), restart)
        await driver.close()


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


async def test_an_app_that_gives_no_bounds_has_no_pointer(site):
    site.pages["/"] = f"{HEAD}<script>window.app = {{ call: () => '- text \"Hi\" [ref=e1]' }}</script>"
    driver = PageObjectDriver(DriverSettings(site.url))
    try:
        await driver.open(DESKTOP)
        await driver.perform(steps.Goto(url="/"))
        assert await driver.find(Target(text="Hi"))
        assert not {"bounds", "pointer"} & driver.capabilities
    finally:
        await driver.close()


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


@pytest.mark.parametrize(("overflow", "faults"), [("visible", 0), ("hidden", 1)])
async def test_what_the_page_scrolls_to_is_not_out_of_reach(scripted, overflow, faults):
    driver = await scripted(f"""
        document.write('<body style="overflow: {overflow}"><canvas width="900" height="1000"></canvas>');
        window.app = {{ snapshot: () => '- button "Send" [box=10,900,80,30]' }}""")
    walk = await walker_named("unreachable").fitted_to(driver).walk(Screen(driver))
    assert (walk.examined, len(walk.faults)) == (1, faults)


async def test_a_page_without_the_object_says_what_is_missing(scripted, monkeypatch):
    monkeypatch.setattr("qaloop.drivers.page_object.driver.LOAD_SECONDS", 0.2)
    with pytest.raises(AppError, match=r"the page has no .* that offers call\(\) or snapshot\(\)"):
        await scripted("")
