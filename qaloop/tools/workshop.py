"""The fixer's tools for working: files, commands, and the requirement that must come before both."""

from datetime import timedelta

from pydantic import Field

from qaloop.core.errors import ActionError
from qaloop.core.events import CommandJudged, Emit
from qaloop.core.record import Record
from qaloop.core.text import printable
from qaloop.core.tools import Answer, Tool
from qaloop.gate.bench import Bench
from qaloop.gate.checks import listed
from qaloop.gate.grounds import Grounds
from qaloop.gate.rules.requirements import Quote, find_quote, requirements
from qaloop.process.command_runner import TAIL_BYTES
from qaloop.sandbox.policy.policy import Policy
from qaloop.sandbox.sandbox import Sandbox
from qaloop.tools.files import FileTools

LONGEST_COMMAND_SECONDS = 1800


class Command(Record):
    command: str = Field(pattern=r"\S")
    seconds: int = Field(120, ge=1, le=LONGEST_COMMAND_SECONDS, description="It is ended after this long.")


class Quoting(Record):
    text: str = Field(description="The requirement, word for word.")


class Workshop:
    def __init__(self, sandbox: Sandbox, bench: Bench, grounds: Grounds, emit: Emit) -> None:
        self._sandbox, self._bench, self._grounds, self._emit = sandbox, bench, grounds, emit
        self._policy = Policy(grounds.project, bench.folder, bench.top)
        self.quote: Quote | None = None
        self._is_source_open = not grounds.config.requirements

    def tools(self) -> list[Tool]:
        quoting = Tool(
            "requirement_quote", "Quote the requirement that the bug breaks.", Quoting, self._quote
        )
        return [
            *([quoting] if self._grounds.config.requirements else []),
            *FileTools(self._bench, self._require_editable).tools(),
            Tool(
                "command_run",
                "Run a shell command in the project: a read, a build or tests.",
                Command,
                self._run,
            ),
        ]

    async def _quote(self, given: Quoting) -> Answer:
        place = self._grounds.config.requirements
        if not self._may_edit_source() and self._source_changed():
            raise ActionError(f"The source is already changed, so it is too late to quote. Update {place}.")
        if not (quote := find_quote(given.text, self._grounds)):
            raise ActionError(f"No sentence in {place} says that. Quote one word for word, or add one there.")
        self.quote = quote
        return Answer(f"Found in {quote.path}. You may now edit the source.")

    async def _run(self, given: Command) -> Answer:
        verdict = self._policy.decide(given.command)
        self._emit(
            CommandJudged(
                command=printable(given.command),
                is_allowed=verdict.is_allowed,
                rule=verdict.rule,
                command_class=verdict.class_,
                reason=printable(verdict.reason),
            )
        )
        if not verdict.is_allowed:
            part = f"`{verdict.part}`" if verdict.part else "It"
            raise ActionError(
                f"Nothing was run. {part} is refused by the rule {verdict.rule}. {verdict.reason}"
            )
        before = None if self._may_edit_source() else self._bench.snapshot()
        limit = timedelta(seconds=given.seconds)
        result = await self._sandbox.run("command", given.command, limit, verbatim=True)
        printed = result.log.stat().st_size if result.log else 0
        cut = f" Only the last {TAIL_BYTES:,} of its {printed:,} bytes follow." * (printed > TAIL_BYTES)
        told = f"It {result.ending}.{cut}\n{result.output}".strip()
        if before and not self._may_edit_source() and (early := self._source_changed(before)):
            self._bench.restore([self._bench.top / path for path in early], before)
            raise ActionError(f"{told}\nIts changes to {listed(early)} are undone. {self._requirement_first}")
        return Answer(told)

    def _require_editable(self, path: str) -> None:
        if self._grounds.layout.is_source(path) and not self._may_edit_source():
            raise ActionError(f"{path} is not changed. {self._requirement_first}")

    def _may_edit_source(self) -> bool:
        if not self._is_source_open:
            self._is_source_open = requirements(self._bench.changes(), self._grounds, self.quote).passed
        return self._is_source_open

    def _source_changed(self, since: str | None = None) -> list[str]:
        return [
            each.path for each in self._bench.changes(since) if self._grounds.layout.is_source(each.local)
        ]

    @property
    def _requirement_first(self) -> str:
        return (
            "Before you edit the source, quote the requirement that the bug breaks (requirement_quote), "
            f"or write the right behaviour in {self._grounds.config.requirements}."
        )
