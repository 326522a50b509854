"""Finding the commit with which each ticket's flow began to fail."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from qaloop.core.errors import AppError
from qaloop.core.text import counted
from qaloop.core.tickets import Probe, Ticket
from qaloop.engine import drift
from qaloop.engine.drift import Drift
from qaloop.engine.stage import Stage
from qaloop.proof.bisecting import bounds, next_to_try
from qaloop.proof.budget import Budget
from qaloop.proof.recheck import by_replay
from qaloop.proof.replay import Replay
from qaloop.proof.telling import tell_change
from qaloop.sandbox.source import Source
from qaloop.tracker.tracker import Tracker

MOST_PROBES = 30
"""A thousand commits need twenty. A ticket that needs more lies among commits that do not build."""
PROBES: dict[str, Probe] = {"passed": "good", "failed": "bad", "could-not-run": "skip"}


@dataclass(frozen=True)
class Standing:
    next_commit: str | None = None
    first_bad: str | None = None
    text: str = ""
    """The conclusion, once there is no next commit."""


def standing(source: Source, ticket: Ticket) -> Standing:
    line = source.git.first_parents(ticket.commit or "")
    if not line:
        return Standing(text="It cannot be dated: the commit on which it was seen is gone.")
    found = _standing_on(source, line, ticket)
    # The merge is only where it came in. The branch that was merged has the commit that made it.
    while found.first_bad and len(sides := source.git.parents(found.first_bad)) == 2:
        merge = found.first_bad
        if _probes(ticket).get(sides[0]) != "good":
            break
        found = _standing_on(source, [merge, *source.git.first_parents(sides[1], sides[0]), sides[0]], ticket)
        if found.first_bad == merge:
            break
    return found


def _probes(ticket: Ticket) -> dict[str, Probe]:
    known: dict[str, Probe] = {ticket.last_good_commit: "good"} if ticket.last_good_commit else {}
    return known | dict(ticket.probes)


def _standing_on(source: Source, line: list[str], ticket: Ticket) -> Standing:
    known = _probes(ticket)
    probes = {place: known[commit] for place, commit in enumerate(line) if commit in known}
    if len(ticket.probes) < MOST_PROBES and (place := next_to_try(len(line), probes)) is not None:
        return Standing(next_commit=line[place])
    bad, good = bounds(probes)
    commit = source.git.describe(line[bad])
    if good is None:
        return Standing(
            text=f"It fails as far back as {commit}, and passes on no earlier commit that was tried."
        )
    doubt = (
        f" The {counted(good - bad - 1, 'commit')} before it could not be tried." if good - bad > 1 else ""
    )
    return Standing(first_bad=line[bad], text=f"It began to fail with {commit}.{doubt}")


class Dating:
    """Each build answers for every ticket that wants it, and what it showed is stored at once."""

    def __init__(self, tracker: Tracker, night: int, source: Source, tickets: Sequence[Ticket]) -> None:
        self.dated = 0
        self._tracker, self._night, self._source = tracker, night, source
        self._wanted: dict[int, str] = {}
        for ticket in tickets:
            self._advance(ticket)

    @property
    def next_commit(self) -> str | None:
        return next((commit for commit, _ in Counter(self._wanted.values()).most_common(1)), None)

    async def run(self, stage: Stage, budget: Budget) -> None:
        """Begins no commit that would likely outlast the budget. Raises `Drift` rather than guess."""
        last_took = 0.0
        while (commit := self.next_commit) and budget.seconds_left > last_took:
            began = time.monotonic()
            tickets = [
                self._tracker.tickets.get(number) for number, at in self._wanted.items() if at == commit
            ]
            try:
                await stage.load(commit)
                await stage.clean_start(tickets[0].finding.flow.condition)
                last_took = time.monotonic() - began
            except AppError:
                drift.require_room(stage)
                self._note(stage, commit, tickets, ["skip"] * len(tickets))
                continue
            for group in by_replay(stage, tickets):
                if budget.is_left():
                    self._note(stage, commit, group, await self._probe(stage, group))

    async def _probe(self, stage: Stage, group: list[Ticket]) -> list[Probe]:
        replay = Replay(
            stage, [each.finding.flow for each in group], f"dating #{group[0].id}: {group[0].title}"
        )
        try:
            return [PROBES[seen.verdict.result] for seen in await replay.run()]
        except Drift:
            if drift.slowdown() > drift.STARVED:
                raise
            return ["skip"] * len(group)  # An old commit may well crash, or have another login.

    def _note(self, stage: Stage, commit: str, tickets: list[Ticket], probes: Sequence[Probe]) -> None:
        for ticket, probe in zip(tickets, probes, strict=True):
            is_on_base = probe == "bad" and self._source.git.is_ancestor(commit, self._source.base_commit)
            if is_on_base and "branch-only" in ticket.flags:
                self._tracker.lifecycle.failed_on_base(ticket.id, commit, self._night)
            if self._advance(self._tracker.lifecycle.probed(ticket.id, commit, probe)):
                tell_change(stage.emit, self._tracker.tickets.get(ticket.id))

    def _advance(self, ticket: Ticket) -> bool:
        """Whether its first bad commit is now known."""
        now = standing(self._source, ticket)
        if now.next_commit:
            self._wanted[ticket.id] = now.next_commit
            return False
        self._wanted.pop(ticket.id, None)
        self._tracker.lifecycle.date(ticket.id, now.first_bad, now.text, self._night)
        self.dated += bool(now.first_bad)
        return bool(now.first_bad)
