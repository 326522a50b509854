"""From findings to tickets: what is known gains an occurrence, and what is new must fail again."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from qaloop.core.events import Emit, FindingDropped, Notice, TicketChanged, TicketFiled
from qaloop.core.evidence import Capture
from qaloop.core.findings import Finding, Fingerprint
from qaloop.core.flow import Flow
from qaloop.core.text import counted, one_line
from qaloop.core.tickets import Proof, Ticket
from qaloop.engine.run import sharing_a_run
from qaloop.engine.stage import Stage
from qaloop.proof import fingerprints
from qaloop.proof.pipeline import examine
from qaloop.proof.proving import Trial, prove
from qaloop.tracker.tracker import Tracker

REPEATING_INPUT = ("script-error", "failed-request")
"""The walkers that know a fault by a message or an address."""
MOST_DROPS = 2
"""A header that fools a walker does so on every page. After this many, it gets no more replays."""
ABOUT_REQUESTS = ("failed-request", "broken-link")


@dataclass(frozen=True)
class Filing:
    result: Literal["filed", "known", "dropped"]
    """`filed` also where a closed ticket is open again."""
    ticket: Ticket | None = None
    detail: str = ""
    """What the replays showed, in a sentence."""
    was_replayed: bool = False
    """Then the app is left just anywhere."""
    is_troubled: bool = False
    """Drift kept it from being judged, so another try may get through."""


class Filer:
    def __init__(self, stage: Stage, tracker: Tracker, night: int | None) -> None:
        self._stage = stage
        self._tracker = tracker
        self._tickets = tracker.tickets
        self._night = night
        self._drops: Counter[Fingerprint] = Counter()

    async def file(
        self, findings: Iterable[Finding], same_as: int | None = None, is_shrunk: bool = False
    ) -> list[Filing]:
        """Answers in their order.

        `same_as` files what is new as a duplicate of that ticket.
        """
        given = [self._with_its_fingerprint(each) for each in findings]
        filings = {finding: filing for finding in given if (filing := self._without_replay(finding))}
        unknown = [finding for finding in dict.fromkeys(given) if finding not in filings]
        for group in sharing_a_run(self._stage, unknown, lambda finding: finding.flow):
            filings |= {finding: filing for finding in group if (filing := self._without_replay(finding))}
            if group := [finding for finding in group if finding not in filings]:
                for finding, trial in zip(group, await examine(self._stage, group, is_shrunk), strict=True):
                    filing = self._store(finding, trial, same_as) if trial.holds else self._drop(trial)
                    filings[finding] = replace(filing, was_replayed=True)
        return [filings[finding] for finding in given]

    def wants_replays(self, finding: Finding) -> bool:
        """False if `file` would answer at once, so that no time need go into shrinking it."""
        ticket = self._ticket_of(finding)
        is_known = ticket and not self._needs_new_proof(ticket)
        return not is_known and self._drops[finding.fingerprint] < MOST_DROPS

    def file_opinion(self, finding: Finding, screenshot: bytes | None, same_as: int | None = None) -> Filing:
        """Nothing is replayed. The finding's flow leads to the screen, and ends in no expectation."""
        return self._add(finding, Proof(commit=self._stage.commit, capture=Capture(screenshot)), same_as)

    async def prove(self, ticket: Ticket, flow: Flow) -> Filing:
        """Makes `flow` the ticket's own, if its last step fails from clean starts."""
        [trial] = await prove(self._stage, [ticket.finding.model_copy(update={"flow": flow})])
        if not trial.holds:
            return Filing("dropped", ticket, trial.why_not)
        ticket = self._tracker.lifecycle.prove(ticket.id, trial.finding, self._proof(trial), self._night)
        return Filing("filed", ticket, _detail(trial))

    async def reopen(self, closed: list[Ticket]) -> list[Ticket]:
        """Those of these tickets that fail again, and are now open."""
        trials = await prove(self._stage, [ticket.finding for ticket in closed])
        pairs = zip(closed, trials, strict=True)
        return [
            ticket for ticket, trial in pairs if trial.holds and self._regress(ticket, trial.finding, trial)
        ]

    def _with_its_fingerprint(self, finding: Finding) -> Finding:
        if not (finding.walker or finding.rule_steps):
            return _known_by(finding, fingerprints.of_steps(finding.flow))
        ticket = self._tickets.with_fingerprint(mark := finding.fingerprint)
        if ticket and ticket.state == "dismissed" and ticket.finding.doubt and finding.backing:
            # To dismiss what the app may mean says nothing of a like fault that it cannot mean.
            return _known_by(finding, mark.model_copy(update={"observed": f"{mark.observed}, for certain"}))
        return finding

    def _without_replay(self, finding: Finding) -> Filing | None:
        ticket = self._ticket_of(finding)
        if ticket and not self._needs_new_proof(ticket):
            if ticket.duplicate_of and self._tickets.get(ticket.duplicate_of).state == "closed":
                doubt = (
                    f"#{ticket.id} was seen again, though its original, #{ticket.duplicate_of}, is closed."
                )
                self._stage.emit(Notice(text=f"{doubt} `qaloop ticket {ticket.id} reopen` parts them."))
            return Filing("known", self._tickets.seen_again(ticket.id, finding))
        if self._drops[finding.fingerprint] >= MOST_DROPS:
            return Filing("dropped", detail="It was replayed and dropped before.")
        return None

    def _ticket_of(self, finding: Finding) -> Ticket | None:
        marks = filter(None, (finding.fingerprint, fingerprints.of_culprit(finding), finding.untraced))
        ticket = next(filter(None, map(self._tickets.with_fingerprint, marks)), None)
        if not ticket and finding.walker in REPEATING_INPUT:
            earlier = self._tickets.in_states()
            ticket = next(
                (each for each in earlier if fingerprints.differ_only_by_input(finding, each.finding)), None
            )
        if ticket or finding.untraced or finding.walker not in ABOUT_REQUESTS:
            return ticket
        # No traceback was read this time, as with an app that qaloop did not start.
        traced = (each for each in self._tickets.in_states() if each.finding.untraced == finding.fingerprint)
        return next(traced, None)

    def _store(self, as_seen: Finding, trial: Trial, same_as: int | None) -> Filing:
        finding = trial.finding
        if trial.failure and finding.flow != as_seen.flow and not trial.blames_a_step:
            # Fewer steps may end on another page.
            finding = finding.model_copy(update={"url": trial.failure.url})
        if trial.failure and not (finding.walker or finding.rule_steps):
            fingerprint = fingerprints.of_flow(
                finding.flow, trial.failure.url, trial.failure.verdict.observed
            )
            finding = _known_by(finding, fingerprint)
        ticket = self._ticket_of(as_seen)
        ticket = ticket or self._tickets.with_fingerprint(finding.fingerprint)
        if not ticket:
            alias = fingerprints.of_culprit(as_seen) or as_seen.fingerprint
            filing = self._add(self._told_apart(finding), self._proof(trial), same_as, alias)
            return replace(filing, detail=_detail(trial))
        is_renewed = self._needs_new_proof(ticket)
        is_reopened = is_renewed and self._regress(ticket, finding, trial)
        if is_renewed and not is_reopened:
            self._tracker.lifecycle.prove(ticket.id, finding, self._proof(trial), self._night)
        ticket = self._tickets.seen_again(ticket.id, _known_by(finding, as_seen.fingerprint))
        return Filing("filed" if is_reopened else "known", ticket, _detail(trial))

    def _told_apart(self, finding: Finding) -> Finding:
        """Two controls with no words of their own may be described alike, and would look filed twice."""
        element = one_line(finding.fingerprint.template.partition("\n")[0].rpartition(" > ")[2], 40)
        titles = (ticket.title for ticket in self._tickets.in_states("open", "fixed"))
        if finding.walker and element and finding.title in titles:
            return finding.model_copy(update={"title": f"{finding.title} ({element})"})
        return finding

    def _add(
        self, finding: Finding, proof: Proof, same_as: int | None, alias: Fingerprint | None = None
    ) -> Filing:
        ticket, is_new = self._tickets.file(finding, proof, self._night, same_as, alias)
        if is_new and not ticket.duplicate_of:
            self._stage.emit(TicketFiled(ticket=ticket.id, title=ticket.title, severity=ticket.severity))
        return Filing("filed" if is_new else "known", ticket)

    def _regress(self, ticket: Ticket, finding: Finding, trial: Trial) -> bool:
        is_reopened = self._tracker.lifecycle.regress(ticket.id, finding, self._proof(trial), self._night)
        if is_reopened:
            tell_change(self._stage.emit, self._tickets.get(ticket.id))
        return is_reopened

    def _drop(self, trial: Trial) -> Filing:
        if trial.is_troubled:
            self._stage.emit(Notice(text=f"Some findings could not be judged. {trial.troubles[-1]}"))
        else:
            self._drops[trial.finding.fingerprint] += 1
        self._stage.emit(
            FindingDropped(title=trial.finding.title, reason=trial.why_not, is_unjudged=trial.is_unjudged)
        )
        return Filing("dropped", detail=trial.why_not, is_troubled=trial.is_troubled)

    def _proof(self, trial: Trial) -> Proof:
        commit = self._stage.commit
        base = self._tracker.nights.get(self._night).commit if self._night else commit
        return trial.proof(commit, is_on_base=commit in (None, base) or not base)

    def _needs_new_proof(self, ticket: Ticket) -> bool:
        if ticket.commit and self._stage.is_attached:
            return False  # That app may well run older code.
        return ticket.state == "closed" or (ticket.state == "open" and "stale" in ticket.flags)


def tell_change(emit: Emit, ticket: Ticket) -> None:
    emit(TicketChanged(ticket=ticket.id, title=ticket.title, text=ticket.history[-1].text))


def _known_by(finding: Finding, fingerprint: Fingerprint) -> Finding:
    return finding.model_copy(update={"fingerprint": fingerprint})


def _detail(trial: Trial) -> str:
    observed = trial.failure.verdict.observed.rstrip(".") if trial.failure else ""
    steps = counted(len(trial.flow.steps) - 1, "step")
    return f"After {steps} it failed in {trial.failures} of {trial.replays} replays: {observed}."
