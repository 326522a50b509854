"""`[model]`: which back end, if any."""

from datetime import time, timedelta
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import Field, field_serializer, field_validator

from qaloop.core.durations import Duration, parse_clock
from qaloop.core.record import Record

Price = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Share = Annotated[float, Field(gt=0, le=1)]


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
    command: tuple[str, ...] = ()
    """The agent to run. For `claude-code`, the program if it is not `claude` on the PATH."""
    allow_api_key: bool = False
    """Whether Claude Code may bill a key or a cloud account, and not only a subscription."""
    weekly_share: Share = 0.15
    """How much of a subscription's weekly limit one night may use: about a seventh."""
    weekly_ceiling: Share = 0.7
    """No night takes the week's use, the user's own included, past this."""
    ready_by: time | None = None

    @field_validator("ready_by", mode="before")
    @classmethod
    def _is_a_time_of_day(cls, given: object) -> time | None:
        return given if given is None or isinstance(given, time) else parse_clock(str(given))

    @field_serializer("ready_by", when_used="json-unless-none")
    def _as_typed(self, clock: time) -> str:
        return f"{clock:%H:%M}"

    @field_validator("base_url")
    @classmethod
    def _is_a_server_address(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError(f'"{url}" is not a server\'s address. Write it like http://127.0.0.1:8080.')
        return url
