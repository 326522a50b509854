"""A page's tools and forms hold the limits that they state."""

from contextlib import suppress

from qaloop.core.errors import ActionError, WriteBlocked
from qaloop.drivers.protocol import Driver
from qaloop.screens.places import place_of
from qaloop.walkers.contracts.cases import cases_for
from qaloop.walkers.contracts.tools import PageTool, declared_tools, form_tools, may_declare_tools, tools_of
from qaloop.walkers.contracts.trial import Trial, Tried, faults_among
from qaloop.walkers.contracts.validity import Validity
from qaloop.walkers.protocol import Screen, Walk, Walker

NAME = "contract"


async def has_contracts(driver: Driver) -> bool:
    """Without waiting."""
    return bool(await form_tools(driver) or (await declared_tools(driver))[0]) or await may_declare_tools(
        driver
    )


def may_call(driver: Driver, tool: PageTool) -> bool:
    return driver.writes_allowed or not (tool.writes or tool.is_unsafe)


async def walk(screen: Screen) -> Walk:
    driver, trial, tried = screen.driver, Trial(screen), list[Tried]()
    url = await driver.location()
    for tool in await tools_of(driver, is_patient=False):
        # Unasked, nothing is destroyed that a reset would not bring back.
        is_wanted = may_call(driver, tool) and (screen.can_undo or not tool.is_unsafe)
        place = place_of(url) if tool.form and tool.writes else ""
        if is_wanted and screen.is_first_time(NAME, tool.name, place, *map(str, _limits_of(tool))):
            with suppress(ActionError, WriteBlocked):
                is_form = bool(tool.form)
                tried += await trial.run(tool, cases_for(Validity(tool.schema, is_form), is_form))
    return Walk(len(tried), tuple(faults_among(tried, url)))


def _limits_of(tool: PageTool) -> list[object]:
    return [each.name for each in tool.form.fields] if tool.form else [tool.schema]


walker = Walker(NAME, walk, varies_with_size=False, acts=True)
