"""No name, flag, key or argument of a release has gone."""

import pytest
from mcp import Client, StdioServerParameters

from tests.released import surface
from tests.released.project import Shop
from tests.support.command_line import PROGRAM, environment, qaloop


@pytest.mark.parametrize("part", ["python_names", "plugins", "commands", "config_keys"])
def test_the_program_has_all_that_was_released(part, still_has):
    still_has(part, getattr(surface, part)())


def test_a_flow_may_hold_all_that_it_could(tmp_path, still_has):
    still_has("flow_keys", surface.schema_lines("flow", qaloop(tmp_path, "replay", "--schema").json))


@pytest.mark.parametrize(("name", "flags"), [("mcp_tools", []), ("mcp_round_tools", ["--rounds"])])
async def test_the_mcp_server_has_its_tools_and_their_arguments(name, flags, tmp_path, still_has):
    folder = Shop(tmp_path).folder
    server = StdioServerParameters(command=str(PROGRAM), args=["mcp", *flags], cwd=folder, env=environment())
    async with Client(server) as client:
        tools = (await client.list_tools()).tools
    still_has(name, surface.tool_lines({tool.name: tool.input_schema for tool in tools}))
