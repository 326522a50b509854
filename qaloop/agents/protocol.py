"""What a round asks of a back end, and what it gets back."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, Protocol

from qaloop.core.config import ModelConfig
from qaloop.core.events import AllowanceRead, Emit
from qaloop.core.plugins import load_plugin
from qaloop.core.record import now
from qaloop.core.tools import Answer, Tool

Call = Callable[[Tool, dict[str, Any]], Awaitable[Answer]]
Serve = Callable[[Sequence[Tool], Call], AbstractAsyncContextManager[str]]


@dataclass(frozen=True)
class Brief:
    system: str
    prompt: str
    nudge: str
    """What to tell a model whose reply called no tool."""
    tools: Sequence[Tool]
    serve: Serve
    """Offers tools over MCP and gives their address, for an agent in another process."""
    deadline: datetime
    """No call or wait may run past it."""
    budget_usd: float
    """What is left of the night's budget."""
    folder: Path
    """Where a back end's own process may run: the work tree for a fix, an empty folder otherwise."""
    state_folder: Path
    """The project's `.qaloop`."""
    allowance: Sequence[AllowanceRead] = ()
    """What the night has heard so far of a subscription's use, oldest first."""


@dataclass(frozen=True)
class Ending:
    reason: Literal["finished", "gave-up", "out-of-time", "out-of-budget", "paused"]
    """`finished` means that a tool's answer ended the round, unless `is_unprompted`."""
    detail: str = ""
    resumes: datetime | None = None
    """When a pause is over."""
    is_unprompted: bool = False
    """The agent left in good order, but without calling a tool that ends the round."""


OUT_OF_TIME = Ending("out-of-time", "The round's time ran out.")


class Backend(Protocol):
    def __init__(self, config: ModelConfig) -> None:
        """Raises `UsageError` where the config or the environment lacks something, such as a key."""

    async def work(self, brief: Brief, emit: Emit) -> Ending:
        """Emits `ModelReplied` and `ToolCalled`. Raises `ModelError` where another try would not help."""
        ...


def load_backend(config: ModelConfig) -> Backend:
    backend: Backend = load_plugin("backend", config.backend)(config)
    return backend


async def by_deadline(deadline: datetime, work: Awaitable[Ending]) -> Ending:
    try:
        async with asyncio.timeout((deadline - now()).total_seconds()) as timer:
            return await work
    except TimeoutError:
        if not timer.expired():
            raise
        return OUT_OF_TIME
