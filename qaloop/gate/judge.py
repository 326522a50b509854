"""Judging a patch on a clean checkout. Nothing that the model says counts, only what is seen here."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from pathspec import GitIgnoreSpec

from qaloop.core.errors import AppError
from qaloop.core.project import CONFIG_NAME
from qaloop.core.receipt import Check, Receipt
from qaloop.core.tickets import Ticket
from qaloop.sandbox.app import last_words
from qaloop.sandbox.shell import Result
from qaloop.sandbox.workspace import copy_files, gate_files
from qaloop.stage.stage import Stage


@dataclass(frozen=True)
class Judgement:
    receipt: Receipt
    commit: str
    """In the stage's sandbox only; no branch of the user's holds it."""


class Judge:
    def __init__(self, stage: Stage, ticket: Ticket, base: str) -> None:
        self._stage = stage
        self._sandbox = stage.sandbox
        self._config = stage.project.config.fix
        self._ticket = ticket
        self._base = base

    async def judge(self, patch: str) -> Judgement:
        """Stops at the first check that fails."""
        await self._stage.load(self._base)
        commit = self._sandbox.work_tree.commit_patch(patch, "Candidate")
        checks = []
        async for check in self._checks(commit):
            checks.append(check)
            if not check.passed:
                break
        return Judgement(Receipt(checks=tuple(checks)), commit)

    async def _checks(self, commit: str) -> AsyncIterator[Check]:
        changed = self._sandbox.work_tree.changed_by(commit)
        tests = list(GitIgnoreSpec.from_lines(self._config.tests).match_files(changed))
        yield self._protected(changed)
        yield self._requirements(changed)
        if self._config.test:
            yield await self._red_before(commit, tests)
        try:
            await self._stage.load(commit)
            flow = await self._flow_passes()
        except AppError as error:
            flow = Check(name="The bug's flow passes", passed=False, observed=str(error))
        yield flow
        self._sandbox.stop()
        if self._config.test:
            yield _ran("The test passes with the fix", await self._run_tests(tests), should_pass=True)
        copy_files(gate_files(self._stage.project), self._stage.project.given, self._sandbox.code)
        gate = await self._sandbox.run("gate", self._config.gate or "false", self._config.gate_timeout)
        yield _ran("The gate exits 0", gate, should_pass=True)

    def _protected(self, changed: list[str]) -> Check:
        own = [f"/{path}" for path in (CONFIG_NAME, "qa/", *gate_files(self._stage.project))]
        touched = list(GitIgnoreSpec.from_lines([*own, *self._config.protected]).match_files(changed))
        observed = f"It changes {', '.join(touched)}." if touched else "None is changed."
        return Check(name="Protected files are untouched", passed=not touched, observed=observed)

    def _requirements(self, changed: list[str]) -> Check:
        name = "The requirements are updated"
        if not (place := self._config.requirements):
            return Check(name=name, passed=True, observed="No requirements are configured.")
        updated = [path for path in changed if PurePosixPath(path).is_relative_to(place)]
        observed = f"It changes {', '.join(updated)}." if updated else f"Nothing in {place} is changed."
        return Check(name=name, passed=bool(updated), observed=observed)

    async def _red_before(self, commit: str, tests: list[str]) -> Check:
        name = "The test fails on the old code"
        if not tests:
            return Check(name=name, passed=False, observed=f"No test in {', '.join(self._config.tests)}.")
        await self._stage.load(self._base)
        self._sandbox.work_tree.take_files(commit, tests)
        return _ran(name, await self._run_tests(tests), should_pass=False)

    async def _flow_passes(self) -> Check:
        name, finding = "The bug's flow passes", self._ticket.finding
        for condition in finding.conditions:
            if (verdict := await self._stage.replay(finding.flow.at(condition))).result != "passed":
                observed = f"At {condition}, step {verdict.step}: {verdict.observed}"
                return Check(name=name, passed=False, observed=observed)
        return Check(name=name, passed=True, observed=f"At {', '.join(map(str, finding.conditions))}.")

    async def _run_tests(self, tests: list[str]) -> Result:
        names = [PurePosixPath(path).stem for path in tests]
        command, limit = self._config.test or "", self._config.gate_timeout
        return await self._sandbox.run("test", command, limit, tests=tests, test_names=names)


def _ran(name: str, result: Result, should_pass: bool) -> Check:
    passed = result.exit_code is not None and (result.exit_code == 0) == should_pass
    observed = f"It {result.ending}." + ("" if passed else f" {last_words(result.output)}")
    return Check(name=name, passed=passed, observed=observed)
