import asyncio

from qaloop.agents.interactive.round_client import RoundClient
from qaloop.core.project import find_project
from qaloop.core.tools import Answer
from qaloop.scheduler import qa_loop_tools


async def test_a_slow_call_answers_within_two_minutes_and_runs_once(tmp_path, monkeypatch):
    assert qa_loop_tools.LONGEST_WAIT_SECONDS < 120
    calls, gate = [], asyncio.Event()

    async def call(_, tool, arguments):
        calls.append(tool)
        await gate.wait()
        return Answer("Committed.")

    monkeypatch.setattr(RoundClient, "call", call)
    monkeypatch.setattr(qa_loop_tools, "LONGEST_WAIT_SECONDS", 0.05)
    tools = qa_loop_tools.QaLoopTools(find_project(tmp_path, "http://localhost/")).tools()
    [round_call] = [tool for tool in tools if tool.name == "round_call"]

    assert "still running" in (await round_call.call({"tool": "submit"})).text
    assert (await round_call.call({"tool": "edit"})).is_error
    gate.set()
    assert (await round_call.call({"tool": "submit"})).text == "Committed."
    assert calls == ["submit"]
