"""An outside agent explores the demo through `qaloop mcp`, and the benchmark judges its tickets."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from tests.support.command_line import PROGRAM, environment

BENCHMARK = Path(__file__).parents[2] / "benchmarks/explorer.py"


def benchmark(*arguments):
    return subprocess.check_output([sys.executable, BENCHMARK, *arguments], env=environment(), text=True)


@pytest.mark.long
async def test_a_ticket_is_true_only_if_a_mend_makes_its_flow_pass(tmp_path):
    benchmark("make", demo := tmp_path / "demo")
    with (demo / "qaloop.toml").open("a") as config:
        config.write('\n[tickets]\nshrink = "1s"\n')  # The score asks for neither fewer steps nor widths.
    server = StdioServerParameters(command=str(PROGRAM), args=["mcp"], cwd=demo, env=environment())
    async with Client(server) as client:

        async def call(tool, **arguments):
            return (await client.call_tool(tool, arguments)).content[0].text

        async def report(title, expectation):
            told = {"expected": "", "actual": "", "severity": "major", "same_as": "new"}
            return await call("ticket_file", title=title, expectation=expectation, **told)

        brief = await call("explore_begin", persona="keyboard")
        assert "You use only a keyboard" in brief and "# Your charter" in brief
        assert "cannot use ui_click" in await call("ui_click", ref="e1")
        await call("ui_goto", url="/?q=lemon")
        assert "stored" in await report("Case", {"expect": "visible", "target": {"text": "Lemon pasta"}})
        assert "stored" in await report("Wish", {"expect": "visible", "target": {"text": "Export as PDF"}})
        assert "Filed as ticket 2" in await call("finish", summary="Searched.")

    score = json.loads(benchmark("score", demo, "--json"))

    assert score["proved"] == ["07-case-sensitive-search"]
    assert (score["tickets"], score["false"], score["false_and_fixable"]) == (2, 1, 0)
