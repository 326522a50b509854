import re
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from qaloop.core import steps
from qaloop.core.flow import Flow
from qaloop.core.targets import Target
from qaloop.drivers.capabilities import Unable
from qaloop.engine.run import run_flow
from tests.drivers.conformance import Conformance, subject_on
from tests.support.command_line import PROGRAM, environment, qaloop
from tests.support.projects import go_deep_for, make_project
from tests.support.staging import begin, staged

FIELD = Target(role="textbox")
pytestmark = pytest.mark.xdist_group("mcp")


def project(folder, offer):
    app = {"app.py": Path(__file__).with_name("app.py").read_text()}
    return make_project(folder, app, f'[app]\ndriver = "mcp"\nstart = "python3 -S app.py {offer}"')


@pytest.fixture(scope="module")
async def stage(tmp_path_factory):
    async with staged(project(tmp_path_factory.mktemp("native"), "few")) as stage:
        yield stage


class TestMcp(Conformance):
    @pytest.fixture(scope="class", params=["plain", "points", "refs"])
    @classmethod
    async def subject(cls, request, tmp_path_factory):
        more = "screenshots" if request.param == "plain" else "bounds pointer"
        async with staged(project(tmp_path_factory.mktemp("native"), request.param)) as stage:
            yield await subject_on(stage, f"keys process {more}")


async def test_with_four_tools_it_does_what_they_allow_and_refuses_the_rest(stage):
    driver = await begin(stage)
    assert driver.capabilities == {"process"}
    for text in ("Milk", "Milk and eggs"):
        await driver.perform(steps.Type(target=FIELD, text=text))
    assert (await driver.find(FIELD))[0].value == "Milk and eggs"
    with pytest.raises(Unable, match="lists no ui_press"):
        await driver.perform(steps.Type(target=FIELD, text="Tea"))


@pytest.mark.parametrize(("walker", "lack"), [("overlap", "the bounds of elements"), ("contrast", "a DOM")])
async def test_a_walker_that_needs_more_is_not_applicable_and_never_passes(stage, walker, lack):
    verdict = (await run_flow(stage, Flow(steps=(steps.ExpectWalker(walker=walker),)))).verdict
    assert verdict.result == "could-not-run"
    assert verdict.observed == f"The {walker} walker is not applicable to this app: it needs {lack}."


def test_a_night_files_the_crash_with_its_output_and_says_what_it_could_not_check(tmp_path):
    root = project(tmp_path, "few")
    go_deep_for(root, "2s")
    night = qaloop(root, "run", "10m", "--only", "survey")
    tickets = {each["walker"]: each for each in qaloop(root, "tickets", "--json").json}
    assert sorted(tickets) == ["crash", "unnamed-control"], night.out
    assert "panicked: index out of bounds" in tickets["crash"]["actual"]
    assert "cut-off, overlap, unreachable (for want of the bounds of elements)" in night.out


async def test_an_explorer_proves_a_bug_at_the_only_size_that_the_app_has(tmp_path):
    server = StdioServerParameters(
        command=str(PROGRAM), args=["mcp"], cwd=project(tmp_path, "few"), env=environment()
    )
    async with Client(server) as client:

        async def call(tool, **arguments):
            return (await client.call_tool(tool, arguments)).content[0].text

        brief = await call("explore_begin", persona="phone")
        assert "1280×800" in brief
        await call("ui_click", ref=re.search(r'"Add" \[ref=(\w+)', brief)[1])
        told = {"title": "An empty note is added", "expected": "", "actual": "", "severity": "minor"}
        gone = {"expect": "hidden", "target": {"text": "Added"}}
        await call("ticket_file", expectation=gone, same_as="new", **told)
        assert "Filed as ticket 1" in await call("finish", summary="Added one.")
