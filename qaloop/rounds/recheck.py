"""Replay the known tickets on the base branch; then date them, and prune old evidence."""

from collections import Counter
from datetime import timedelta

from qaloop.core.events import CommandEnded, Emit, RoundEnded
from qaloop.core.record import now
from qaloop.core.text import counted
from qaloop.engine.stage import open_stage
from qaloop.proof.background_prover import Prover
from qaloop.proof.backlog import to_recheck, undated
from qaloop.proof.budget import TimeBudget
from qaloop.proof.dating import Dating
from qaloop.proof.recheck import Recheck
from qaloop.rounds.job import Job
from qaloop.tracker.tracker import Tracker

OPENING_SHARE = 1 / 3
"""Of the night. What a long backlog needs beyond that waits for spare time."""
USUAL_BUILDS = 8
"""To date a ticket among a few dozen commits."""


async def run(job: Job, emit: Emit) -> RoundEnded:
    project = job.workspace.project
    tracker = Tracker(project)
    tracker.tickets.prune_evidence(int(project.config.tickets.evidence_mb * 2**20))
    began = tracker.nights.get(job.night).started
    allowed = min(job.limit * 0.9, (job.deadline - now()) * (1 if job.is_spare_time else OPENING_SHARE))
    sentences, budget = [], TimeBudget(allowed)
    if waiting := tracker.unproved.all():
        async with open_stage(job.workspace, emit) as stage:
            prover = Prover(stage, tracker, job.night, is_in_background=False)
            prover.take_what_is_left()
            await prover.finish(now() + allowed / 2)
        judged = counted(len(waiting) - prover.waiting, "report")
        sentences.append(f"Replayed {judged} that an earlier round had stored.")
        allowed = timedelta(seconds=budget.seconds_left)
    if due := to_recheck(tracker, project, began):
        async with open_stage(job.workspace, emit) as stage:
            recheck, budget = Recheck(stage, tracker, job.night, job.workspace.source), TimeBudget(allowed)
            await recheck.run(due, budget)
        sentences.append(_summary(recheck.counts))
    is_cut = not budget.is_left() and bool(to_recheck(tracker, project, began))
    if is_cut:
        sentences.append("The rest wait for spare time.")
    else:
        dated, has_more = await _date(job, emit, tracker, timedelta(seconds=budget.seconds_left))
        sentences += filter(None, [dated])
        is_cut = job.is_spare_time and has_more
    return RoundEnded(
        outcome="cut" if is_cut else "done", summary=" ".join(sentences) or "No ticket was due."
    )


def _summary(counts: Counter[str]) -> str:
    changes = ", ".join(f"{count} {what}" for what, count in counts.items() if count and what != "rechecked")
    return f"Rechecked {counted(counts['rechecked'], 'ticket')}: {changes or 'no change'}."


async def _date(job: Job, emit: Emit, tracker: Tracker, left: timedelta) -> tuple[str, bool]:
    """What came of it, and whether more time would date more."""
    project, source = job.workspace.project, job.workspace.source
    if not (source and (tickets := undated(tracker, project))):
        return "", False
    if not job.is_spare_time:
        left = min(left, project.config.tickets.dating)
        ended = tracker.nights.events(job.night, CommandEnded)
        cost = sum(each.seconds * (1 if each.purpose == "setup" else USUAL_BUILDS) for each in ended)
        if cost > left.total_seconds():
            return "Builds are slow, so dating waits for spare time.", True
    dating = Dating(tracker, job.night, source, tickets)
    if dating.next_commit:
        # A sandbox of its own, so that old commits leave nothing in the one that later rounds use.
        async with open_stage(job.workspace, emit, name="dating") as stage:
            await dating.run(stage, TimeBudget(left))
    searched, has_more = counted(len(tickets), "ticket"), bool(dating.next_commit)
    if not dating.dated:
        return f"Searched the history for {searched}, and found no commit to blame.", has_more
    return f"Found the first bad commit for {dating.dated} of {searched}.", has_more
