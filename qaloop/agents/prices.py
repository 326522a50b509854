"""List prices as of December 2026."""

import re

from pydantic import AliasPath, BaseModel, Field

from qaloop.core.config.model import Prices


class TieredPrices(Prices):
    """A call whose prompt is longer than `long_above` tokens costs `long` for all its tokens."""

    long_above: int
    long: Prices


LIST_PRICES = {
    "claude-fable-5-2": Prices(input=8, output=40, cache_read=0.2),
    "claude-fable-5-1": Prices(input=10, output=50, cache_read=0.25),
    "claude-opus-5-6": Prices(input=4, output=20, cache_read=0.2),
    "claude-opus-5-5": Prices(input=4, output=20, cache_read=0.2),
    "claude-opus-5": Prices(input=5, output=25),
    "claude-opus-4-8": Prices(input=5, output=25),
    "claude-opus-4-7": Prices(input=5, output=25),
    "claude-opus-4-6": Prices(input=5, output=25),
    "claude-opus-4-5": Prices(input=5, output=25),
    "claude-sonnet-5-6": Prices(input=2, output=10, cache_read=0.1),
    "claude-sonnet-5-5": Prices(input=2, output=10, cache_read=0.1),
    "claude-sonnet-5": Prices(input=2, output=10),
    "claude-sonnet-4-6": Prices(input=3, output=15),
    "claude-haiku-5-5": TieredPrices(
        input=0.1, output=0.5, long_above=100_000, long=Prices(input=0.5, output=2.5)
    ),
    "claude-haiku-4-5": Prices(input=1, output=5),
}

HIGHEST_PRICES = Prices(input=10, output=50)
"""For a model of unknown price: a budget that ends early is better than one that never does."""


def list_prices(model: str) -> Prices | None:
    return LIST_PRICES.get(re.sub(r"-\d{8}$", "", model))


def prices_at(prices: Prices, prompt_tokens: int) -> Prices:
    return prices.long if isinstance(prices, TieredPrices) and prompt_tokens > prices.long_above else prices


class Tokens(BaseModel):
    """What one call used, by the API's own names."""

    input_tokens: int = 0
    cache_read_input_tokens: int = 0
    cache_creation_input_tokens: int = 0
    output_tokens: int = 0
    cached_for_an_hour: int = Field(
        default=0, validation_alias=AliasPath("cache_creation", "ephemeral_1h_input_tokens")
    )
    """Those of the cache's new tokens that cost twice the input price. Claude Code asks for them."""

    @property
    def read(self) -> int:
        return self.input_tokens + self.cache_read_input_tokens + self.cache_creation_input_tokens

    def cost(self, prices: Prices) -> float:
        prices = prices_at(prices, self.read)
        cache_read = prices.input * 0.1 if prices.cache_read is None else prices.cache_read
        cache_write = prices.input * 1.25 if prices.cache_write is None else prices.cache_write
        return (
            self.input_tokens * prices.input
            + self.cache_read_input_tokens * cache_read
            + (self.cache_creation_input_tokens - self.cached_for_an_hour) * cache_write
            + self.cached_for_an_hour * max(cache_write, prices.input * 2)
            + self.output_tokens * prices.output
        ) / 1_000_000
