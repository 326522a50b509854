"""A model fixes one ticket. The harness judges its patch, and alone commits it."""

from qaloop.core.errors import UsageError
from qaloop.core.events import Emit, FixCommitted, FixRefused, RoundEnded
from qaloop.core.prompts import render_prompt
from qaloop.core.tools import Answer
from qaloop.gate.judge import Judge
from qaloop.gate.message import commit_message
from qaloop.rounds.briefing import consult
from qaloop.rounds.endings import round_ended
from qaloop.rounds.job import Job
from qaloop.sandbox.sandbox import Sandbox
from qaloop.stage.stage import open_stage
from qaloop.tools.files import file_tools
from qaloop.tools.fixing import Declining, Submission, handing_in_tools
from qaloop.tracker.tracker import Tracker

TRIES = 3


async def run(job: Job, emit: Emit) -> RoundEnded:
    project, source, base, branch = job.workspace.project, job.workspace.source, job.commit, job.branch
    if not (source and base and branch and job.ticket):
        raise UsageError("A fix needs a ticket, and a git repository with a commit.")
    tickets = Tracker(project).tickets
    ticket = tickets.get(job.ticket)
    bench = Sandbox(job.workspace, "fix", emit)
    bench.work_tree.check_out(base)
    refusals = 0

    async with open_stage(job.workspace, emit, base) as stage:

        async def submit(given: Submission) -> Answer:
            nonlocal refusals
            if not (patch := bench.work_tree.patch_since(base)):
                return Answer("Nothing has been changed.", is_error=True)
            judgement = await Judge(stage, ticket, base).judge(patch)
            if refusal := judgement.receipt.refusal:
                refusals += 1
                reason = f'Refused at "{refusal.name}". {refusal.observed}'
                tickets.record_attempt(ticket.id, patch, judgement.receipt)
                emit(FixRefused(ticket=ticket.id, reason=reason))
                return Answer(reason, is_error=True, ends_round=refusals == TRIES)
            work_tree = stage.sandbox.work_tree
            message = commit_message(given.summary, ticket, judgement.receipt)
            commit = work_tree.reworded(judgement.commit, message)
            source.receive(work_tree.top, commit, branch)
            tickets.record_fix(ticket.id, patch, judgement.receipt, commit, branch)
            emit(FixCommitted(ticket=ticket.id, commit=commit, branch=branch))
            return Answer(f"Committed {commit[:10]} to {branch}.", ends_round=True)

        async def decline(given: Declining) -> Answer:
            return Answer(f"The model declined: {given.reason}", ends_round=True)

        ending = await consult(
            job,
            emit,
            system=render_prompt("fix", project.given, config=project.config.fix),
            prompt=render_prompt("fix_task", project.given, ticket=ticket),
            tools=[*file_tools(bench.code), *handing_in_tools(submit, decline)],
            folder=bench.code,
        )
    return round_ended(ending, "committed" if tickets.get(ticket.id).state == "fixed" else "refused")
