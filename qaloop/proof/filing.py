"""From findings to tickets: what is known gains an occurrence, and what is new must fail again."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from qaloop.core.events import FindingDropped, TicketFiled
from qaloop.core.evidence import Capture
from qaloop.core.findings import Finding
from qaloop.core.tickets import Proof, Ticket
from qaloop.proof.replaying import Trial, replay_together, sharing_replays
from qaloop.stage.stage import Stage
from qaloop.tracker.tracker import Tracker


@dataclass(frozen=True)
class Filing:
    result: Literal["filed", "known", "dropped"]
    ticket: Ticket | None = None
    detail: str = ""


class Filer:
    def __init__(self, stage: Stage, tracker: Tracker, night: int | None) -> None:
        self._stage = stage
        self._tickets = tracker.tickets
        self._night = night

    async def file(self, findings: Iterable[Finding], same_as: int | None = None) -> list[Filing]:
        """Replays use the stage, so the caller finds the app wherever the last one left it."""
        filings, unknown = [], []
        for finding in findings:
            if ticket := self._tickets.with_fingerprint(finding.fingerprint):
                filings.append(Filing("known", self._tickets.seen_again(ticket.id, finding)))
            else:
                unknown.append(finding)
        for trials in sharing_replays(unknown):
            await replay_together(self._stage, trials)
            filings += [
                self._store(trial, same_as) if trial.failures else self._drop(trial) for trial in trials
            ]
        return filings

    def file_opinion(self, finding: Finding, screenshot: bytes | None, same_as: int | None = None) -> Filing:
        """Nothing is replayed. The finding's flow leads to the screen, and ends in no expectation."""
        return self._add(finding, Proof(commit=self._stage.commit, capture=Capture(screenshot)), same_as)

    def _store(self, trial: Trial, same_as: int | None) -> Filing:
        return self._add(trial.finding, trial.proof(self._stage.commit), same_as)

    def _add(self, finding: Finding, proof: Proof, same_as: int | None) -> Filing:
        ticket, is_new = self._tickets.file(finding, proof, self._night, same_as)
        if is_new and not same_as:
            self._stage.emit(TicketFiled(ticket=ticket.id, title=finding.title, severity=finding.severity))
        return Filing("filed" if is_new else "known", ticket)

    def _drop(self, trial: Trial) -> Filing:
        stuck = next((each for each in trial.verdicts if each.result == "could-not-run"), None)
        reason = (
            f"Its steps could not be replayed: {stuck.observed}"
            if stuck
            else f"It did not happen again in {len(trial.verdicts)} replays from a clean start."
        )
        self._stage.emit(FindingDropped(title=trial.finding.title, reason=reason))
        return Filing("dropped", detail=reason)
