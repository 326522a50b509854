"""List prices as of December 2026. Where a model has several rates, the highest."""

import re

from qaloop.core.config.model import Prices

_LIST = {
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

DEAREST = max(_LIST.values(), key=lambda prices: prices.output)
"""For a model of unknown price: a budget that ends early is better than one that never does."""


def list_prices(model: str) -> Prices | None:
    return _LIST.get(re.sub(r"-\d{8}$", "", model))
