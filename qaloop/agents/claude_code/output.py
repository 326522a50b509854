"""Parsing the JSON lines that the CLI prints, and counting the tokens in them."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from qaloop.agents.prices import HIGHEST_PRICES, Tokens, list_prices
from qaloop.core.config.model import Prices
from qaloop.core.events import Emit, ModelReplied
from qaloop.core.text import printable


class _Server(BaseModel):
    name: str
    status: str


class Init(BaseModel):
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


class RateLimit(BaseModel):
    type: Literal["rate_limit_event"]
    rate_limit_info: Limits


class StreamEvent(BaseModel):
    type: Literal["stream_event"]
    event: dict[str, Any]
    """One event of the Messages API's stream."""


class TurnResult(BaseModel):
    """The end of a turn. Its `subtype` says "success" even when the API failed."""

    type: Literal["result"]
    is_error: bool
    result: str = ""
    errors: list[str] = []
    api_error_status: int | None = None
    api_error: str | None = None
    permission_denials: list[dict[str, Any]] = []


OutputLine = Init | Retrying | Denied | RateLimit | StreamEvent | TurnResult
_LINES: TypeAdapter[OutputLine] = TypeAdapter(Annotated[OutputLine, Field(union_mode="left_to_right")])


def parse_line(line: bytes) -> OutputLine | None:
    """None for the many kinds that do not matter here."""
    try:
        return _LINES.validate_json(line)
    except ValidationError:
        return None


class TokenMeter:
    """Counts each reply's tokens as it streams, since the CLI is ended before it prints its totals."""

    def __init__(self, prices: Prices | None, is_billed: bool, emit: Emit) -> None:
        self._prices, self._is_billed, self._emit = prices, is_billed, emit
        self._model = ""
        self._usage: dict[str, Any] | None = None
        self._text = ""
        self.billed_usd = 0.0

    @property
    def is_mid_reply(self) -> bool:
        return self._usage is not None

    def read(self, event: dict[str, Any]) -> None:
        match event:
            case {"type": "message_start", "message": {"model": model, "usage": usage}}:
                self.close()
                self._model, self._usage = model, usage
            case {"type": "content_block_delta", "delta": {"text": text} | {"thinking": text}}:
                self._text += text
            case {"type": "content_block_start"} if self._text:
                self._text = self._text.removesuffix("\n") + "\n"
            case {"type": "message_delta", "usage": usage} if self._usage is not None:
                self._usage |= {name: count for name, count in usage.items() if count}
            case {"type": "message_stop"}:
                self.close()

    def close(self) -> None:
        """Reports the reply in progress, whole or not."""
        if self._usage is None:
            return
        tokens = Tokens.model_validate({name: count for name, count in self._usage.items() if count})
        cost = tokens.cost(self._prices or list_prices(self._model) or HIGHEST_PRICES)
        replied = ModelReplied(
            text=printable(self._text.removesuffix("\n")),
            input_tokens=tokens.read,
            output_tokens=tokens.output_tokens,
            cost_usd=cost if self._is_billed else 0,
            covered_usd=0 if self._is_billed else cost,
        )
        self.billed_usd += replied.cost_usd
        self._usage, self._text = None, ""
        self._emit(replied)
