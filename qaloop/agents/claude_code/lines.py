"""The lines that the CLI prints, as far as qaloop reads them."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, TypeAdapter, ValidationError


class _Server(BaseModel):
    name: str
    status: str


class Began(BaseModel):
    type: Literal["system"]
    subtype: Literal["init"]
    tools: list[str]
    mcp_servers: list[_Server]
    key_source: str = Field(default="none", alias="apiKeySource")


class Retrying(BaseModel):
    type: Literal["system"]
    subtype: Literal["api_retry"]
    retry_delay_ms: float
    error_status: int | None = None


class Denied(BaseModel):
    type: Literal["system"]
    subtype: Literal["permission_denied"]
    tool_name: str


class _Window(BaseModel):
    utilization: float | None = None
    resets: datetime | None = Field(default=None, alias="resetsAt")


class Limits(BaseModel):
    status: str
    resets: datetime | None = Field(default=None, alias="resetsAt")
    kind: str | None = Field(default=None, alias="rateLimitType")
    utilization: float | None = None
    is_using_overage: bool = Field(default=False, alias="isUsingOverage")
    overage_status: str | None = Field(default=None, alias="overageStatus")
    windows: dict[str, _Window] = Field(default={}, alias="unifiedWindows")

    def window(self, kind: Literal["five_hour", "seven_day"]) -> _Window:
        named = _Window(utilization=self.utilization, resetsAt=self.resets)
        return self.windows.get(kind, named if kind == self.kind else _Window())


class LimitsTold(BaseModel):
    type: Literal["rate_limit_event"]
    rate_limit_info: Limits


class Streamed(BaseModel):
    type: Literal["stream_event"]
    event: dict[str, Any]
    """One event of the Messages API's stream."""


class Result(BaseModel):
    """The end of a turn. Its `subtype` says "success" even when the API failed."""

    type: Literal["result"]
    is_error: bool
    result: str = ""
    errors: list[str] = []
    api_error_status: int | None = None
    api_error: str | None = None
    permission_denials: list[dict[str, Any]] = []


Line = Began | Retrying | Denied | LimitsTold | Streamed | Result
_LINES: TypeAdapter[Line] = TypeAdapter(Annotated[Line, Field(union_mode="left_to_right")])


def parse_line(line: bytes) -> Line | None:
    """None for the many kinds that do not matter here."""
    try:
        return _LINES.validate_json(line)
    except ValidationError:
        return None
