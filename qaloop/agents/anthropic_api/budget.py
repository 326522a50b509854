"""What a round has left to spend, and how long a reply that buys."""

from qaloop.agents.prices import Tokens
from qaloop.core.config.model import Prices

LONGEST_REPLY = 16_000
"""Tokens: room to think and then write a whole file."""
SHORTEST_REPLY = 1_000
"""With less room, a reply is likely to be cut before its tool call."""


class Budget:
    def __init__(self, usd: float, prices: Prices) -> None:
        self.left_usd = usd
        self._prices = prices

    def longest_reply(self, input_tokens: int) -> int | None:
        """The `max_tokens` that can be paid for even if the cache has expired; None if too few to use."""
        left = self.left_usd - max(
            Tokens(input_tokens=input_tokens).cost(self._prices),
            Tokens(cache_creation_input_tokens=input_tokens).cost(self._prices),
        )
        each = Tokens(output_tokens=1).cost(self._prices)
        if left < SHORTEST_REPLY * each:
            return None
        return min(LONGEST_REPLY, int(left / each)) if each else LONGEST_REPLY

    def charge(self, tokens: Tokens) -> float:
        cost = tokens.cost(self._prices)
        self.left_usd -= cost
        return cost
