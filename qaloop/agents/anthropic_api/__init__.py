"""The `anthropic` back end: qaloop's own loop on the Messages API."""

from qaloop.agents.anthropic_api.backend import AnthropicBackend

__all__ = ["AnthropicBackend"]
