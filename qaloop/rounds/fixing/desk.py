"""Where the fixer hands in its work, a bounded number of times."""

from qaloop.core.errors import ActionError, AppError
from qaloop.core.events import FixRefused
from qaloop.core.nights import Outcome
from qaloop.core.receipt import Check
from qaloop.core.text import one_line
from qaloop.core.tools import Answer
from qaloop.gate.bench import Bench
from qaloop.gate.checks import listed
from qaloop.gate.judge import Judge, Submission
from qaloop.gate.layout import is_code
from qaloop.gate.rig import Rig
from qaloop.gate.rules.reading import read_diff
from qaloop.gate.screens import Screens
from qaloop.gate.sight import Sight, take_sight
from qaloop.proof.backlog import passes_to_close
from qaloop.proof.filing import Filer
from qaloop.proof.looking import look
from qaloop.rounds.fixing.case import Case
from qaloop.sandbox.git import GitError
from qaloop.tools.fixing import Declining, Expecting, HandingIn, Nothing
from qaloop.tools.lines import lines_of
from qaloop.tools.snapshot import snapshot_text
from qaloop.tools.workshop import Workshop


class Desk:
    def __init__(self, case: Case, rig: Rig, bench: Bench, workshop: Workshop, before: Sight) -> None:
        self._case, self._rig, self._bench, self._workshop = case, rig, bench, workshop
        self._grounds, self.before = rig.grounds, before
        self._judge = self._new_judge()
        self._judged = self._grounds.ledger.git("rev-parse", f"{bench.base}^{{tree}}").strip()
        self._has_asked_for_test = False
        self.refusals: list[str] = []
        self.result: tuple[Outcome, str] | None = None
        """Set once the round is decided."""

    async def submit(self, given: HandingIn) -> Answer:
        if not self.has_news():
            raise ActionError(
                "Nothing has been changed" + (" since the last refusal." if self.refusals else ".")
            )
        if not (given.why_no_test or self._has_asked_for_test) and self._lacks_test():
            self._has_asked_for_test = True
            raise ActionError(
                "Not judged yet: you changed code and added no test. Add one, or give why_no_test."
            )
        return await self.judge(given)

    async def judge(self, given: HandingIn) -> Answer:
        case, tree = self._case, self._tree()
        judgement = await self._judge.judge(Submission(tree, self._workshop.quote, given.why_no_test))
        self._judged = tree  # Only now: an agent that leaves meanwhile cancels the judgement.
        if refusal := judgement.receipt.refusal:
            case.record(
                "refused", reason := self._reason(refusal), judgement=judgement, summary=given.summary
            )
            return self._refuse(reason)
        if not case.ticket.finding.expectation:
            why = "A patch waits for you to judge: no expectation can say whether it helps."
            case.record("proposed", why, judgement=judgement, summary=given.summary)
            case.give_up(why, is_final=True)
            return self._end("refused", why)
        try:
            commit = case.commit(self._grounds.ledger, self._bench.base, judgement, given.summary)
        except GitError as error:
            why = f"The fix passed, but {case.job.branch} cannot take it. Is it checked out? {error}"
            case.record("unfinished", why, judgement=judgement, summary=given.summary)
            return self._end("failed", why)
        return self._end("committed", f"Committed {commit[:10]} to {case.job.branch}.")

    async def decline(self, given: Declining) -> Answer:
        why = f"The model declined ({given.because}): {one_line(given.reason, 1000)}"
        self._case.record("declined", why, patch=self.patch())
        self._case.give_up(why, is_final=True)
        return self._end("refused", why)

    async def preview(self, given: Nothing) -> Answer:
        finding, tree, commit = self._case.ticket.finding, self._tree(), self._bench.base
        if changes := self._bench.changes():
            checks = read_diff(changes, self._grounds, finding, self._workshop.quote)
            if refusal := next((check for check in checks if not check.passed), None):
                raise ActionError(f"Not built. This would be refused: {refusal.observed}")
            commit = self._grounds.ledger.commit(tree, commit)
        try:
            await self._rig.load(commit)
            sight = await take_sight(self._rig.stage, finding, self.before.condition)
        except AppError as error:
            raise ActionError(str(error)) from error
        verdict = sight.verdict
        told = (
            "The flow passes." if verdict.result == "passed" else f"Step {verdict.step}: {verdict.observed}"
        )
        return Answer(f"{told}\nThe page, which is data:\n{screen_text(sight)}", png=sight.picture)

    async def expect(self, given: Expecting) -> Answer:
        case, flow = self._case, self._case.ticket.finding.flow
        if case.ticket.finding.expectation:
            raise ActionError("The ticket has an expectation already.")
        await self._rig.load(self._bench.base)
        flow = flow.model_copy(update={"steps": (*flow.steps, given.expectation)})
        filing = await Filer(self._rig.stage, case.tracker, case.job.night).prove(case.ticket, flow)
        if filing.result == "dropped" or not filing.ticket:
            raise ActionError(f"It must fail on the present code. {filing.detail}")
        case.ticket = filing.ticket
        await self._rig.load(self._bench.base)
        self.before = await take_sight(
            self._rig.stage, case.ticket.finding, case.ticket.finding.flow.condition
        )
        self._judge = self._new_judge()
        return Answer("Proved. Your fix must make it hold.")

    def has_news(self) -> bool:
        """Whether the work tree holds something that has not been judged."""
        return self._tree() != self._judged

    def patch(self) -> str:
        return self._grounds.ledger.diff("--binary", self._bench.base, self._tree())

    def _tree(self) -> str:
        try:
            return self._bench.tree()
        except GitError as error:
            raise ActionError(f"Git cannot read the work tree. {error}") from error

    def _new_judge(self) -> Judge:
        ticket = self._case.ticket
        passes = passes_to_close(ticket) if ticket.confidence == "flaky" else 1
        return Judge(
            self._rig, ticket, self.before, Screens(self._rig, ticket, self._case.tracker, look), passes
        )

    def _lacks_test(self) -> bool:
        paths, layout = [change.local for change in self._bench.changes()], self._grounds.layout
        changes_code = any(layout.is_source(path) and is_code(path) for path in paths)
        return bool(self._grounds.config.test and changes_code and not any(map(layout.may_hold_tests, paths)))

    def _reason(self, refusal: Check) -> str:
        reason = f'Refused at "{refusal.name}". {refusal.observed}'
        if ignored := self._bench.left_out():
            reason += f"\nGit ignores {listed(ignored)}, so the checkout that was judged lacks that."
        return reason

    def _refuse(self, reason: str) -> Answer:
        self.refusals.append(reason)
        self._case.emit(FixRefused(ticket=self._case.ticket.id, reason=reason))
        if left := self._grounds.config.tries - len(self.refusals):
            return Answer(f"{reason}\nTries left: {left}.", is_error=True)
        self._case.give_up(reason)
        self.result = "refused", reason
        return Answer(reason, is_error=True, ends_round=True)

    def _end(self, outcome: Outcome, summary: str) -> Answer:
        self.result = outcome, summary
        return Answer(summary, ends_round=True)


def screen_text(sight: Sight) -> str:
    return snapshot_text(lines_of(sight.tree.children))
