"""Counts each reply's tokens as it streams, since the CLI is ended before it prints its own totals."""

from typing import Any

from qaloop.agents.prices import DEAREST, Tokens, list_prices
from qaloop.core.config.model import Prices
from qaloop.core.events import Emit, ModelReplied
from qaloop.core.text import printable


class Meter:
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
            case {"type": "content_block_delta", "delta": {"text": text}}:
                self._text += text
            case {"type": "message_delta", "usage": usage} if self._usage is not None:
                self._usage |= {name: count for name, count in usage.items() if count}
            case {"type": "message_stop"}:
                self.close()

    def close(self) -> None:
        """Reports the reply in progress, whole or not."""
        if self._usage is None:
            return
        tokens = Tokens.model_validate({name: count for name, count in self._usage.items() if count})
        cost = tokens.cost(self._prices or list_prices(self._model) or DEAREST)
        replied = ModelReplied(
            text=printable(self._text),
            input_tokens=tokens.read,
            output_tokens=tokens.output_tokens,
            cost_usd=cost if self._is_billed else 0,
            covered_usd=0 if self._is_billed else cost,
        )
        self.billed_usd += replied.cost_usd
        self._usage, self._text = None, ""
        self._emit(replied)
