import os
import subprocess
import sys

import pytest
from pydantic import ValidationError

from qaloop.agents.anthropic_api import AnthropicBackend
from qaloop.agents.anthropic_api.client import open_client
from qaloop.core.config import ModelConfig
from qaloop.core.errors import ModelError, UsageError
from qaloop.core.events import ModelReplied
from tests.support.messages_api import MessagesApi, call, fail, think

FINISH = call("finish")


def test_without_a_key_no_other_credential_is_used():
    del os.environ["ANTHROPIC_API_KEY"]
    os.environ["ANTHROPIC_AUTH_TOKEN"] = "made-up"

    with pytest.raises(UsageError, match="ANTHROPIC_API_KEY is not set"):
        AnthropicBackend(ModelConfig())


@pytest.mark.parametrize("key", ["made-up\nsecret", "“made-up-secret”"])
def test_a_garbled_key_is_refused_without_being_shown(key):
    os.environ["ANTHROPIC_API_KEY"] = key

    with pytest.raises(UsageError) as refusal:
        AnthropicBackend(ModelConfig())
    assert "secret" not in str(refusal.value)


def test_the_environment_does_not_choose_the_server():
    os.environ["ANTHROPIC_BASE_URL"] = "http://127.0.0.1:1"

    assert open_client(ModelConfig(), "made-up").base_url.host == "api.anthropic.com"


async def test_the_environment_adds_no_credentials_or_headers(work):
    os.environ["ANTHROPIC_AUTH_TOKEN"] = "another"
    os.environ["ANTHROPIC_CUSTOM_HEADERS"] = "Authorization: Bearer another\nX-Gateway: another"

    worked = await work([FINISH])

    assert "another" not in str(worked.requests[0].headers)
    assert "ANTHROPIC_CUSTOM_HEADERS" in os.environ


async def test_the_key_goes_through_no_proxy_in_plain_http(work):
    with MessagesApi([]) as proxy:
        os.environ["HTTP_PROXY"] = proxy.url
        await work([FINISH])

    assert proxy.requests == proxy.rejections == []


async def test_a_redirect_is_not_followed(work):
    with MessagesApi([]) as elsewhere, pytest.raises(ModelError, match="redirect"):
        await work([fail(307, headers={"location": f"{elsewhere.url}/v1/messages"})])

    assert elsewhere.requests == elsewhere.rejections == []


def test_the_sdk_is_not_loaded_until_its_back_end_is():
    check = "import sys, qaloop.agents.protocol; assert 'anthropic' not in sys.modules"

    subprocess.run([sys.executable, "-c", check], check=True)


@pytest.mark.parametrize(
    "wrong",
    [
        {"base_url": "localhost:8080"},
        {"base_url": ""},
        {"base_url": "http://localhost:port"},
        {"budget_usd": float("inf")},
        {"prices": {"input": 1}},
        {"prices": {"input": -1, "output": 1}},
    ],
)
def test_a_wrong_model_section_is_refused(wrong):
    with pytest.raises(ValidationError):
        ModelConfig(**wrong)


async def test_what_a_model_says_in_thinking_blocks_is_asked_for_and_kept(work):
    worked = await work([think("Next, the basket.") + FINISH], name="claude-opus-5-5")

    assert worked.requests[0].body["thinking"]["display"] == "summarized"
    assert [each.text for each in worked.events if isinstance(each, ModelReplied)] == ["Next, the basket."]
