"""`[model]`: which back end, if any."""

from pydantic import Field

from qaloop.core.record import Record


class ModelConfig(Record):
    backend: str = "none"
    name: str | None = None
    base_url: str | None = None
    budget_usd: float = Field(5.0, gt=0)
