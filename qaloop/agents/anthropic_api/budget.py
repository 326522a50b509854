"""What a round has left to spend, and how long a reply that buys."""

from anthropic.types import Usage

from qaloop.core.config.model import Prices

LONGEST_REPLY = 16_000
"""Tokens: room to think and then write a whole file."""
SHORTEST_REPLY = 1_000
"""With less room, a reply is likely to be cut before its tool call."""

_MILLION = 1_000_000


class Budget:
    def __init__(self, usd: float, prices: Prices) -> None:
        self.left_usd = usd
        self._input = prices.input
        self._output = prices.output
        self._cache_read = prices.input * 0.1 if prices.cache_read is None else prices.cache_read
        self._cache_write = prices.input * 1.25 if prices.cache_write is None else prices.cache_write

    def longest_reply(self, input_tokens: int) -> int | None:
        """The `max_tokens` that can be paid for even if the cache has expired; None if too few to use."""
        left = self.left_usd * _MILLION - input_tokens * max(self._input, self._cache_write)
        if left < SHORTEST_REPLY * self._output:
            return None
        return min(LONGEST_REPLY, int(left / self._output)) if self._output else LONGEST_REPLY

    def charge(self, usage: Usage) -> float:
        cost = (
            usage.input_tokens * self._input
            + (usage.cache_read_input_tokens or 0) * self._cache_read
            + (usage.cache_creation_input_tokens or 0) * self._cache_write
            + usage.output_tokens * self._output
        ) / _MILLION
        self.left_usd -= cost
        return cost
