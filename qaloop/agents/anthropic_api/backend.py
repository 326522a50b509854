"""Checks the key, and runs the agent loop with the configured model, prices and deadline."""

import os

from qaloop.agents.prices import HIGHEST_PRICES, list_prices
from qaloop.agents.protocol import Brief, Ending, by_deadline
from qaloop.core.config import ModelConfig
from qaloop.core.errors import UsageError
from qaloop.core.events import Emit, Notice

DEFAULT_MODEL = "claude-sonnet-5-6"


class AnthropicBackend:
    def __init__(self, config: ModelConfig) -> None:
        self._config = config
        self._name = config.name or DEFAULT_MODEL
        self._key = os.environ.get("ANTHROPIC_API_KEY", "").strip()
        if not self._key:
            raise UsageError(
                'The "anthropic" back end needs a key, and ANTHROPIC_API_KEY is not set. '
                'Set it, or put backend = "none" under [model] in qaloop.toml.'
            )
        # The HTTP library would refuse such a header, and quote the key in its error.
        if not (self._key.isascii() and self._key.isprintable()):
            raise UsageError("ANTHROPIC_API_KEY holds a character that no key has. Copy the key again.")

    async def work(self, brief: Brief, emit: Emit) -> Ending:
        # The SDK takes seconds to import, and the supervisor only asks whether there is a key.
        from qaloop.agents.anthropic_api.client import Budget, ModelClient, open_client
        from qaloop.agents.anthropic_api.loop import AgentLoop

        prices = self._config.prices or list_prices(self._name)
        if prices is None:
            prices = HIGHEST_PRICES
            warning = (
                f"The price of {self._name} is unknown, so it is counted at ${prices.input:g} in and "
                f"${prices.output:g} out for a million tokens. Set [model.prices] in qaloop.toml."
            )
            emit(Notice(text=warning))
        budget = Budget(brief.budget_usd, prices)
        async with open_client(self._config, self._key) as client:
            loop = AgentLoop(brief, ModelClient(client, self._name, budget, emit), budget, emit)
            return await by_deadline(brief.deadline, loop.run())
