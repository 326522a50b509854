import json
import os
import sys
from functools import partial

import psutil
import pytest

from qaloop.core.errors import UsageError
from qaloop.core.events import ModelReplied, ToolCalled
from tests.support.claude_code import CLI, subscription
from tests.support.messages_api import MessagesApi, call, say


@pytest.fixture
def run(work):
    return partial(work, [], backend="command")


def python(code, *arguments):
    return [sys.executable, "-c", code, *arguments]


async def test_a_real_agent_reads_the_prompt_and_reaches_the_tools_by_the_mcp_config(run):
    script = [call("mcp__qaloop__look", at="the page"), call("mcp__qaloop__finish"), say("Goodbye.")]
    command = [str(CLI), "-p", "--tools", "", "--allowedTools", "mcp__qaloop", "--mcp-config", "{mcp_config}"]
    with MessagesApi(script) as api:
        os.environ |= subscription(api) | {"MCP_TIMEOUT": "120000"}
        worked = await run(command=command)

    assert "Test it.\n\nGo." in api.requests[0].first_prompt
    assert "You see the page." in api.requests[1].last_answer
    assert (worked.ending.reason, worked.ending.is_unprompted) == ("finished", False)
    assert [event.tool for event in worked.of(ToolCalled)] == ["look", "finish"]


async def test_an_agent_that_leaves_in_good_order_has_run_in_the_rounds_folder(run, tmp_path):
    code = "import json, os, sys; print(json.dumps([os.getcwd(), sys.argv[1]]))"

    worked = await run(command=python(code, "--url={mcp_url}"), prompt="long " * 100_000)

    folder, flag = json.loads(worked.of(ModelReplied)[0].text)
    assert folder == str(tmp_path) and flag.startswith("--url=http://127.0.0.1:")
    assert (worked.ending.reason, worked.ending.is_unprompted) == ("finished", True)


@pytest.mark.parametrize(
    ("output", "quoted"),
    [
        ("No key is set.\n\nTry again.", "No key is set. Try again."),
        ("ERROR: Retrying.\nERROR: No credit.\ntokens used\n6", "ERROR: No credit. tokens used 6"),
        ("An old error.\nOne.\nTwo.\nNo credit.", "One. Two. No credit."),
        ("x" * 900 + "\nNo credit.", "x" * 224 + "… No credit."),
        ("Working.\nError: No credit.", "Error: No credit."),
    ],
)
async def test_an_agent_that_fails_is_quoted_from_its_closing_error(run, output, quoted):
    worked = await run(command=python(f"raise SystemExit({output!r})"))

    assert (worked.ending.reason, worked.ending.detail) == ("gave-up", f"The agent exited with 1. {quoted}")


async def test_an_agent_that_hangs_is_ended_at_the_deadline_with_its_children(run):
    before = set(psutil.Process().children(recursive=True))

    worked = await run(command=["/bin/sh", "-c", "/bin/sleep 600 & echo $!; /bin/sleep 600"], seconds=2)

    assert worked.ending.reason == "out-of-time"
    assert set(psutil.Process().children(recursive=True)) <= before
    for pid in map(int, worked.of(ModelReplied)[0].text.split()):
        assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


@pytest.mark.parametrize(("command", "said"), [([], "needs a command"), (["no-such-agent"], "was not found")])
async def test_a_missing_command_is_a_mistake_in_the_config(run, command, said):
    with pytest.raises(UsageError, match=said):
        await run(command=command)
