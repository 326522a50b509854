"""`/qa-loop` as `init` installs it, in the real CLI. Only the model is scripted."""

import json
import subprocess

from qaloop.agents.interactive.install import install
from qaloop.core.flow import Flow
from tests.support.basket import RULE, TITLE, bug, click, make_basket
from tests.support.claude_code import CLI, subscription
from tests.support.command_line import PROGRAM, environment
from tests.support.messages_api import MessagesApi, call, say
from tests.support.projects import only_walkers
from tests.support.tickets import file_ticket, tracker_in


def desk(tool, /, **arguments):
    return call(f"mcp__qaloop__{tool}", **arguments)


def lent(tool, **arguments):
    return desk("round_call", tool=tool, arguments=arguments)


def delegate(request):
    assert "A round is ready" in request.last_answer
    task = {"description": "Round", "prompt": "Take the round.", "run_in_background": False}
    return call("Agent", subagent_type="qaloop-round", **task)


def test_an_agent_takes_rounds_in_fresh_contexts_and_may_not_go_quiet_until_the_night_is_over(
    tmp_path, monkeypatch
):
    folder, home = make_basket(tmp_path / "app", only_walkers("unnamed-control")), tmp_path / "home"
    home.mkdir()
    monkeypatch.setenv("PATH", str(PROGRAM.parent), prepend=":")
    install(folder)
    flow = Flow.model_validate({"steps": [{"do": "goto", "url": "/"}, click("Add"), bug()["expectation"]]})
    file_ticket(tracker := tracker_in(folder), TITLE, walker=None, flow=flow)
    script = [
        *(desk("night_start", duration="20m"), say("I will leave it running.")),
        *(desk("round_wait"), delegate, desk("round_take")),
        *(lent("verdict", verdict="bug", quote=RULE, reason="It counts double."), say("Done.")),
        *(desk("round_wait"), delegate, desk("round_take"), lent("ui_batch", steps=[click("Add")])),
        *(lent("finish", summary="Tried it."), say("Done.")),
        *(desk("night_stop"), say("The night was stopped.")),
    ]
    with MessagesApi(script) as api:
        # Print mode waits only for a server that the command line names.
        command = [CLI, "-p", "/qa-loop 20m", "--permission-mode", "dontAsk", "--mcp-config", ".mcp.json"]
        settings = subscription(api) | {"HOME": str(home), "MCP_TIMEOUT": "120000"}
        ran = subprocess.run(
            command, cwd=folder, env=environment(**settings), input="", capture_output=True, text=True
        )

    assert not api.rejections, api.rejections[0]
    assert ran.stdout.strip() == "The night was stopped.", ran.stderr
    heard = api.requests
    assert "for this long: 20m" in json.dumps(heard[0].messages)
    assert "night is still running" in json.dumps(heard[2].messages[-2:])
    assert heard[4].turn == 0 and {"Bash", "Read", "Write"}.isdisjoint(heard[4].tool_names)
    assert TITLE in heard[5].last_answer and "The round is over" in heard[6].last_answer
    assert heard[9].turn == 0 and "# Your charter" in heard[10].last_answer
    assert "2 items" in heard[11].last_answer
    assert "The night is over (stopped)" in heard[-1].last_answer
    assert tracker.tickets.get(1).may_be_fixed_unasked
