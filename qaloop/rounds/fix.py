"""A model fixes one ticket. The harness judges its patch, and alone commits it."""

import time

from qaloop.core.errors import UsageError
from qaloop.core.events import Emit, Event, FixCommitted, Notice, RoundEnded
from qaloop.core.text import one_line
from qaloop.core.tickets import Ticket
from qaloop.gate.commit_runner import CommitRunner, open_commit_runner
from qaloop.gate.fix_commits import adopt_lost_commits
from qaloop.gate.merging import update_branches
from qaloop.gate.observation import Observation, observe
from qaloop.proof.backlog import replays_to_judge
from qaloop.rounds.fixing.attempt_log import AttemptLog
from qaloop.rounds.fixing.carry_over import carry_over
from qaloop.rounds.fixing.fix_attempt import FixAttempt
from qaloop.rounds.job import Job
from qaloop.rounds.own_time import OwnTime
from qaloop.sandbox.sandbox import Sandbox
from qaloop.tracker.tracker import Tracker


async def run(job: Job, emit: Emit) -> RoundEnded:
    own_time = OwnTime(time.monotonic)

    def counting(event: Event) -> None:
        own_time.note(event)
        emit(event)

    return await _run(job, counting, own_time)


async def _run(job: Job, emit: Emit, own_time: OwnTime) -> RoundEnded:
    if not (job.commit and job.branch):
        raise UsageError("A fix needs a git repository with a commit.")
    tracker = Tracker(job.workspace.project)
    adopted = adopt_lost_commits(job.workspace.project, tracker, tracker.nights.get(job.night))
    if job.ticket in adopted:
        emit(FixCommitted(ticket=job.ticket, commit=adopted[job.ticket], branch=job.branch))
        return RoundEnded(
            outcome="committed", summary=f"Committed {adopted[job.ticket][:10]} to {job.branch}."
        )
    update_branches(job.workspace.project, tracker, is_between_fixes=True)
    tip = job.workspace.source and job.workspace.source.tip(job.branch)
    async with open_commit_runner(job.workspace, tip or job.commit, emit) as runner:
        if job.ticket is None:
            return await carry_over(job, runner, tracker, emit) or await _gate_is_red(runner, emit)
        return await _fix(AttemptLog(job, tracker, tracker.tickets.get(job.ticket), emit, own_time), runner)


async def _fix(log: AttemptLog, runner: CommitRunner) -> RoundEnded:
    base = runner.baseline.base
    if not (await runner.gate(base)).passed:
        return await _gate_is_red(runner, log.emit)
    if key := runner.stage.missing_key(log.ticket.finding.flow):
        return _needless(log, f"The ticket's flow is skipped for want of {key}, so no fix could be judged.")
    await runner.load(base)
    before = await _reproduce(runner, log.ticket)
    if why := _nothing_to_fix(log.ticket, before, base):
        return _needless(log, why)
    log.before = before.picture
    runner.stage.sandbox.stop()  # An app with a fixed port would be in the way of the fixer's commands.
    sandbox = Sandbox(log.job.workspace, "fix", log.emit)
    try:
        await sandbox.prepare(base)
        return await FixAttempt(log, runner, sandbox, before).run()
    finally:
        sandbox.stop()


def _needless(log: AttemptLog, why: str) -> RoundEnded:
    log.record("needless", why)
    return RoundEnded(outcome="refused", summary=one_line(why, 500))


async def _reproduce(runner: CommitRunner, ticket: Ticket) -> Observation:
    """The first replay that fails, or else the last."""
    finding = ticket.finding
    replays = replays_to_judge(ticket)
    for condition in list(dict.fromkeys([finding.flow.condition, *finding.conditions])) * replays:
        seen = await observe(runner.stage, finding, condition)
        if seen.verdict.result == "failed" or not finding.expectation:
            break
    return seen


def _nothing_to_fix(ticket: Ticket, before: Observation, base: str) -> str | None:
    verdict = before.verdict
    if verdict.result == "could-not-run":
        return f"The ticket's steps cannot be run at {base[:10]}. Step {verdict.step}: {verdict.observed}"
    if verdict.result == "passed" and ticket.finding.expectation:
        return f"The ticket's flow already passes at {base[:10]}, so there is nothing to fix."
    return None


async def _gate_is_red(runner: CommitRunner, emit: Emit) -> RoundEnded:
    told = (await runner.gate(runner.baseline.base)).observed
    text = f"The gate is already red at {runner.baseline.base[:10]}, so this night only looks. {told}"
    emit(Notice(text=text))
    return RoundEnded(outcome="refused", summary="The gate is already red.", is_final=True)
