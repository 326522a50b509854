"""Judging a fix on clean checkouts of it. Nothing that the model says counts, only what is seen here."""

import re
from collections.abc import AsyncIterator
from dataclasses import dataclass, field

from qaloop.core.conditions import Condition
from qaloop.core.errors import AppError
from qaloop.core.receipt import Check, Receipt
from qaloop.core.text import one_line
from qaloop.core.tickets import Ticket
from qaloop.gate.checks import listed, passed, refused
from qaloop.gate.diff import Change, changes_between
from qaloop.gate.new_walkers import new_walkers_hold
from qaloop.gate.rig import Rig
from qaloop.gate.rules.hygiene import masked
from qaloop.gate.rules.protection import is_new_walker
from qaloop.gate.rules.reading import read_diff
from qaloop.gate.rules.requirements import Quote
from qaloop.gate.screens import Screens, target_is_seen
from qaloop.gate.sight import Sight, take_sight
from qaloop.gate.suite import Suite

FLOWS = "qa/flows"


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
class _Trial:
    given: Submission
    changes: list[Change]
    tree: str
    commit: str
    sights: list[Sight] = field(default_factory=list)


class Judge:
    def __init__(self, rig: Rig, ticket: Ticket, before: Sight, screens: Screens, passes: int = 1) -> None:
        """`before` is of the old code. A flaky ticket needs more `passes` than one."""
        self._rig, self._ticket, self._before, self._screens = rig, ticket, before, screens
        self._grounds, self._finding, self._passes = rig.grounds, ticket.finding, passes
        words = re.findall(r"[a-z0-9]+", ticket.title.lower())[:6]
        self._flow_path = f"{FLOWS}/{'-'.join([str(ticket.id), *words])[:60]}.json"

    async def judge(self, given: Submission) -> Judgement:
        """The cheapest checks come first, and the first that fails ends it."""
        ledger, base = self._grounds.ledger, self._grounds.base
        tree = given.tree
        if (
            self._finding.expectation
        ):  # It goes in before anything runs, so that the gate sees the very commit.
            tree = ledger.tree_with_file(
                tree, self._grounds.in_repository(self._flow_path), self._finding.flow.to_json()
            )
        trial = _Trial(given, changes_between(ledger, base, given.tree), tree, ledger.commit(tree, base))
        checks = []
        try:
            async for check in self._checks(trial):
                checks.append(check)
                if not check.passed:
                    break
        except AppError as error:
            checks.append(refused("builds", str(error)))
        receipt, patch = Receipt(checks=tuple(checks)), ledger.diff("--binary", base, given.tree)
        if not any(check.rule == "secret" and check.passed for check in checks):
            patch = masked(patch)
        return Judgement(receipt, trial.tree, patch, trial.sights[0].picture if trial.sights else None)

    async def _checks(self, trial: _Trial) -> AsyncIterator[Check]:
        for check in read_diff(trial.changes, self._grounds, self._finding, trial.given.quote):
            yield check
        if self._finding.expectation:
            before = self._before
            yield passed("flow-red", f"At {before.condition}: {one_line(before.verdict.observed, 150)}")
        suite = Suite(self._rig, trial.changes, self._finding) if self._grounds.config.test else None
        if suite:
            await suite.learn_how_it_was()
        if suite and suite.new_tests:
            yield await suite.red()
            yield await suite.green(trial.commit)
        else:
            yield self._without_tests(trial, has_runner=suite is not None)
        yield await self._flow_passes(trial)
        seen = [
            target_is_seen(self._finding, self._before, sight, self._grounds.project)
            for sight in trial.sights
        ]
        yield min(seen, key=lambda check: check.passed)
        yield await self._screens.nothing_new(trial.commit)
        if walkers := [change for change in trial.changes if is_new_walker(change, self._grounds)]:
            yield await new_walkers_hold(self._rig, walkers, self._screens.routes[0], trial.commit)
        if suite:
            yield await suite.still_passes(trial.commit)
        yield await self._gate(trial)

    def _without_tests(self, trial: _Trial, has_runner: bool) -> Check:
        if not has_runner:
            return passed("own-tests", "None were run, since fix.test is not configured.")
        why = f' The model says: "{one_line(trial.given.why_no_test)}"' if trial.given.why_no_test else ""
        return passed("own-tests", f"None is added.{why}")

    async def _flow_passes(self, trial: _Trial) -> Check:
        await self._rig.load(trial.commit)
        conditions: list[Condition] = list(dict.fromkeys([self._before.condition, *self._finding.conditions]))
        for condition in (*conditions, *[conditions[0]] * (self._passes - 1)):
            trial.sights.append(sight := await take_sight(self._rig.stage, self._finding, condition))
            if (verdict := sight.verdict).result == "passed":
                continue
            seen = target_is_seen(self._finding, self._before, sight, self._grounds.project)
            if verdict.step == len(self._finding.flow.steps) and not seen.passed:
                return seen
            step = self._finding.flow.steps[verdict.step - 1] if verdict.step else ""
            return refused("flow-green", f"At {condition}, step {verdict.step}. {step}: {verdict.observed}")
        if not self._finding.expectation:
            return passed("flow-green", "Its steps still run. It has no expectation, so a person must judge.")
        in_a_row = f", {self._passes} times in a row" if self._passes > 1 else ""
        return passed("flow-green", f"At {listed(conditions)}{in_a_row}.")

    async def _gate(self, trial: _Trial) -> Check:
        check = await self._rig.gate(trial.commit)
        if check.passed or self._flow_path not in check.observed:
            return check
        # A formatter in the gate objects to the flow's file, which the model cannot mend.
        trial.tree = trial.given.tree
        check = await self._rig.gate(self._grounds.ledger.commit(trial.tree, self._grounds.base))
        left_out = f" The flow is left out, since the gate rejects its file; let the gate skip {FLOWS}."
        return passed("gate", check.observed + left_out) if check.passed else check
