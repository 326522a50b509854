"""The fix round with no ticket: it carries earlier nights' fixes over to this night's branch."""

from qaloop.core.attempts import AttemptFacts, Work
from qaloop.core.events import Emit, Notice, RoundEnded
from qaloop.core.receipt import Receipt
from qaloop.core.text import one_line
from qaloop.gate.commit_runner import CommitRunner
from qaloop.gate.queue import fixes_to_carry
from qaloop.gate.unmerged_fixes import Carried, carry, tip_of
from qaloop.rounds.job import Job
from qaloop.tracker.tracker import Tracker


async def carry_over(job: Job, runner: CommitRunner, tracker: Tracker, emit: Emit) -> RoundEnded | None:
    """None if the gate is already red."""
    repo, branch = runner.baseline.repo, job.branch or ""
    tickets = [each for each in fixes_to_carry(tracker, repo.source) if each.fix_branch != branch]
    if (results := await carry(runner, tickets)) is None:
        return None
    if tip := tip_of(results):
        repo.deliver(tip, branch)
    for each in results:
        _record(each, job, runner, tracker)
        if not each.commit:
            why = f"The fix of ticket {each.ticket.id} on {each.ticket.fix_branch} is not carried over."
            emit(Notice(text=one_line(f"{why} {each.why_not}", 400)))
            tracker.lifecycle.lose_fix(each.ticket.id, one_line(f"{why} {each.why_not}", 400), job.night)
    carried = sum(each.commit is not None for each in results)
    return RoundEnded(
        outcome="done", summary=f"Unmerged fixes carried over to {branch}: {carried} of {len(results)}."
    )


def _record(carried: Carried, job: Job, runner: CommitRunner, tracker: Tracker) -> None:
    ticket, commit, repo = carried.ticket, carried.commit, runner.baseline.repo
    first = next((each for each in reversed(tracker.attempts.of_ticket(ticket.id)) if each.commit), None)
    shown = commit or ticket.fix_commit or ""
    patch = first.patch if first else ticket.patch or ""
    facts = AttemptFacts(
        ticket=ticket.id,
        night=job.night,
        outcome="carried" if commit else "left-behind",
        summary=repo.git.log(shown, max_count=1)[0].subject,
        reason=carried.why_not,
        receipt=ticket.receipt,
        commit=commit,
        branch=job.branch if commit else None,
    )
    pictures = [
        each.read_bytes() if each else None for each in ((first.before, first.after) if first else ())
    ]
    if commit and tracker.tickets.get(ticket.id).state != "open":  # Or a person has rejected it meanwhile.
        receipt = ticket.receipt or Receipt(checks=())
        tracker.tickets.record_fix(ticket.id, patch, receipt, commit, job.branch or "", job.night)
    tracker.attempts.record(facts, Work(patch, *pictures))
