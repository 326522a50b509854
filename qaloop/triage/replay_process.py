"""Replaying a ticket for the page, in a process of its own and one at a time."""

import asyncio
import json
import signal
from contextlib import suppress
from datetime import datetime
from hashlib import sha256
from tempfile import TemporaryFile
from typing import Literal

from qaloop.core.errors import CannotRun, UsageError
from qaloop.core.project import Project
from qaloop.core.record import Record
from qaloop.core.text import printable
from qaloop.core.tickets import Ticket
from qaloop.process.programs import PipedProcess, python_module, start_piped
from qaloop.sandbox.revisions import working_tree_stamp
from qaloop.sandbox.source import find_source

CLEAN_UP_SECONDS = 10


class ReplayAsked(Record):
    on: Literal["base", "fix", "working-tree"] = "base"


class ReplayAnswer(Record):
    exit_code: int
    output: str
    result: str = "could-not-run"
    """As in `qaloop replay --json`. The exit code alone does not tell a pass from a skip."""
    reason: str | None = None
    ran: str = ""
    """On what and when, in a sentence."""
    stamp: str = ""
    """The verdict is out of date once `Replayer.stamp` gives another."""


class Replayer:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._lock = asyncio.Lock()
        self._process: PipedProcess | None = None

    def stamp(self, ticket: Ticket, asked: ReplayAsked) -> str:
        """Stands for the flow and the code that a replay would run now."""
        code = None
        if source := find_source(self._project):
            if asked.on == "working-tree":
                code = working_tree_stamp(source)
            else:
                code = source.tip(ticket.fix_branch or "") if asked.on == "fix" else source.base_commit
        return sha256(repr((code, ticket.finding.flow.to_json())).encode()).hexdigest()

    async def replay(self, ticket: Ticket, asked: ReplayAsked) -> ReplayAnswer:
        if asked.on == "fix" and not ticket.fix_branch:
            raise UsageError(f"Ticket {ticket.id} has no fix on a branch.")
        flags = {"fix": [f"--at={ticket.fix_branch}"], "working-tree": ["--uncommitted"]}.get(asked.on, [])
        if self._lock.locked():
            raise CannotRun("Another replay is still running. Try again when it has ended.")
        async with self._lock:
            stamp = await asyncio.to_thread(self.stamp, ticket, asked)
            with TemporaryFile() as errors:
                self._process = process = await start_piped(
                    python_module("qaloop", "replay", str(ticket.id), "--json", *flags),
                    folder=self._project.root,
                    errors=errors,
                    is_detached=True,  # Or Ctrl-C would reach it twice, and cut its clean-up short.
                )
                process.stdin.close()
                results, exit_code = json.loads(await process.stdout.read() or "[]"), await process.wait()
                errors.seek(0)
                notices = printable(errors.read().decode(errors="replace"))
        if not results:
            return ReplayAnswer(exit_code=exit_code, output=notices, stamp=stamp)
        [told] = results
        where = f"step {told['step']}. " if told["step"] else ""
        lines = [
            f"{told['result']}: {told['name']}",
            told["observed"] and f"  {where}{told['observed']}",
            notices,
        ]
        output = "\n".join(filter(None, lines))
        ended = datetime.fromisoformat(told["ended"]).astimezone()
        ran = f"It ran on {told['ran']}, on {ended:%a %d %b at %H:%M}." if told["ran"] else ""
        verdict = {"result": told["result"], "reason": told["reason"]}
        return ReplayAnswer(exit_code=exit_code, output=output, ran=ran, stamp=stamp, **verdict)

    async def close(self) -> None:
        if process := self._process:
            process.send(signal.SIGINT)
            with suppress(TimeoutError):
                await asyncio.wait_for(process.wait(), CLEAN_UP_SECONDS)
            await process.close()
