"""Tries rules in the states that sequences reach. A rule's own actions become moves of the sequence."""

import time
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field

from qaloop.core.events import FindingDropped, RuleTried, Unmet
from qaloop.core.flow import Flow
from qaloop.core.nodes import Element
from qaloop.core.sequences import Steps
from qaloop.core.steps import As
from qaloop.core.targets import Target
from qaloop.drivers.protocol import in_a_hurry
from qaloop.engine.run import run_flow
from qaloop.proof.budget import TimeBudget
from qaloop.rules import counterexamples
from qaloop.rules.assumptions import false_assumptions
from qaloop.rules.cases import Case, Cases, run_case
from qaloop.rules.rule import Rule, backing_of
from qaloop.rules.values import draw_values
from qaloop.screens.view import View
from qaloop.survey.context import SurveyContext
from qaloop.survey.sequences.novelty import state_of
from qaloop.survey.sequences.options import Option
from qaloop.survey.sequences.player import Player, SequenceOver
from qaloop.survey.sequences.shortening import shortened


@dataclass
class Tally:
    cases: int = 0
    discarded: int = 0
    unmet: Unmet = field(default_factory=Unmet)
    trouble: str = ""
    """Why the last case that could not run did not."""
    ticket: int | None = None
    is_in_doubt: bool = False
    """It broke, and replays could neither prove nor disprove that."""
    needs_patience: bool = False
    """It has looked broken only because its expectations were not given time."""
    is_set_aside: bool = False

    def discard(self, rule: Rule, step: int) -> None:
        self.discarded += 1
        if step > self.unmet.step:
            self.unmet = Unmet(step, str(rule.flow.steps[step - 1]))


class RuleRunner:
    def __init__(self, context: SurveyContext, player: Player, rules: Sequence[Rule]) -> None:
        self._context, self._stage, self._player = context, context.stage, player
        self._rules = {rule.name: rule for rule in rules}
        self._tallies = {rule.name: Tally() for rule in rules}
        self._cases = {
            rule.name: Cases(rule, draw_values(rule, context.rng.getrandbits(32))) for rule in rules
        }
        self._invariants = [rule for rule in rules if rule.is_invariant]
        self._acting = [rule for rule in rules if not rule.is_invariant]
        self._broken: dict[str, tuple[Steps, Case]] = {}
        self._is_proving = False
        self.seconds_proving = 0.0
        player.after_move = self._try_invariants

    @property
    def has_news(self) -> bool:
        return bool(self._broken)

    def take_news(self) -> list[tuple[Steps, Case]]:
        """The cases that broke, each with the steps before it, for a caller that judges them itself."""
        news, self._broken = list(self._broken.values()), {}
        return news

    def set_aside(self, name: str) -> None:
        """That rule's breaking is no more news."""
        self._tallies[name].is_set_aside = True

    def results(self) -> list[RuleTried]:
        return [
            RuleTried(
                rule=name,
                wording=self._rules[name].wording,
                cases=tally.cases,
                discarded=tally.discarded,
                unmet=tally.unmet,
                trouble=tally.trouble,
                ticket=tally.ticket,
                is_in_doubt=tally.is_in_doubt or name in self._broken,
            )
            for name, tally in self._tallies.items()
        ]

    def options(self, view: View) -> list[Option]:
        """A rule that is known to be broken stays, since it may set the scene for another."""
        return [Option("rule", rule.name) for rule in self._that_may_apply(self._acting, view)]

    async def run(self, name: str) -> bool:
        """True if it held."""
        case = await self._try(self._rules[name])
        if case.broke_off:
            self._player.needs_start = True
            raise SequenceOver
        await self._player.adopt(case.actions)
        return case.result == "held"

    async def _try_invariants(self) -> None:
        unbroken = [rule for rule in self._invariants if not self._tallies[rule.name].ticket]
        if unbroken and not self._is_proving:
            matches: dict[Target, list[Element]] = {}
            for rule in self._that_may_apply(unbroken, await self._player.look()):
                await self._try(rule, matches)

    def _that_may_apply(self, rules: list[Rule], view: View) -> list[Rule]:
        if self._stage.users.current != self._stage.users.first:
            # What holds for the first user need not hold for another, so a rule for them says so.
            rules = [rule for rule in rules if isinstance(rule.flow.steps[0], As)]
        false = false_assumptions(rules, view.tree, view.url) if rules else {}
        for rule, step in false.items():
            self._tallies[rule.name].discard(rule, step)
        return [rule for rule in rules if rule not in false]

    async def _try(self, rule: Rule, matches: dict[Target, list[Element]] | None = None) -> Case:
        tally, steps, view = self._tallies[rule.name], self._player.steps, await self._player.look()
        with nullcontext() if tally.needs_patience else in_a_hurry():
            case = await self._cases[rule.name].run_next(self._stage, not tally.needs_patience, matches)
        if case.result == "discarded":
            tally.discard(rule, case.verdict.step or 0)
        elif case.result == "could-not-run":
            tally.trouble = case.verdict.explained(rule.flow.steps)
        else:
            tally.cases += 1
            # The corpus keeps the states in which it applies, and so the search returns to them.
            self._context.corpus.offer(steps, [f"rule {rule.name.replace('|', ' ')}|{state_of(view)}"])
        if case.result == "broken" and not (tally.ticket or tally.is_set_aside):
            self._broken.setdefault(rule.name, (steps, case))
        return case

    async def file_news(self) -> None:
        while self._broken:
            name, (steps, case) = next(iter(self._broken.items()))
            tally, self._is_proving, began = self._tallies[name], True, time.monotonic()
            try:
                tally.ticket = await self._shorten_and_file(steps, case)
            finally:
                self._is_proving, self._player.needs_start = False, True
                self.seconds_proving += time.monotonic() - began
            tally.is_in_doubt = (tally.needs_patience or tally.is_in_doubt) and not tally.ticket
            tally.needs_patience = not tally.ticket
            del self._broken[name]

    async def _shorten_and_file(self, steps: Steps, case: Case) -> int | None:
        """Gives the ticket's number."""
        stage, player, filer = self._stage, self._player, self._context.filer
        budget, is_hasty = (
            TimeBudget(self._context.time_to_shrink()),
            not self._tallies[case.rule.name].needs_patience,
        )

        async def breaks() -> bool:
            nonlocal case
            with in_a_hurry() if is_hasty else nullcontext():
                again = await run_case(stage, case.rule, case.values, is_hasty)
            case = again if again.result == "broken" else case
            return again.result == "broken"

        fewer = await shortened(player, steps[:1], breaks, budget.is_left)
        if fewer is None and (
            len(steps) < 2 or (fewer := await shortened(player, steps, breaks, budget.is_left)) is None
        ):
            reason = "It broke in a sequence, and not when that was played again."
            stage.emit(FindingDropped(title=f"Broken rule: {case.rule.name}", reason=reason))
            return None
        route = Flow(steps=tuple(step.action for step in fewer))
        finding = counterexamples.finding_of(route, case)
        if filer.wants_replays(finding):
            finding = await counterexamples.shrink(stage, route, case, budget)
        elif not (await run_flow(stage, finding.flow)).failed:
            return None  # It has a ticket, but that alone must not make it broken today.
        backed = finding.model_copy(
            update={"backing": backing_of(case.rule, stage.sandbox.context.workspace)}
        )
        [filing] = await filer.file([backed], is_shrunk=True)
        self._tallies[case.rule.name].is_in_doubt |= filing.is_troubled
        return filing.ticket.id if filing.ticket else None
