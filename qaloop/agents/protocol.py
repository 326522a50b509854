"""What a round asks of a back end, and what it gets back."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal, Protocol

from qaloop.core.config import ModelConfig
from qaloop.core.events import Emit
from qaloop.core.plugins import load_plugin
from qaloop.core.tools import Tool


@dataclass(frozen=True)
class Brief:
    system: str
    prompt: str
    tools: Sequence[Tool]
    deadline: datetime
    """No call or wait may run past it."""
    budget_usd: float
    """What is left of the night's budget."""
    folder: Path
    """Where a back end's own process may run: the work tree for a fix, an empty folder otherwise."""


@dataclass(frozen=True)
class Ending:
    reason: Literal["finished", "gave-up", "out-of-time", "out-of-budget"]
    """`finished` means that a tool's answer ended the round."""
    detail: str = ""


class Backend(Protocol):
    def __init__(self, config: ModelConfig) -> None:
        """Raises `UsageError` where the config or the environment lacks something, such as a key."""

    async def work(self, brief: Brief, emit: Emit) -> Ending:
        """Emits `ModelReplied` and `ToolCalled`. Raises `ModelError` where another try would not help."""
        ...


def load_backend(config: ModelConfig) -> Backend:
    backend: Backend = load_plugin("backend", config.backend)(config)
    return backend
