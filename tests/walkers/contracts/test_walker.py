"""Pages whose contracts are broken, and look-alikes that keep theirs."""

from html import escape
from pathlib import Path
from urllib.parse import parse_qsl

import pytest

from qaloop.core.conditions import DESKTOP
from qaloop.core.flow import Flow
from qaloop.core.steps import CallTool, Goto
from qaloop.core.targets import Target
from qaloop.engine.run import run_flow
from qaloop.engine.step_runner import StepRunner
from qaloop.tools.action_tools import ui_tools
from qaloop.tools.session import Session
from qaloop.walkers.contracts import calling, tools
from qaloop.walkers.contracts.walker import walker
from tests.support.site import HEAD
from tests.support.staging import begin

SHOP = Path(__file__).with_name("shop.html")
FORM = """<form method=post aria-label=Booking><input name=name aria-label=Name required maxlength=8>
<input name=seats aria-label=Seats type=number min=1 max=4 value=2><button>Book</button></form>"""


async def faults_on(stage, url="/"):
    await begin(stage)
    await stage.perform(Goto(url=url))
    walk = await walker.walk(stage.screen(Flow(steps=(Goto(url=url),))))
    assert walk.examined
    return walk.faults


async def test_each_broken_tool_is_one_fault_whose_expectation_fails(attached_stage, site, monkeypatch):
    monkeypatch.setattr(calling, "HANG_SECONDS", 1)
    site.pages["/"] = SHOP
    faults = await faults_on(attached_stage)
    assert {each.template: each.kind for each in faults} == {
        "reserve": "accepts-invalid",
        "find": "crashed",
        "rate": "refuses-valid",
        "track": "hung",
    }
    assert len(faults) == 4
    for fault in faults:
        assert (await StepRunner(attached_stage).run([fault.expectation])).result == "failed"


async def test_a_late_tool_is_waited_for_and_a_page_with_none_is_not(attached_stage, site, monkeypatch):
    site.pages |= {"/": SHOP, "/plain": f"{HEAD}<h1>Plain</h1>"}
    driver = await begin(attached_stage)
    await driver.perform(Goto(url="/?late=3500"))
    assert "track" in [each.name for each in await tools.tools_of(driver, is_patient=False)]
    monkeypatch.setattr(tools, "LATE_SECONDS", 1e6)
    await driver.perform(Goto(url="/plain"))
    assert await tools.tools_of(driver, is_patient=False) == []


async def test_a_late_tool_is_not_missed_where_its_timer_falls_due_while_the_page_is_busy(
    attached_stage, site
):
    site.pages["/"] = f"""{HEAD}<script>const declared = [{{ name: "early" }}], busyUntil = Date.now() + 3600
        setTimeout(() => declared.push({{ name: "late" }}), 3500)
        const getTools = () => {{ while (Date.now() < busyUntil); return declared }}
        Object.defineProperty(document, "modelContext", {{ value: {{ getTools }} }})</script>"""
    found = await tools.tools_of(await begin(attached_stage), is_patient=False)
    assert [each.name for each in found] == ["early", "late"]


async def test_a_form_that_nothing_can_send_is_no_tool(attached_stage, site):
    site.pages["/"] = f"""{HEAD}<form><label><input type=radio name=theme value=dark> Dark</label></form>
        <form id=find><input type=checkbox name=all aria-label=All><input name=q aria-label=Words></form>"""
    [tool] = await tools.form_tools(await begin(attached_stage))
    assert tool.name == "find"


async def test_a_polyfill_may_keep_schemas_and_inputs_as_json_text(attached_stage, site):
    site.pages["/"] = f"""{HEAD}<script>Object.defineProperty(document, "modelContext", {{ value: {{
        getTools: () => [{{ name: "echo", inputSchema: '{{"properties": {{"n": {{"type": "integer"}}}}}}' }}],
        executeTool: async (tool, input) => `Got ${{JSON.parse(input).n}}`,
    }} }})</script>"""
    [fault] = await faults_on(attached_stage)
    assert fault.kind == "accepts-invalid"
    assert str(await attached_stage.call(CallTool(tool="echo", input={"n": 4}))) == "accepted: Got 4"


def is_sound(name, seats, most=4):
    return 0 < len(name) <= 8 and seats.isdecimal() and 1 <= int(seats) <= most


def booked(name, seats):
    return 200, f"{HEAD}<p>Booked {seats} for {escape(name)}</p>"


def complaint(words):
    return 200, f"{HEAD}<p class=field-error>{words}</p>{FORM}"


def clamping(name, seats):
    is_there = name and seats.isdecimal()
    return booked(name[:8], min(4, max(1, int(seats)))) if is_there else (422, "No")


SERVERS = {
    "holds them": (lambda *sent: booked(*sent) if is_sound(*sent) else complaint("Ungültig"), []),
    "drops it silently": (lambda *sent: booked(*sent) if is_sound(*sent) else (200, HEAD + FORM), []),
    "corrects it": (clamping, []),
    "is sold out": (lambda *sent: booked(*sent) if is_sound(*sent, 3) else complaint("Only 3 are left"), []),
    "leads to a page with its own error": (
        lambda *sent: (200, f"{HEAD}Saved<script>null.x</script>") if is_sound(*sent) else (422, "No"),
        [],
    ),
    "takes anything": (booked, ["accepts-invalid"]),
    "is stricter": (
        lambda *sent: booked(*sent) if is_sound(*sent, 3) else complaint("It must be at most 3"),
        ["refuses-valid"],
    ),
    "falls over": (lambda *sent: booked(*sent) if is_sound(*sent) else (500, "Oops"), ["crashed"]),
}


@pytest.mark.parametrize("behaviour", SERVERS)
async def test_a_form_is_at_fault_only_where_its_server_does_not_hold_its_limits(
    attached_stage, site, behaviour
):
    server, kinds = SERVERS[behaviour]

    def page(request):
        if request.command == "GET":
            return 200, HEAD + FORM
        sent = dict(parse_qsl(request.rfile.read(int(request.headers["Content-Length"])).decode(), True))
        return server(sent["name"], sent["seats"])

    site.pages["/"] = page
    assert [each.kind for each in await faults_on(attached_stage)] == kinds


async def test_a_model_lists_and_calls_the_pages_tools_and_the_call_is_among_its_steps(attached_stage, site):
    site.pages["/"] = SHOP
    await (session := Session(attached_stage, DESKTOP)).start_over()
    [tool] = [each for each in ui_tools(session) if each.name == "ui_call"]
    assert 'reserve: reserve {"type": "object"' in (await tool.call({})).text
    answer = await tool.call({"tool": "order", "input": {"sku": "ABC-12", "lines": []}})
    assert "tool: order accepted: Ordered" in answer.text and "Ordered ABC-12" in answer.text
    assert (await run_flow(attached_stage, session.flow("Order"))).passed
    assert await attached_stage.driver.find(Target(text="Ordered ABC-12"))
