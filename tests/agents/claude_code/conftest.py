import os
from functools import partial

import pytest

from tests.support.claude_code import CLI
from tests.support.messages_api import MessagesApi


@pytest.fixture
def claude(work, empty_environment):
    """`work`, on the real CLI with a made-up subscription. Its only server is the stand-in."""
    del os.environ["ANTHROPIC_API_KEY"]
    os.environ["CLAUDE_CODE_OAUTH_TOKEN"] = MessagesApi.key
    os.environ["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
    return partial(work, backend="claude-code", command=[str(CLI)])
