"""A model fixes one ticket. The harness judges its patch, and alone commits it."""

from qaloop.core.errors import UsageError
from qaloop.core.events import Emit, Notice, RoundEnded
from qaloop.core.text import one_line
from qaloop.core.tickets import Ticket
from qaloop.gate.rig import Rig, open_rig
from qaloop.gate.sight import Sight, take_sight
from qaloop.proof.backlog import passes_to_close
from qaloop.rounds.fixing.carry import carry_over
from qaloop.rounds.fixing.case import Case
from qaloop.rounds.fixing.sitting import Sitting
from qaloop.rounds.job import Job
from qaloop.sandbox.sandbox import Sandbox
from qaloop.tracker.tracker import Tracker


async def run(job: Job, emit: Emit) -> RoundEnded:
    if not (job.commit and job.branch):
        raise UsageError("A fix needs a git repository with a commit.")
    tracker = Tracker(job.workspace.project)
    async with open_rig(job.workspace, job.commit, emit) as rig:
        if job.ticket is None:
            return await carry_over(job, rig, tracker, emit) or await _gate_is_red(rig, emit)
        return await _fix(Case(job, tracker, tracker.tickets.get(job.ticket), emit), rig)


async def _fix(case: Case, rig: Rig) -> RoundEnded:
    base = rig.grounds.base
    if commit := case.adopt_lost_commit(rig.grounds.ledger, base):
        return RoundEnded(outcome="committed", summary=f"Committed {commit[:10]} to {case.job.branch}.")
    if not (await rig.gate(base)).passed:
        return await _gate_is_red(rig, case.emit)
    await rig.load(base)
    before = await _see_the_bug(rig, case.ticket)
    if why := _nothing_to_fix(case.ticket, before, base):
        case.record("needless", why)
        return RoundEnded(outcome="refused", summary=one_line(why, 500))
    case.before = before.picture
    rig.stage.sandbox.stop()  # An app with a fixed port would be in the way of the fixer's commands.
    sandbox = Sandbox(case.job.workspace, "fix", case.emit)
    try:
        await sandbox.prepare(base)
        return await Sitting(case, rig, sandbox, before).hold()
    finally:
        sandbox.stop()


async def _see_the_bug(rig: Rig, ticket: Ticket) -> Sight:
    """The first replay that fails, or else the last."""
    finding = ticket.finding
    replays = passes_to_close(ticket) if ticket.confidence == "flaky" else 1
    for condition in list(dict.fromkeys([finding.flow.condition, *finding.conditions])) * replays:
        sight = await take_sight(rig.stage, finding, condition)
        if sight.verdict.result == "failed" or not finding.expectation:
            break
    return sight


def _nothing_to_fix(ticket: Ticket, before: Sight, base: str) -> str | None:
    verdict = before.verdict
    if verdict.result == "could-not-run":
        return f"The ticket's steps cannot be run at {base[:10]}. Step {verdict.step}: {verdict.observed}"
    if verdict.result == "passed" and ticket.finding.expectation:
        return f"The ticket's flow already passes at {base[:10]}, so there is nothing to fix."
    return None


async def _gate_is_red(rig: Rig, emit: Emit) -> RoundEnded:
    told = (await rig.gate(rig.grounds.base)).observed
    text = f"The gate is already red at {rig.grounds.base[:10]}, so this night only looks. {told}"
    emit(Notice(text=text))
    return RoundEnded(outcome="refused", summary="The gate is already red.", is_final=True)
