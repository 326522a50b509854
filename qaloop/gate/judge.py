"""Judging a fix on clean checkouts of it. Nothing that the model says counts, only what is seen here."""

import re
from collections.abc import AsyncIterator
from dataclasses import dataclass, field

from qaloop.core.conditions import Condition
from qaloop.core.errors import AppError
from qaloop.core.project import FLOWS_FOLDER
from qaloop.core.receipt import Check, Receipt
from qaloop.core.text import one_line
from qaloop.core.tickets import Ticket
from qaloop.gate.behaviour import compare_behaviour
from qaloop.gate.checks import listed, passed, refused
from qaloop.gate.commit_runner import CommitRunner
from qaloop.gate.diff import Change, changes_between
from qaloop.gate.diff_checks.hygiene import masked
from qaloop.gate.diff_checks.protection import is_new_rule, is_new_walker
from qaloop.gate.diff_checks.requirements import Quote
from qaloop.gate.diff_checks.run import check_diff
from qaloop.gate.looks import leaves_styles_alone
from qaloop.gate.observation import Observation, check_target, observe
from qaloop.gate.rule_checks import check_new_rules, check_tickets_rule
from qaloop.gate.suite import Suite
from qaloop.gate.walker_checks import WalkerCheck, check_new_walkers


@dataclass(frozen=True)
class Submission:
    tree: str
    quote: Quote | None = None
    why_no_test: str = ""


@dataclass(frozen=True)
class Judgement:
    receipt: Receipt
    tree: str
    """What was judged, with the ticket's flow."""
    patch: str
    after: bytes | None


@dataclass
class _Candidate:
    given: Submission
    changes: list[Change]
    tree: str
    commit: str
    observations: list[Observation] = field(default_factory=list)


class Judge:
    def __init__(
        self, runner: CommitRunner, ticket: Ticket, before: Observation, walkers: WalkerCheck, passes: int = 1
    ) -> None:
        """`before` is the ticket's flow on the old code. A flaky ticket needs more `passes` than one."""
        self._runner, self._ticket, self._before, self._walkers = runner, ticket, before, walkers
        self._baseline, self._finding, self._passes = runner.baseline, ticket.finding, passes
        words = re.findall(r"[a-z0-9]+", ticket.title.lower())[:6]
        self._flow_path = f"{FLOWS_FOLDER}/{'-'.join([str(ticket.id), *words])[:60]}.json"

    async def judge(self, given: Submission) -> Judgement:
        """The cheapest checks come first, and the first that fails ends it."""
        repo, base = self._baseline.repo, self._baseline.base
        tree = given.tree
        if self._finding.expectation:
            # The flow goes in before anything runs, so that the gate sees the very commit.
            tree = repo.tree_with_file(
                tree, self._baseline.in_repository(self._flow_path), self._finding.flow.to_json()
            )
        candidate = _Candidate(given, changes_between(repo, base, given.tree), tree, repo.commit(tree, base))
        checks = []
        try:
            async for check in self._checks(candidate):
                checks.append(check)
                if not check.passed:
                    break
        except AppError as error:
            checks.append(refused("builds", str(error)))
        receipt, patch = Receipt(checks=tuple(checks)), repo.git.patch(base, given.tree)
        if not any(check.rule == "secret" and check.passed for check in checks):
            patch = masked(patch)
        return Judgement(
            receipt,
            candidate.tree,
            patch,
            candidate.observations[0].picture if candidate.observations else None,
        )

    async def _checks(self, candidate: _Candidate) -> AsyncIterator[Check]:
        for check in check_diff(candidate.changes, self._baseline, self._finding, candidate.given.quote):
            yield check
        if self._finding.expectation:
            before = self._before
            yield passed("flow-red", f"At {before.condition}: {one_line(before.verdict.observed, 150)}")
        is_about_logic = not (self._finding.walker or self._runner.stage.is_native)
        if keeps_the_look := is_about_logic and leaves_styles_alone(candidate.changes, self._baseline):
            await self._walkers.note_old_shapes(self._before)
        suite = Suite(self._runner, candidate.changes, self._finding) if self._baseline.config.test else None
        if suite:
            await suite.run_on_base()
        if suite and suite.new_tests:
            yield await suite.red()
            yield await suite.green(candidate.commit)
        else:
            yield self._without_tests(candidate, has_runner=suite is not None)
        yield await self._flow_passes(candidate)
        targets = [
            check_target(self._finding, self._before, seen, self._baseline.project)
            for seen in candidate.observations
        ]
        yield min(targets, key=lambda check: check.passed)
        if added := [change for change in candidate.changes if is_new_rule(change, self._baseline)]:
            yield await check_new_rules(self._runner, added, self._finding, candidate.commit)
        if self._finding.rule:
            yield await check_tickets_rule(self._runner, self._finding, candidate.commit)
        if compared := await compare_behaviour(self._runner, self._ticket, candidate.commit):
            yield compared.check
        walks_nearby = not (compared and compared.ran_every_line)
        is_refused = bool(candidate.observations[0].error_status)
        yield await self._walkers.nothing_new(
            candidate.commit, self._before, keeps_the_look, walks_nearby, is_refused
        )
        if added := [change for change in candidate.changes if is_new_walker(change, self._baseline)]:
            yield await check_new_walkers(self._runner, added, self._walkers.routes[0], candidate.commit)
        if suite:
            yield await suite.still_passes(candidate.commit)
        yield await self._gate(candidate)

    def _without_tests(self, candidate: _Candidate, has_runner: bool) -> Check:
        if not has_runner:
            return passed("own-tests", "None were run, since fix.test is not configured.")
        why = (
            f' The model says: "{one_line(candidate.given.why_no_test)}"'
            if candidate.given.why_no_test
            else ""
        )
        return passed("own-tests", f"None is added.{why}")

    async def _flow_passes(self, candidate: _Candidate) -> Check:
        await self._runner.load(candidate.commit)
        conditions: list[Condition] = list(dict.fromkeys([self._before.condition, *self._finding.conditions]))
        for condition in (*conditions, *[conditions[0]] * (self._passes - 1)):
            candidate.observations.append(seen := await observe(self._runner.stage, self._finding, condition))
            if (verdict := seen.verdict).result == "passed":
                continue
            target = check_target(self._finding, self._before, seen, self._baseline.project)
            if not target.passed and (seen.error_status or verdict.step == len(self._finding.flow.steps)):
                return target
            step = self._finding.flow.steps[verdict.step - 1] if verdict.step else ""
            return refused("flow-green", f"At {condition}, step {verdict.step}. {step}: {verdict.observed}")
        if not self._finding.expectation:
            return passed("flow-green", "Its steps still run. It has no expectation, so a person must judge.")
        in_a_row = f", {self._passes} times in a row" if self._passes > 1 else ""
        return passed("flow-green", f"At {listed(conditions)}{in_a_row}.")

    async def _gate(self, candidate: _Candidate) -> Check:
        check = await self._runner.gate(candidate.commit)
        if check.passed or self._flow_path not in check.observed:
            return check
        # A formatter in the gate objects to the flow's file, which the model cannot mend.
        candidate.tree = candidate.given.tree
        check = await self._runner.gate(self._baseline.repo.commit(candidate.tree, self._baseline.base))
        left_out = (
            f" The flow is left out, since the gate rejects its file; let the gate skip {FLOWS_FOLDER}."
        )
        return passed("gate", check.observed + left_out) if check.passed else check
