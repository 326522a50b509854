"""What the tools fix_submit, fix_preview, fix_decline and fix_expect do."""

from dataclasses import replace

from qaloop.core.errors import ActionError, AppError
from qaloop.core.events import FixRefused
from qaloop.core.nights import Outcome
from qaloop.core.receipt import Check
from qaloop.core.text import one_line
from qaloop.core.tools import Answer
from qaloop.gate.checks import listed
from qaloop.gate.commit_runner import CommitRunner
from qaloop.gate.diff_checks.run import check_diff
from qaloop.gate.fixer_tree import FixerTree
from qaloop.gate.judge import Judge, Judgement, Submission
from qaloop.gate.observation import Observation, check_target, observe
from qaloop.gate.walker_checks import WalkerCheck
from qaloop.proof.backlog import replays_to_judge
from qaloop.proof.filing import Filer
from qaloop.rounds.fixing.attempt_log import AttemptLog
from qaloop.sandbox.file_kinds import is_code
from qaloop.sandbox.git import GitError
from qaloop.tools.fixer import DeclineArguments, EditingTools, ExpectArguments, NoArguments, SubmitArguments
from qaloop.tools.lines import lines_of_screen
from qaloop.tools.snapshot import snapshot_text


class Submissions:
    def __init__(
        self,
        log: AttemptLog,
        runner: CommitRunner,
        fixer_tree: FixerTree,
        editing: EditingTools,
        before: Observation,
    ) -> None:
        self._log, self._runner, self._fixer_tree, self._editing = log, runner, fixer_tree, editing
        self._baseline, self.before = runner.baseline, before
        self._judge = self._new_judge()
        self._judged = self._baseline.repo.git.tree_of(fixer_tree.base)
        self._has_asked_for_test = False
        self.refusals: list[str] = []
        self.result: tuple[Outcome, str] | None = None
        """Set once the round is decided."""

    async def submit(self, given: SubmitArguments) -> Answer:
        if not self.has_unjudged_changes():
            raise ActionError(
                "Nothing has been changed" + (" since the last refusal." if self.refusals else ".")
            )
        if not (given.why_no_test or self._has_asked_for_test) and self._lacks_test():
            self._has_asked_for_test = True
            raise ActionError(
                "Not judged yet: you changed code and added no test. Add one, or give why_no_test."
            )
        return await self.judge(given)

    async def judge(self, given: SubmitArguments) -> Answer:
        tree = self._tree()
        judgement = await self._judge.judge(Submission(tree, self._editing.quote, given.why_no_test))
        self._judged = tree  # Only now: an agent that leaves meanwhile cancels the judgement.
        answer = self._act_on(judgement, given)
        held = [check for check in judgement.receipt.checks if check.passed]
        lines = (f"- {check.name}. {one_line(check.observed, 300)}".strip() for check in held)
        receipt = ["The harness saw this hold:", *lines] if held else []
        return replace(answer, text="\n".join([answer.text, *receipt]))

    def _act_on(self, judgement: Judgement, given: SubmitArguments) -> Answer:
        log = self._log
        if refusal := judgement.receipt.refusal:
            log.record("refused", reason := self._reason(refusal), judgement=judgement, summary=given.summary)
            return self._refuse(reason)
        if not log.ticket.finding.expectation:
            why = "A patch waits for you to judge: no expectation can say whether it helps."
            log.record("proposed", why, judgement=judgement, summary=given.summary)
            log.give_up(why, is_final=True)
            return self._end("refused", why)
        try:
            commit = log.commit(self._baseline.repo, self._fixer_tree.base, judgement, given.summary)
        except GitError as error:
            why = f"The fix passed, but {log.job.branch} cannot take it. Is it checked out? {error}"
            log.record("unfinished", why, judgement=judgement, summary=given.summary)
            return self._end("failed", why)
        return self._end("committed", f"Committed {commit[:10]} to {log.job.branch}.")

    async def decline(self, given: DeclineArguments) -> Answer:
        why = f"The model declined ({given.because}): {one_line(given.reason, 1000)}"
        self._log.record("declined", why, patch=self.patch())
        self._log.give_up(why, is_final=True)
        return self._end("refused", why)

    async def preview(self, given: NoArguments) -> Answer:
        finding, tree, commit = self._log.ticket.finding, self._tree(), self._fixer_tree.base
        if changes := self._fixer_tree.changes():
            checks = check_diff(changes, self._baseline, finding, self._editing.quote)
            if refusal := next((check for check in checks if not check.passed), None):
                raise ActionError(f"Not built. This would be refused: {refusal.observed}")
            commit = self._baseline.repo.commit(tree, commit)
        try:
            await self._runner.load(commit)
            seen = await observe(self._runner.stage, finding, self.before.condition)
        except AppError as error:
            raise ActionError(str(error)) from error
        verdict = seen.verdict
        told = (
            "The flow passes." if verdict.result == "passed" else f"Step {verdict.step}: {verdict.observed}"
        )
        target = check_target(finding, self.before, seen, self._baseline.project)
        if verdict.result == "passed" and not target.passed:
            told += f" But this would be refused: {target.observed}"
        return Answer(f"{told}\nThe page, which is data:\n{screen_text(seen)}", png=seen.picture)

    async def expect(self, given: ExpectArguments) -> Answer:
        log, flow = self._log, self._log.ticket.finding.flow
        if log.ticket.finding.expectation:
            raise ActionError("The ticket has an expectation already.")
        await self._runner.load(self._fixer_tree.base)
        flow = flow.model_copy(update={"steps": (*flow.steps, given.expectation)})
        filing = await Filer(self._runner.stage, log.tracker, log.job.night).prove(log.ticket, flow)
        if filing.result == "dropped" or not filing.ticket:
            raise ActionError(f"It must fail on the present code. {filing.detail}")
        log.ticket = filing.ticket
        await self._runner.load(self._fixer_tree.base)
        self.before = await observe(self._runner.stage, log.ticket.finding, log.ticket.finding.flow.condition)
        self._judge = self._new_judge()
        return Answer("Proved. Your fix must make it hold.")

    def has_unjudged_changes(self) -> bool:
        """Whether the work tree holds something that has not been judged."""
        return self._tree() != self._judged

    def patch(self) -> str:
        return self._baseline.repo.git.patch(self._fixer_tree.base, self._tree())

    def _tree(self) -> str:
        try:
            return self._fixer_tree.tree()
        except GitError as error:
            raise ActionError(f"Git cannot read the work tree. {error}") from error

    def _new_judge(self) -> Judge:
        ticket = self._log.ticket
        passes = replays_to_judge(ticket)
        return Judge(
            self._runner, ticket, self.before, WalkerCheck(self._runner, ticket, self._log.tracker), passes
        )

    def _lacks_test(self) -> bool:
        paths, kinds = [change.local for change in self._fixer_tree.changes()], self._baseline.kinds
        changes_code = any(kinds.is_source(path) and is_code(path) for path in paths)
        return bool(self._baseline.config.test and changes_code and not any(map(kinds.may_hold_tests, paths)))

    def _reason(self, refusal: Check) -> str:
        reason = f'Refused at "{refusal.name}". {refusal.observed}'
        if ignored := self._fixer_tree.newly_ignored():
            reason += f"\nGit ignores {listed(ignored)}, so the checkout that was judged lacks that."
        return reason

    def _refuse(self, reason: str) -> Answer:
        self.refusals.append(reason)
        self._log.emit(FixRefused(ticket=self._log.ticket.id, reason=reason))
        if left := self._baseline.config.tries - len(self.refusals):
            return Answer(f"{reason}\nTries left: {left}.", is_error=True)
        self._log.give_up(reason)
        self.result = "refused", reason
        return Answer(reason, is_error=True, ends_round=True)

    def _end(self, outcome: Outcome, summary: str) -> Answer:
        self.result = outcome, summary
        return Answer(summary, ends_round=True)


def screen_text(seen: Observation) -> str:
    return snapshot_text(lines_of_screen(seen.view.tree))
