"""The `claude-code` back end: the user's own CLI, headless, with qaloop's tools and none of its own."""

from qaloop.agents.claude_code.backend import ClaudeCodeBackend

__all__ = ["ClaudeCodeBackend"]
