"""List prices as of December 2026. Where a model has several rates, the highest."""

import re

from pydantic import BaseModel

from qaloop.core.config.model import Prices

LIST_PRICES = {
    "claude-fable-5-2": Prices(input=8, output=40),
    "claude-fable-5-1": Prices(input=10, output=50),
    "claude-opus-5-6": Prices(input=4, output=20),
    "claude-opus-5-5": Prices(input=4, output=20),
    "claude-opus-5": Prices(input=5, output=25),
    "claude-sonnet-5-6": Prices(input=2, output=10),
    "claude-sonnet-5-5": Prices(input=2, output=10),
    "claude-sonnet-5": Prices(input=2, output=10),
    "claude-haiku-5-5": Prices(input=0.5, output=2.5),
    "claude-haiku-4-5": Prices(input=1, output=5),
}

DEAREST = max(LIST_PRICES.values(), key=lambda prices: prices.output)
"""For a model of unknown price: a budget that ends early is better than one that never does."""


def list_prices(model: str) -> Prices | None:
    return LIST_PRICES.get(re.sub(r"-\d{8}$", "", model))


class Tokens(BaseModel):
    """What one call used, by the API's own names."""

    input_tokens: int = 0
    cache_read_input_tokens: int = 0
    cache_creation_input_tokens: int = 0
    output_tokens: int = 0

    @property
    def read(self) -> int:
        return self.input_tokens + self.cache_read_input_tokens + self.cache_creation_input_tokens

    def cost(self, prices: Prices) -> float:
        cache_read = prices.input * 0.1 if prices.cache_read is None else prices.cache_read
        cache_write = prices.input * 1.25 if prices.cache_write is None else prices.cache_write
        return (
            self.input_tokens * prices.input
            + self.cache_read_input_tokens * cache_read
            + self.cache_creation_input_tokens * cache_write
            + self.output_tokens * prices.output
        ) / 1_000_000
