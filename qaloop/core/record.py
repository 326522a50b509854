"""The base of every value that crosses a layer or is stored."""

from datetime import UTC, datetime

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    # Most processes use few of the records, so each one's validator is built on first use.
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


def now() -> datetime:
    return datetime.now(UTC)
