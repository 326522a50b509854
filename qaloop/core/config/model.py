"""`[model]`: which back end, if any."""

from datetime import timedelta
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from qaloop.core.durations import Duration
from qaloop.core.record import Record

Price = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Prices(Record):
    """US dollars for a million tokens."""

    input: Price
    output: Price
    cache_read: Price | None = None
    """A tenth of `input` unless given."""
    cache_write: Price | None = None
    """A quarter more than `input` unless given."""


class ModelConfig(Record):
    backend: str = "none"
    name: str | None = Field(default=None, min_length=1)
    base_url: str | None = None
    budget_usd: float = Field(default=5.0, gt=0, allow_inf_nan=False)
    prices: Prices | None = None
    silence: Duration = timedelta(minutes=3)
    """After this long without a byte, a call is made again. A local model can take two minutes to begin."""

    @field_validator("base_url")
    @classmethod
    def _is_a_server_address(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError(f'"{url}" is not a server\'s address. Write it like http://127.0.0.1:8080.')
        return url
