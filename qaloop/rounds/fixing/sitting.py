"""The model at work on one ticket. Whatever it leaves in the work tree is judged, handed in or not."""

import time
from contextlib import suppress

from qaloop.agents.protocol import Ending
from qaloop.core.errors import ActionError
from qaloop.core.events import RoundEnded
from qaloop.core.prompts import render_prompt
from qaloop.core.text import one_line, shortened
from qaloop.gate.bench import Bench
from qaloop.gate.rig import Rig
from qaloop.gate.sight import Sight
from qaloop.rounds.briefing import Consultant
from qaloop.rounds.endings import round_ended
from qaloop.rounds.fixing.case import Case
from qaloop.rounds.fixing.desk import Desk, screen_text
from qaloop.sandbox.sandbox import Sandbox
from qaloop.tools.fixing import HandingIn, handing_in_tools
from qaloop.tools.workshop import Workshop

MOST_PATCH_SHOWN = 4000
EARLIER_SHOWN = 3


class Sitting:
    def __init__(self, case: Case, rig: Rig, sandbox: Sandbox, before: Sight) -> None:
        """`sandbox` is the fixer's own, with the base prepared."""
        self._case, self._sandbox, self._project = case, sandbox, rig.grounds.project
        self._bench = Bench(rig.grounds.ledger, sandbox.work_tree.top, rig.grounds.base)
        self._workshop = Workshop(sandbox, self._bench, rig.grounds, case.emit)
        self._desk = Desk(case, rig, self._bench, self._workshop, before)
        self._earlier = case.tracker.attempts.of_ticket(case.ticket.id)

    async def hold(self) -> RoundEnded:
        began = time.monotonic()
        try:
            ending = await self._work()
        except BaseException:
            is_out_of_time = time.monotonic() - began > self._case.job.limit.total_seconds() / 2
            self._keep_unfinished("The round was ended first.", counts_as_failed=is_out_of_time)
            raise
        if self._desk.result:
            outcome, summary = self._desk.result
            return RoundEnded(outcome=outcome, summary=one_line(summary, 500))
        has_left = ending.reason in ("finished", "gave-up")
        why = self._desk.refusals[-1] if self._desk.refusals else f"No fix was handed in. {ending.detail}"
        self._keep_unfinished(why, counts_as_failed=ending.reason == "finished")
        if has_left and (self._desk.refusals or ending.reason == "finished"):
            return RoundEnded(outcome="refused", summary=one_line(why, 500))
        return round_ended(ending, "refused")

    async def _work(self) -> Ending:
        """An agent that leaves without handing in is started again with the refusal."""
        case, desk = self._case, self._desk
        consultant = Consultant.of(case.job, case.emit)
        while True:
            ending = await self._consult(consultant)
            if desk.result or ending.reason == "out-of-time":
                return ending
            try:
                if not desk.has_news():
                    return ending
                await desk.judge(HandingIn(summary=f"Fix: {case.ticket.title}"))
            except ActionError as error:
                return Ending("finished", str(error))
            if desk.result or not ending.is_unprompted:
                return ending

    async def _consult(self, consultant: Consultant) -> Ending:
        ticket, given, config = self._case.ticket, self._project.given, self._project.config.fix
        is_opinion = not ticket.finding.expectation
        earlier = [each for each in self._earlier if each.reason and each.outcome != "needless"][
            -EARLIER_SHOWN:
        ]
        prompt = render_prompt(
            "fix_task",
            given,
            ticket=ticket,
            observed=self._desk.before.verdict.observed,
            screen=screen_text(self._desk.before),
            rejections=[
                each.text for each in ticket.history if each.kind == "fix-rejected" and not each.is_undone
            ],
            earlier=earlier,
            last_patch=shortened(ticket.patch or "", MOST_PATCH_SHOWN),
            refusal=self._desk.refusals[-1] if self._desk.refusals else "",
        )
        tripped = self._sandbox.set_tripwire("agent")
        try:
            return await consultant.consult(
                system=render_prompt("fix", given, config=config, is_opinion=is_opinion),
                prompt=prompt,
                tools=[*self._workshop.tools(), *handing_in_tools(self._desk, is_opinion)],
                deadline=self._case.job.deadline,
                folder=self._bench.folder,
            )
        finally:
            tripped()

    def _keep_unfinished(self, why: str, counts_as_failed: bool) -> None:
        if self._desk.result:
            return
        with suppress(ActionError):
            if self._desk.has_news() or (counts_as_failed and not self._desk.refusals):
                self._case.record("unfinished", why, patch=self._desk.patch())
        if counts_as_failed or self._desk.refusals:
            self._case.give_up(why)
