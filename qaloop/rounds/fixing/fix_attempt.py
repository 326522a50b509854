"""Runs the model on one ticket. Whatever it leaves in the work tree is judged, submitted or not."""

import time
from contextlib import suppress

from qaloop.agents.protocol import Ending
from qaloop.core.errors import ActionError
from qaloop.core.events import RoundEnded
from qaloop.core.prompts import render_prompt
from qaloop.core.text import one_line, shortened
from qaloop.gate.commit_runner import CommitRunner
from qaloop.gate.fixer_tree import FixerTree
from qaloop.gate.observation import Observation
from qaloop.rounds.fixing.attempt_log import AttemptLog
from qaloop.rounds.fixing.submissions import Submissions, screen_text
from qaloop.rounds.model_runner import ModelRunner, round_ended
from qaloop.sandbox.sandbox import Sandbox
from qaloop.tools.fixer import EditingTools, SubmitArguments, submission_tools, telling_the_time

MOST_PATCH_SHOWN = 4000
EARLIER_SHOWN = 3


class FixAttempt:
    def __init__(self, log: AttemptLog, runner: CommitRunner, sandbox: Sandbox, before: Observation) -> None:
        """`sandbox` is the fixer's own, with the base prepared."""
        self._log, self._sandbox, self._project = log, sandbox, runner.baseline.project
        self._fixer_tree = FixerTree(runner.baseline.repo, sandbox.work_tree.top, runner.baseline.base)
        self._editing = EditingTools(sandbox, self._fixer_tree, runner.baseline, log.emit)
        self._submissions = Submissions(log, runner, self._fixer_tree, self._editing, before)
        self._earlier = log.tracker.attempts.of_ticket(log.ticket.id)

    async def run(self) -> RoundEnded:
        began = time.monotonic()
        try:
            ending = await self._work()
        except BaseException:
            is_out_of_time = time.monotonic() - began > self._log.job.limit.total_seconds() / 2
            self._keep_unfinished("The round was ended first.", counts_as_failed=is_out_of_time)
            raise
        if self._submissions.result:
            outcome, summary = self._submissions.result
            return RoundEnded(outcome=outcome, summary=one_line(summary, 500))
        has_left = ending.reason in ("finished", "gave-up")
        why = (
            self._submissions.refusals[-1]
            if self._submissions.refusals
            else f"No fix was handed in. {ending.detail}"
        )
        self._keep_unfinished(why, counts_as_failed=ending.reason == "finished")
        if has_left and (self._submissions.refusals or ending.reason == "finished"):
            return RoundEnded(outcome="refused", summary=one_line(why, 500))
        return round_ended(ending, "refused")

    async def _work(self) -> Ending:
        """An agent that leaves without submitting is started again with the refusal."""
        log, submissions = self._log, self._submissions
        model = ModelRunner.of(log.job, log.emit)
        while True:
            ending = await self._run_model(model)
            if submissions.result or ending.reason == "out-of-time":
                return ending
            try:
                if not submissions.has_unjudged_changes():
                    return ending
                await submissions.judge(SubmitArguments(summary=f"Fix: {log.ticket.title}"))
            except ActionError as error:
                return Ending("finished", str(error))
            if submissions.result or not ending.is_unprompted:
                return ending

    async def _run_model(self, model: ModelRunner) -> Ending:
        ticket, given, config = self._log.ticket, self._project.given, self._project.config.fix
        is_opinion = not ticket.finding.expectation
        earlier = [each for each in self._earlier if each.reason and each.outcome != "needless"][
            -EARLIER_SHOWN:
        ]
        prompt = render_prompt(
            "fix_task",
            given,
            ticket=ticket,
            observed=self._submissions.before.verdict.observed,
            screen=screen_text(self._submissions.before),
            rejections=[
                each.text for each in ticket.history if each.kind == "fix-rejected" and not each.is_undone
            ],
            earlier=earlier,
            last_patch=shortened(ticket.patch or "", MOST_PATCH_SHOWN),
            refusal=self._submissions.refusals[-1] if self._submissions.refusals else "",
        )
        tools = [*self._editing.tools(), *submission_tools(self._submissions, is_opinion)]
        tripped = self._sandbox.set_tripwire("agent")
        try:
            return await model.run(
                system=render_prompt("fix", given, config=config, is_opinion=is_opinion),
                prompt=prompt,
                tools=[telling_the_time(each, self._log.deadline) for each in tools],
                deadline=self._log.job.deadline,
                folder=self._fixer_tree.folder,
            )
        finally:
            tripped()

    def _keep_unfinished(self, why: str, counts_as_failed: bool) -> None:
        if self._submissions.result:
            return
        with suppress(ActionError):
            if self._submissions.has_unjudged_changes() or (
                counts_as_failed and not self._submissions.refusals
            ):
                self._log.record("unfinished", why, patch=self._submissions.patch())
        if counts_as_failed or self._submissions.refusals:
            self._log.give_up(why)
