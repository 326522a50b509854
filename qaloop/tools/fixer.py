"""The fixer's tools: editing files and running commands, then previewing and submitting the fix."""

import os
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal, Protocol

from pydantic import BaseModel, Field

from qaloop.core.durations import time_left
from qaloop.core.errors import ActionError
from qaloop.core.events import CommandJudged, Emit
from qaloop.core.record import Record
from qaloop.core.steps import ElementExpectation, ExpectUrl
from qaloop.core.text import printable
from qaloop.core.tools import Answer, Tool
from qaloop.gate.baseline import Baseline
from qaloop.gate.checks import listed
from qaloop.gate.diff_checks.requirements import Quote, find_quote, requirements
from qaloop.gate.fixer_tree import FixerTree
from qaloop.process.command_runner import TAIL_BYTES
from qaloop.sandbox.policy.policy import Policy
from qaloop.sandbox.sandbox import Sandbox
from qaloop.tools.files import FileTools

LONGEST_COMMAND_SECONDS = 1800
OUTPUT_PAGE_BYTES = 12_000


class CommandArguments(Record):
    command: str = Field(pattern=r"\S")
    seconds: int = Field(120, ge=1, le=LONGEST_COMMAND_SECONDS, description="It is ended after this long.")


class OutputArguments(Record):
    offset: int = Field(0, ge=0, description="In bytes.")


class QuoteArguments(Record):
    text: str = Field(description="The requirement, word for word.")


class EditingTools:
    def __init__(self, sandbox: Sandbox, fixer_tree: FixerTree, baseline: Baseline, emit: Emit) -> None:
        self._sandbox, self._fixer_tree, self._baseline, self._emit = sandbox, fixer_tree, baseline, emit
        self._policy = Policy(baseline.project, fixer_tree.folder, fixer_tree.top)
        self._last_log: Path | None = None
        self.quote: Quote | None = None
        self._is_source_open = not baseline.config.requirements

    def tools(self) -> list[Tool]:
        quoting = Tool(
            "requirement_quote", "Quote the requirement that the bug breaks.", QuoteArguments, self._quote
        )
        return [
            *([quoting] if self._baseline.config.requirements else []),
            *FileTools(self._fixer_tree, self._require_editable).tools(),
            Tool(
                "command_run",
                "Run a shell command in the project: a read, a build or tests.",
                CommandArguments,
                self._run,
            ),
            Tool(
                "command_output", "Read any part of the last command's output.", OutputArguments, self._output
            ),
        ]

    async def _quote(self, given: QuoteArguments) -> Answer:
        place = self._baseline.config.requirements
        if not self._may_edit_source() and self._source_changed():
            raise ActionError(f"The source is already changed, so it is too late to quote. Update {place}.")
        if not (quote := find_quote(given.text, self._baseline)):
            raise ActionError(f"No sentence in {place} says that. Quote one word for word, or add one there.")
        self.quote = quote
        return Answer(f"Found in {quote.path}. You may now edit the source.")

    async def _run(self, given: CommandArguments) -> Answer:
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
        before = None if self._may_edit_source() else self._fixer_tree.snapshot()
        limit = timedelta(seconds=given.seconds)
        result = await self._sandbox.run("command", given.command, limit, verbatim=True)
        printed, self._last_log = result.log.stat().st_size if result.log else 0, result.log
        cut = f" Only the last {TAIL_BYTES:,} of its {printed:,} bytes follow; command_output reads the rest."
        cut *= printed > TAIL_BYTES
        told = f"It {result.ending}.{cut}\n{result.output}".strip()
        if before and not self._may_edit_source() and (early := self._source_changed(before)):
            self._fixer_tree.restore([self._fixer_tree.top / path for path in early], before)
            raise ActionError(f"{told}\nIts changes to {listed(early)} are undone. {self._requirement_first}")
        return Answer(told)

    async def _output(self, given: OutputArguments) -> Answer:
        if not self._last_log:
            raise ActionError("No command has run yet.")
        with self._last_log.open("rb") as log:
            size = log.seek(0, os.SEEK_END)
            log.seek(min(given.offset, size))
            part = log.read(OUTPUT_PAGE_BYTES)
        if not part:
            raise ActionError(f"The output has only {size:,} bytes.")
        if given.offset + len(part) < size and b"\n" in part:  # A cut line could hold half a secret.
            part = part[: part.rindex(b"\n") + 1]
        end = given.offset + len(part)
        more = f"… it goes on (command_output offset={end})" * (end < size)
        return Answer(part.decode(errors="replace") + more)

    def _require_editable(self, path: str) -> None:
        if self._baseline.kinds.is_source(path) and not self._may_edit_source():
            raise ActionError(f"{path} is not changed. {self._requirement_first}")

    def _may_edit_source(self) -> bool:
        if not self._is_source_open:
            self._is_source_open = requirements(self._fixer_tree.changes(), self._baseline, self.quote).passed
        return self._is_source_open

    def _source_changed(self, since: str | None = None) -> list[str]:
        return [
            each.path
            for each in self._fixer_tree.changes(since)
            if self._baseline.kinds.is_source(each.local)
        ]

    @property
    def _requirement_first(self) -> str:
        return (
            "Before you edit the source, quote the requirement that the bug breaks (requirement_quote), "
            f"or write the right behaviour in {self._baseline.config.requirements}."
        )


class SubmitArguments(Record):
    summary: str = Field(pattern=r"\S", description="The commit's subject, in the imperative.")
    why_no_test: str = Field("", description="Only if you add no test: why none fits.")


class DeclineArguments(Record):
    because: Literal["by design", "needs a decision"] = "needs a decision"
    reason: str = Field(pattern=r"\S", description="For the person who decides.")


class ExpectArguments(Record):
    expectation: ElementExpectation | ExpectUrl = Field(
        discriminator="expect", description="What should hold after the ticket's steps, and does not."
    )


class NoArguments(Record):
    pass


class Submitter(Protocol):
    async def submit(self, given: SubmitArguments) -> Answer: ...

    async def decline(self, given: DeclineArguments) -> Answer: ...

    async def preview(self, given: NoArguments) -> Answer: ...

    async def expect(self, given: ExpectArguments) -> Answer: ...


def submission_tools(submitter: Submitter, is_opinion: bool) -> list[Tool]:
    expecting = Tool(
        "fix_expect",
        "Give the ticket an expectation, which is then proved.",
        ExpectArguments,
        submitter.expect,
    )
    return [
        *([expecting] if is_opinion else []),
        Tool(
            "fix_preview",
            "Build your changes, replay the ticket and see its screen.",
            NoArguments,
            submitter.preview,
        ),
        Tool(
            "fix_submit",
            "Have the harness judge your changes, and commit them.",
            SubmitArguments,
            submitter.submit,
        ),
        Tool("fix_decline", "End without a fix. A person then decides.", DeclineArguments, submitter.decline),
    ]


def telling_the_time(tool: Tool, deadline: Callable[[], datetime]) -> Tool:
    """Its answers end with the time that is left."""

    async def run(given: BaseModel) -> Answer:
        answer = await tool.run(given)
        return (
            answer if answer.ends_round else replace(answer, text=f"{answer.text}\n{time_left(deadline())}")
        )

    return replace(tool, run=run)
