"""The real Claude Code CLI, from the `claude-agent-sdk` wheel, set up to reach the stand-in alone."""

import time
from importlib.metadata import distribution
from pathlib import Path

from tests.support.messages_api import MessagesApi, call

CLI = Path(distribution("claude-agent-sdk").locate_file("claude_agent_sdk/_bundled/claude"))
HOUR = 3600


def subscription(api):
    """The environment of a made-up login."""
    return {
        "CLAUDE_CODE_OAUTH_TOKEN": MessagesApi.key,
        "ANTHROPIC_BASE_URL": api.url,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }


def qa(tool, /, **arguments):
    return call(f"mcp__qa__{tool}", **arguments)


def limits(status="allowed", *, window=0.1, week=0.1, resets_in=2 * HOUR, overage="rejected"):
    """The headers by which the API tells of a subscription's use."""
    resets = int(time.time() + resets_in)
    told = {
        "status": status,
        "reset": resets,
        "representative-claim": "five_hour",
        "5h-utilization": window,
        "5h-reset": resets,
        "7d-utilization": week,
        "7d-reset": resets + 48 * HOUR,
        "overage-status": overage,
    }
    return {f"anthropic-ratelimit-unified-{name}": value for name, value in told.items()}
