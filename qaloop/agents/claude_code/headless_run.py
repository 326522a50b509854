"""One headless run of the CLI: sending it the prompt, and ending the round by what it prints."""

import asyncio
import json
import time
from datetime import timedelta

from qaloop.agents.claude_code.allowance import Allowance
from qaloop.agents.claude_code.cli import NOT_THE_SUBSCRIPTION, SERVER
from qaloop.agents.claude_code.output import (
    Denied,
    Init,
    RateLimit,
    Retrying,
    StreamEvent,
    TokenMeter,
    TurnResult,
    parse_line,
)
from qaloop.agents.heartbeat import BEAT_SECONDS
from qaloop.agents.protocol import OUT_OF_TIME, Brief, Ending
from qaloop.agents.tool_calls import ToolCalls
from qaloop.core.config import ModelConfig
from qaloop.core.durations import format_duration
from qaloop.core.errors import ModelError
from qaloop.core.events import Emit, Progress
from qaloop.core.polling import Poll
from qaloop.core.record import now
from qaloop.core.text import one_line, printable
from qaloop.process.programs import PipedProcess

CHECK_SECONDS = 0.25
QUIET_SECONDS = 0.1
CATCHING_UP_SECONDS = 3.0
BUSY_PAUSE = timedelta(minutes=5)
DENIED = "Claude Code denied qaloop's tools. Ask whoever manages its settings to allow mcp__qa."


class HeadlessRun:
    def __init__(
        self,
        config: ModelConfig,
        brief: Brief,
        calls: ToolCalls,
        allowance: Allowance,
        meter: TokenMeter,
        emit: Emit,
    ) -> None:
        self._config, self._brief, self._calls = config, brief, calls
        self._allowance, self._meter, self._emit = allowance, meter, emit
        self._silent_since = self._last_progress = time.monotonic()
        """In the future during a wait that the CLI has announced."""
        self._calls_when_nudged: int | None = None
        self._last_plain_line = ""
        self._last_line = self._silent_since
        self._is_over = False

    async def follow(self, process: PipedProcess) -> Ending:
        self._input = process.stdin
        self._send(self._brief.prompt)
        while True:
            try:
                line = await asyncio.wait_for(process.stdout.readline(), CHECK_SECONDS)
            except TimeoutError:
                if self._calls.ending.done() and not self._meter.is_mid_reply:
                    return self._calls.ending.result()
                ending = self._reason_to_end()
            else:
                if line:
                    ending = self._read(line) or self._reason_to_end()
                else:
                    message = f"Claude Code exited with {await process.wait()}. {self._last_plain_line}"
                    ending = Ending("gave-up", message.strip())
            if ending:
                return await self._finish(ending)

    async def may_answer(self) -> bool:
        """Whether a tool's answer may be given, which sets off the next call to the model.

        A tool starts while the reply still streams, so this first waits for the reply's token count and
        limits.
        """
        poll = Poll(CATCHING_UP_SECONDS, every=QUIET_SECONDS)
        while not self._is_over and await poll.again():
            if not self._meter.is_mid_reply and time.monotonic() > self._last_line + QUIET_SECONDS:
                break
        return not (self._is_over or self._calls.ending.done())

    async def _finish(self, ending: Ending) -> Ending:
        """Waits for a running tool, whose result wins: a fix that is being judged needs no model."""
        self._is_over = True
        await self._calls.idle.wait()
        return self._calls.ending.result() if self._calls.ending.done() else ending

    @property
    def _silence(self) -> float:
        return time.monotonic() - self._silent_since

    def _send(self, text: str) -> None:
        # Unless it is `client_composed`, "@path" in a page's text would send that file to the model.
        message = {"role": "user", "content": printable(text)}
        self._input.write(json.dumps({"type": "user", "client_composed": True, "message": message}).encode())
        self._input.write(b"\n")

    def _reason_to_end(self) -> Ending | None:
        if not self._calls.idle.is_set():
            self._silent_since = time.monotonic()
        elif self._silence > self._config.silence.total_seconds():
            silence = format_duration(self._config.silence)
            return Ending("gave-up", f"Claude Code was silent for {silence} (model.silence).")
        elif (
            self._silent_since > self._last_progress and time.monotonic() > self._last_progress + BEAT_SECONDS
        ):
            self._last_progress = time.monotonic()
            self._emit(Progress(doing="Waiting for Claude Code"))
        if self._meter.billed_usd >= self._brief.budget_usd:
            return Ending("out-of-budget", "The night's budget is spent (model.budget_usd).")
        # Timers stand still while a laptop sleeps, so the clock is read as well.
        return OUT_OF_TIME if now() >= self._brief.deadline else self._allowance.reason_to_stop(now())

    def _read(self, raw: bytes) -> Ending | None:
        self._last_line = time.monotonic()
        self._silent_since = max(self._silent_since, self._last_line)
        match line := parse_line(raw):
            case Init():
                self._check(line)
            case StreamEvent():
                self._meter.read(line.event)
            case Retrying():
                self._silent_since += line.retry_delay_ms / 1000
                self._emit(Progress(doing=f"Claude Code tries again after {line.error_status or 'a break'}"))
            case Denied():
                raise ModelError(DENIED)
            case RateLimit(rate_limit_info=limits):
                self._emit(self._allowance.note(limits))
                return self._allowance.reason_to_pause(limits)
            case TurnResult():
                return self._failure(line) if line.is_error else self._nudge(line)
            case None if not raw.startswith(b"{"):
                self._last_plain_line = one_line(raw.decode(errors="replace")) or self._last_plain_line
        return None

    def _check(self, init: Init) -> None:
        """Raises if the CLI started with the wrong payer or tools. It would carry on, and exit 0."""
        if init.key_source != "none" and not self._config.allow_api_key:
            raise ModelError(NOT_THE_SUBSCRIPTION.format(payer=f"an API key ({init.key_source})"))
        status = next((server.status for server in init.mcp_servers if server.name == SERVER), "left out")
        if status != "connected":
            raise ModelError(
                f"Claude Code did not connect to qaloop's tools (status: {status}). "
                "Its managed settings may bar MCP servers."
            )
        if others := [name for name in init.tools if not name.startswith(f"mcp__{SERVER}__")]:
            raise ModelError(f"Claude Code offers the model tools of its own: {', '.join(others)}.")
        if not init.tools:
            raise ModelError(DENIED)

    def _nudge(self, result: TurnResult) -> Ending | None:
        if result.permission_denials:
            raise ModelError(DENIED)
        if self._calls_when_nudged == self._calls.begun:
            return Ending("gave-up", one_line(f"Two replies in a row ran no tool. {result.result}", 400))
        self._calls_when_nudged = self._calls.begun
        self._send(self._brief.nudge)
        return None

    def _failure(self, result: TurnResult) -> Ending:
        message = one_line(f"Claude Code failed: {result.result or ' '.join(result.errors)}", 400)
        if result.api_error_status in (429, 529):
            return self._allowance.paused(message, now() + BUSY_PAUSE)
        if result.api_error_status in (401, 402, 403, 404) or result.api_error == "no_credential":
            raise ModelError(f"{message} Check `claude auth status`, and name under [model] in qaloop.toml.")
        return Ending("gave-up", message)
