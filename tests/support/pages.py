"""qaloop's own pages in a real browser, and under its own walkers."""

from contextlib import asynccontextmanager

from qaloop.core.conditions import DESKTOP
from qaloop.core.steps import Goto
from qaloop.drivers.protocol import DriverSettings
from qaloop.drivers.web.driver import WebDriver
from qaloop.engine.sweep import sweep
from qaloop.walkers.protocol import Screen
from qaloop.walkers.registry import all_walkers


@asynccontextmanager
async def driver_at(url):
    driver = WebDriver(DriverSettings(url=url))
    try:
        await driver.open(DESKTOP)
        await driver.perform(Goto(url=url))
        yield driver
    finally:
        await driver.close()


async def faults_on(driver):
    """At every width, in both themes."""
    swept = await sweep(Screen(driver), all_walkers())
    assert swept.examined["overlap"] and swept.examined["contrast"]
    assert {condition.theme for condition in swept.conditions} == {"light", "dark"}
    return [(each.title, each.actual, each.widths) for each in swept.findings]
