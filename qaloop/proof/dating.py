"""Finding the commit with which each ticket's flow began to fail."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from qaloop.core.events import Progress
from qaloop.core.text import counted
from qaloop.core.tickets import Probe, Ticket
from qaloop.engine import drift
from qaloop.engine.run import run_flows
from qaloop.engine.stage import Stage
from qaloop.engine.trace import Trace
from qaloop.proof.budget import TimeBudget
from qaloop.proof.filing import tell_change
from qaloop.proof.recheck import by_replay
from qaloop.proof.replay import TICKET
from qaloop.sandbox.source import Source
from qaloop.tracker.tracker import Tracker

MOST_PROBES = 30
"""A thousand commits need twenty. A ticket that needs more lies among commits that do not build."""
PROBES: dict[str, Probe] = {"passed": "good", "failed": "bad", "could-not-run": "skip"}


@dataclass(frozen=True)
class Bisection:
    """How far a ticket's bisection has come."""

    next_commit: str | None = None
    first_bad: str | None = None
    text: str = ""
    """The conclusion, once there is no next commit."""


def bisection_of(source: Source, ticket: Ticket) -> Bisection:
    line = source.git.first_parents(ticket.commit or "")
    if not line:
        return Bisection(text="It cannot be dated: the commit on which it was seen is gone.")
    found = _bisection_on(source, line, ticket)
    # The merge is only where it came in. The branch that was merged has the commit that made it.
    while found.first_bad and len(sides := source.git.parents(found.first_bad)) == 2:
        merge = found.first_bad
        if _probes(ticket).get(sides[0]) != "good":
            break
        found = _bisection_on(
            source, [merge, *source.git.first_parents(sides[1], sides[0]), sides[0]], ticket
        )
        if found.first_bad == merge:
            break
    return found


def _probes(ticket: Ticket) -> dict[str, Probe]:
    known: dict[str, Probe] = {ticket.last_good_commit: "good"} if ticket.last_good_commit else {}
    return known | dict(ticket.probes)


def _bisection_on(source: Source, line: list[str], ticket: Ticket) -> Bisection:
    known = _probes(ticket)
    probes = {place: known[commit] for place, commit in enumerate(line) if commit in known}
    if len(ticket.probes) < MOST_PROBES and (place := next_to_try(len(line), probes)) is not None:
        return Bisection(next_commit=line[place])
    bad, good = bounds(probes)
    commit = source.git.describe(line[bad])
    if good is None:
        return Bisection(
            text=f"It fails as far back as {commit}, and passes on no earlier commit that was tried."
        )
    doubt = (
        f" The {counted(good - bad - 1, 'commit')} before it could not be tried." if good - bad > 1 else ""
    )
    return Bisection(first_bad=line[bad], text=f"It began to fail with {commit}.{doubt}")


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

    async def run(self, stage: Stage, budget: TimeBudget) -> None:
        """Begins no commit that would likely outlast the budget. Raises if the machine is in trouble."""
        for number in list(self._wanted):
            if stage.missing_key(self._tracker.tickets.get(number).finding.flow):
                del self._wanted[number]
        last_took = 0.0
        while (commit := self.next_commit) and budget.seconds_left > last_took:
            tickets = [
                self._tracker.tickets.get(number) for number, at in self._wanted.items() if at == commit
            ]
            groups = by_replay(stage, tickets)
            for place, group in enumerate(groups):
                if not budget.is_left():
                    return
                traces = await self._probe(stage, commit, group)
                last_took = last_took if place else traces[0].seconds
                if traces[0].verdict.reason == "no-start":
                    rest = [ticket for each in groups[place:] for ticket in each]
                    self._note(stage, commit, rest, ["skip"] * len(rest))
                    break
                self._note(stage, commit, group, [PROBES[trace.verdict.result] for trace in traces])

    async def _probe(self, stage: Stage, commit: str, group: list[Ticket]) -> list[Trace]:
        """An old commit may well not build, crash, or have another login. Such a one is skipped."""
        flows = [each.finding.flow for each in group]
        stage.emit(Progress(doing=f"dating #{group[0].id}: {group[0].title}", condition=flows[0].condition))
        traces = await run_flows(stage, flows, TICKET, commit)
        verdict = traces[0].verdict
        if verdict.reason == "disk-full" or (verdict.is_drift and drift.slowdown() > drift.STARVED):
            raise verdict.error(verdict.observed)
        return traces

    def _note(self, stage: Stage, commit: str, tickets: list[Ticket], probes: Sequence[Probe]) -> None:
        for ticket, probe in zip(tickets, probes, strict=True):
            is_on_base = probe == "bad" and self._source.git.is_ancestor(commit, self._source.base_commit)
            if is_on_base and "branch-only" in ticket.flags:
                self._tracker.lifecycle.failed_on_base(ticket.id, commit, self._night)
            if self._advance(self._tracker.lifecycle.probed(ticket.id, commit, probe)):
                tell_change(stage.emit, self._tracker.tickets.get(ticket.id))

    def _advance(self, ticket: Ticket) -> bool:
        """Whether its first bad commit is now known."""
        now = bisection_of(self._source, ticket)
        if now.next_commit:
            self._wanted[ticket.id] = now.next_commit
            return False
        self._wanted.pop(ticket.id, None)
        self._tracker.lifecycle.date(ticket.id, now.first_bad, now.text, self._night)
        self.dated += bool(now.first_bad)
        return bool(now.first_bad)


def bounds(probes: Mapping[int, Probe]) -> tuple[int, int | None]:
    """The oldest bad commit since the newest good one, and that good one if it is known.

    Commits are places in a list, newest first, and the one at 0 fails.
    """
    good = min((place for place, probe in probes.items() if probe == "good" and place), default=None)
    newer = (place for place, probe in probes.items() if probe == "bad" and (good is None or place < good))
    return max(newer, default=0), good


def next_to_try(count: int, probes: Mapping[int, Probe]) -> int | None:
    """None once no commit can tell more."""
    bad, edge = bounds(probes)
    if edge is None:
        # Most bugs are young, and old commits are the likeliest not to build: so go back in doubling strides.
        strides = (*(2**power for power in range(count.bit_length())), count - 1)
        if untried := [place for place in strides if bad < place < count and place not in probes]:
            return untried[0]
        # A stride may have passed over the whole time in which the feature was there and worked.
        skipped = sorted(place for place in probes if place > bad)
        edge = skipped[1] if len(skipped) > 1 else count
    between = (place for place in range(bad + 1, edge) if place not in probes)
    return min(between, key=lambda place: abs(2 * place - bad - edge), default=None)
