"""A page's tools and forms hold the limits that they state."""

from qaloop.core.errors import ActionError, WriteBlocked
from qaloop.drivers.protocol import Driver
from qaloop.screens.places import place_of
from qaloop.walkers.contracts.case_runner import CaseResult, CaseRunner, faults_among
from qaloop.walkers.contracts.cases import cases_for
from qaloop.walkers.contracts.input_schema import InputSchema
from qaloop.walkers.contracts.tools import PageTool, declared_tools, form_tools, may_declare_tools, tools_of
from qaloop.walkers.protocol import Screen, Walk, Walker

NAME = "contract"


async def has_contracts(driver: Driver) -> bool:
    """Whether the page has tools or forms, or may declare some later. It does not wait."""
    return bool(await form_tools(driver) or (await declared_tools(driver))[0]) or await may_declare_tools(
        driver
    )


def may_call(driver: Driver, tool: PageTool) -> bool:
    return driver.writes_allowed or not (tool.writes or tool.is_unsafe)


def why_left_out(tool: PageTool, error: object) -> str:
    return f"Not tested in full: {tool}, because {str(error).rstrip('.')}."


async def walk(screen: Screen) -> Walk:
    tried: list[CaseResult] = []
    left_out: list[str] = []
    driver, runner = screen.driver, CaseRunner(screen, tried.append, is_guarded=not screen.can_undo)
    url = await driver.location()
    for tool in await tools_of(driver, is_patient=False):
        place = place_of(url) if tool.form and tool.writes else ""
        if not screen.is_first_time(NAME, tool.name, place, *map(str, _limits_of(tool))):
            continue
        # Unasked, nothing is destroyed that a reset would not bring back.
        if not (may_call(driver, tool) and (screen.can_undo or not (tool.is_unsafe or tool.takes_a_secret))):
            left_out.append("Tools and forms that write are not tested, since qaloop does not own the data.")
            continue
        try:
            await runner.run(tool, cases_for(InputSchema(tool.schema, bool(tool.form)), bool(tool.form)))
        except (ActionError, WriteBlocked) as error:
            left_out.append(why_left_out(tool, error))
    return Walk(len(tried), tuple(faults_among(tried, url)), left_out=tuple(dict.fromkeys(left_out)))


def _limits_of(tool: PageTool) -> list[object]:
    return [each.name for each in tool.form.fields] if tool.form else [tool.schema]


walker = Walker(NAME, walk, varies_with_size=False, acts=True)
