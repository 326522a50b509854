"""Cherry-picks the unmerged fixes of earlier nights, so that there is one branch to merge."""

from dataclasses import dataclass

from qaloop.core.errors import AppError
from qaloop.core.tickets import Ticket
from qaloop.engine.run import run_flow
from qaloop.engine.step_runner import RunOptions
from qaloop.gate.commit_runner import CommitRunner


@dataclass(frozen=True)
class Carried:
    ticket: Ticket
    commit: str | None
    """None if it is left behind."""
    why_not: str = ""


async def carry(runner: CommitRunner, tickets: list[Ticket]) -> list[Carried] | None:
    """What became of each fix that the base lacks. The last commit has passed the gate and every flow.

    All are tried together, which is one build and one gate. Only if that fails are they tried one by one.
    None if the base's own gate is red, for which no fix is to blame.
    """
    together = _cherry_picked(runner, tickets, runner.baseline.base)
    if not await _why_not(runner, together):
        return together
    if not (await runner.gate(runner.baseline.base)).passed:
        return None
    results: list[Carried] = []
    for ticket in tickets:
        for each in _cherry_picked(runner, [ticket], tip_of(results) or runner.baseline.base):
            why = each.commit and await _why_not(runner, [*results, each])
            results.append(Carried(ticket, None, why) if why else each)
    return results


def tip_of(results: list[Carried]) -> str | None:
    return next((each.commit for each in reversed(results) if each.commit), None)


def _cherry_picked(runner: CommitRunner, tickets: list[Ticket], onto: str) -> list[Carried]:
    results = []
    for ticket in tickets:
        commit = runner.baseline.repo.cherry_pick(ticket.fix_commit or "", onto)
        if commit != onto:
            results.append(
                Carried(ticket, commit, "" if commit else "It conflicts with what has changed since.")
            )
        onto = commit or onto
    return results


async def _why_not(runner: CommitRunner, results: list[Carried]) -> str | None:
    if not (tip := tip_of(results)):
        return None
    try:
        await runner.load(tip)
        for ticket in (each.ticket for each in results if each.commit):
            trace = await run_flow(runner.stage, ticket.finding.flow, RunOptions("ticket"))
            if not trace.passed:
                return f"With it, the flow of ticket {ticket.id} does not pass: {trace.verdict.observed}"
        gate = await runner.gate(tip)
    except AppError as error:
        return str(error)
    return None if gate.passed else f"With it, the gate is red: {gate.observed}"
