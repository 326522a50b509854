import json
import os
import subprocess

import pytest

from qaloop.agents.prices import LIST_PRICES, Tokens
from qaloop.core.errors import UsageError
from qaloop.core.events import ModelReplied, Notice
from tests.support.claude_code import CLI, qa, subscription
from tests.support.messages_api import MessagesApi, say

OTHER_KEY = "sk-ant-made-up-and-must-not-be-billed"


async def test_an_inherited_key_or_one_in_settings_is_never_sent(claude, tmp_path):
    os.environ |= {"ANTHROPIC_API_KEY": OTHER_KEY, "ANTHROPIC_AUTH_TOKEN": OTHER_KEY}
    (tmp_path / ".claude").mkdir()  # This folder is both HOME and the round's.
    (tmp_path / ".claude" / "settings.json").write_text(json.dumps({"env": {"ANTHROPIC_API_KEY": OTHER_KEY}}))

    [request] = (await claude([qa("finish")])).requests

    assert request.headers["authorization"] == f"Bearer {MessagesApi.key}"
    assert OTHER_KEY not in json.dumps(request.headers)


async def test_without_a_login_a_key_is_not_fallen_back_on(claude):
    os.environ["ANTHROPIC_API_KEY"] = os.environ.pop("CLAUDE_CODE_OAUTH_TOKEN")

    with pytest.raises(
        UsageError, match=r"not logged in.*ANTHROPIC_API_KEY is not used unless allow_api_key"
    ):
        await claude([])


async def test_a_login_that_is_itself_a_key_is_refused_before_any_call(claude, tmp_path):
    del os.environ["CLAUDE_CODE_OAUTH_TOKEN"]
    (tmp_path / ".claude.json").write_text(json.dumps({"primaryApiKey": OTHER_KEY}))

    with pytest.raises(UsageError, match="would bill an API key"):
        await claude([])


async def test_a_key_that_is_allowed_is_announced_and_held_to_the_budget(claude):
    os.environ["ANTHROPIC_API_KEY"] = os.environ.pop("CLAUDE_CODE_OAUTH_TOKEN")
    dear = qa("look").using(input_tokens=100_000, output_tokens=10_000)

    worked = await claude(lambda request: dear, allow_api_key=True, budget=0.5)

    assert "bills an API key (ANTHROPIC_API_KEY)" in worked.of(Notice)[0].text
    assert worked.ending.reason == "out-of-budget"
    assert [reply.cost_usd for reply in worked.of(ModelReplied)][:2] == pytest.approx([0.3, 0.3])
    assert len(worked.requests) <= 3


@pytest.mark.parametrize(
    ("model", "new_tokens"), [*((model, 60_000) for model in LIST_PRICES), ("claude-haiku-5-5", 10_000)]
)
def test_a_built_in_price_is_the_one_that_claude_code_counts_with(model, new_tokens, tmp_path):
    tokens = {
        "input_tokens": new_tokens,
        "output_tokens": 7_000,
        "cache_read_input_tokens": 50_000,
        "cache_creation_input_tokens": 40_000,
        "cache_creation": {"ephemeral_5m_input_tokens": 10_000, "ephemeral_1h_input_tokens": 30_000},
    }
    with MessagesApi([say("Hello.").using(**tokens)], models=[model]) as api:
        command = [CLI, "-p", "Hello.", "--model", model, "--tools", "", "--output-format", "json"]
        environment = {"HOME": str(tmp_path), **subscription(api)}
        ran = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, input=b"")

    [counted] = json.loads(ran.stdout)["modelUsage"].values()
    assert counted["costBasis"] == "list"
    assert counted["costUSD"] == pytest.approx(Tokens(**tokens).cost(LIST_PRICES[model]))
