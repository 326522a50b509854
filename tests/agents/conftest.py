import os
from dataclasses import dataclass
from datetime import timedelta
from unittest import mock

import pytest
from pydantic import BaseModel

from qaloop.agents.anthropic_api import retries
from qaloop.agents.protocol import Brief, Ending, load_backend
from qaloop.core.config import ModelConfig
from qaloop.core.prompts import render_prompt
from qaloop.core.record import now
from qaloop.core.tools import Answer, Tool
from qaloop.tools.mcp_server import served_on_loopback
from tests.support.messages_api import MessagesApi


@pytest.fixture(autouse=True)
def empty_environment(tmp_path):
    with mock.patch.dict(
        os.environ, {"HOME": str(tmp_path), "ANTHROPIC_API_KEY": MessagesApi.key}, clear=True
    ):
        yield


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(retries, "FIRST_WAIT_SECONDS", 0.0001)


class Look(BaseModel):
    at: str = ""


@dataclass
class Worked:
    ending: Ending
    requests: list
    events: list
    looked_at: list

    def of(self, kind):
        return [event for event in self.events if isinstance(event, kind)]


@pytest.fixture
def work(tmp_path):
    """Runs a round with the tools `look` and `finish`, and holds that the API took every request."""

    async def run(
        script,
        *,
        sees=None,
        emit=None,
        seconds=600,
        budget=50,
        system="Test it.",
        prompt="Go.",
        allowance=(),
        serve=served_on_loopback,
        **config,
    ):
        events, looked_at = [], []

        async def look(arguments):
            looked_at.append(arguments.at)
            return await sees() if callable(sees) else sees or Answer(f"You see {arguments.at}.")

        async def finish(arguments):
            return Answer("Done.", ends_round=True)

        tools = [Tool("look", "Look.", Look, look), Tool("finish", "End the round.", Look, finish)]
        with MessagesApi(script) as api:
            backend = load_backend(ModelConfig(**{"backend": "anthropic", "base_url": api.url} | config))
            brief = Brief(
                system=system,
                prompt=prompt,
                nudge=render_prompt("nudge"),
                tools=tools,
                serve=serve,
                deadline=now() + timedelta(seconds=seconds),
                budget_usd=budget,
                folder=tmp_path,
                state_folder=tmp_path,
                allowance=allowance,
            )
            ending = await backend.work(brief, emit or events.append)
        assert api.rejections == []
        return Worked(ending, api.requests, events, looked_at)

    return run
