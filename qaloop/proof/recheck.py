"""Replaying known tickets on the base branch, so that the backlog stays true."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from qaloop.core.errors import AppError
from qaloop.core.events import Notice
from qaloop.core.text import one_line
from qaloop.core.tickets import Ticket
from qaloop.engine.run import sharing_a_run
from qaloop.engine.stage import Stage
from qaloop.engine.step_runner import RunOptions
from qaloop.engine.trace import Verdict
from qaloop.proof.backlog import passes_to_close
from qaloop.proof.budget import TimeBudget
from qaloop.proof.filing import Filer, tell_change
from qaloop.proof.proving import MOST_OBSTACLES, MOST_TROUBLES
from qaloop.proof.replay import replay
from qaloop.sandbox.source import Source
from qaloop.tracker.tracker import Tracker


class Recheck:
    """The stage must show the base branch. Each result is stored at once."""

    def __init__(self, stage: Stage, tracker: Tracker, night: int, source: Source | None) -> None:
        self.counts: Counter[str] = Counter()
        """How many tickets were rechecked, closed, reopened, proved and flagged."""
        self._stage, self._tracker, self._night = stage, tracker, night
        self._source = None if stage.is_attached else source
        self._lifecycle = tracker.lifecycle
        self._filer = Filer(stage, tracker, night)
        self._passes: Counter[int] = Counter()
        self._forks: dict[str, list[Ticket]] = defaultdict(list)

    async def run(self, tickets: Sequence[Ticket], budget: TimeBudget) -> None:
        for group in by_replay(self._stage, tickets):
            if budget.is_left():
                await self._settle(group, budget)
        for fork, passing in self._forks.items():
            if budget.is_left():
                await self._close_if_failing_at(fork, passing)

    async def _settle(self, waiting: list[Ticket], budget: TimeBudget) -> None:
        obstacles: Counter[int] = Counter()
        troubles = 0
        while waiting and budget.is_left():
            verdicts = await self._replay(waiting)
            if trouble := next((each for each in verdicts if each.is_drift), None):
                if (troubles := troubles + 1) < MOST_TROUBLES:
                    continue
                self._stage.emit(Notice(text=f"Some tickets could not be rechecked. {trouble.observed}"))
                return
            again, back = [], []
            for ticket, verdict in zip(waiting, verdicts, strict=True):
                if verdict.result == "could-not-run":
                    obstacles[ticket.id] += 1
                    if obstacles[ticket.id] < MOST_OBSTACLES and ticket.state != "closed":
                        again.append(ticket)
                    else:
                        self._could_not_run(ticket, verdict)
                elif verdict.result == "passed":
                    again += self._passed(ticket)
                elif ticket.state == "closed":
                    back.append(ticket)
                else:
                    await self._failed(ticket)
            self.counts["reopened"] += len(await self._filer.reopen(back))
            for ticket in back:
                self._lifecycle.rechecked(ticket.id)
            self.counts["rechecked"] += len(waiting) - len(again)
            waiting = again

    async def _replay(self, tickets: Sequence[Ticket]) -> list[Verdict]:
        flows = [ticket.finding.flow for ticket in tickets]
        options = RunOptions(found_at=tickets[0].finding.url)
        traces = await replay(self._stage, flows, f"rechecking #{tickets[0].id}: {tickets[0].title}", options)
        return [trace.verdict for trace in traces]

    def _could_not_run(self, ticket: Ticket, verdict: Verdict) -> None:
        steps = ticket.finding.flow.steps
        where = f"Step {verdict.step}, {steps[verdict.step - 1]}: " if verdict.step else ""
        was_blocked = any(signal.kind == "blocked-write" for signal in self._stage.driver.signals)
        is_our_doing = was_blocked or verdict.reason == "missing-key"
        # What was seen on a branch may not be on this one yet.
        if is_our_doing or self._unmerged_fork(ticket):
            self._lifecycle.rechecked(ticket.id)
        else:
            why = one_line(where + verdict.observed, 500)
            self._note("flagged", ticket, self._lifecycle.no_longer_applies(ticket.id, why, self._night))

    def _passed(self, ticket: Ticket) -> list[Ticket]:
        """The ticket, if it needs another pass."""
        has_failed_here = ticket.replays and (ticket.failed_commit or not self._stage.commit)
        if ticket.state == "closed":
            self._lifecycle.still_passes(ticket.id, self._stage.commit)
            return []
        if not has_failed_here:
            self._lifecycle.rechecked(ticket.id)
            return []
        self._passes[ticket.id] += 1
        ticket = self._lifecycle.passed_on_base(ticket.id, self._night)
        if ticket.passes < passes_to_close(ticket):
            return [ticket]
        self._lifecycle.rechecked(ticket.id)
        if not (fork := self._unmerged_fork(ticket)):
            self._close(ticket)
        elif fork != self._stage.commit:
            self._forks[fork].append(ticket)
        return []

    async def _failed(self, ticket: Ticket) -> None:
        if ticket.confidence == "opinion":
            filing = await self._filer.prove(ticket, ticket.finding.flow)
            self._note("proved", ticket, filing.result == "filed")
        if self._passes[ticket.id]:
            self._lifecycle.wavered(ticket.id, self._passes[ticket.id], self._night)
        self._lifecycle.failed_on_base(ticket.id, self._stage.commit, self._night)
        if ticket.state == "fixed" and (why := self._why_the_fix_is_lost(ticket)):
            self._note("reopened", ticket, self._lifecycle.lose_fix(ticket.id, why, self._night))

    def _why_the_fix_is_lost(self, ticket: Ticket) -> str | None:
        if not ((source := self._source) and (fix := ticket.fix_commit)):
            return None
        if "merged" in ticket.flags or source.git.is_ancestor(fix, source.base_commit):
            return f"Its fix {fix[:10]} was merged, but its flow still fails."
        if source.git.is_on_a_branch(fix) or source.git.has_copy_on(fix, ticket.fix_branch or ""):
            return None
        return f"No branch holds its fix {fix[:10]} any more, and its flow still fails."

    def _unmerged_fork(self, ticket: Ticket) -> str | None:
        """Where the branch on which it last failed left the base branch, if that branch is still apart."""
        source, commit = self._source, ticket.failed_commit
        if not (source and commit) or source.git.is_ancestor(commit, source.base_commit):
            return None
        return (
            source.git.merge_base(commit, source.base_commit) if source.git.is_on_a_branch(commit) else None
        )

    async def _close_if_failing_at(self, fork: str, passing: list[Ticket]) -> None:
        """Only a fault that the base branch once had can have been mended there."""
        try:
            await self._stage.load(fork)
            for group in by_replay(self._stage, passing):
                for ticket, verdict in zip(group, await self._replay(group), strict=True):
                    if verdict.is_drift:
                        raise AppError(verdict.observed)
                    if verdict.result == "failed":
                        self._close(ticket)
        except AppError as error:
            self._stage.emit(Notice(text=f"Some tickets could not be rechecked at {fork[:10]}. {error}"))

    def _close(self, ticket: Ticket) -> None:
        base = self._source.base_commit if self._source else None
        where = f" on {self._source.base_branch or 'HEAD'} at {base[:10]}" if self._source and base else ""
        why = f"Its flow passes{where}, {ticket.passes} times in a row."
        self._note("closed", ticket, self._lifecycle.close(ticket.id, why, base, self._night))

    def _note(self, what: str, ticket: Ticket, has_changed: bool) -> None:
        if has_changed:
            self.counts[what] += 1
            tell_change(self._stage.emit, self._tracker.tickets.get(ticket.id))


def by_replay(stage: Stage, tickets: Sequence[Ticket]) -> list[list[Ticket]]:
    """No resizing here: what closes a ticket is its flow exactly as it is stored."""
    groups: dict[object, list[Ticket]] = defaultdict(list)
    for place, group in enumerate(sharing_a_run(stage, tickets, lambda ticket: ticket.finding.flow)):
        for ticket in group:
            groups[place, ticket.finding.flow.condition].append(ticket)
    return list(groups.values())
