"""From findings to tickets: what is known gains an occurrence, and what is new must fail again."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from qaloop.core.events import FindingDropped, TicketFiled
from qaloop.core.findings import Finding
from qaloop.core.tickets import Ticket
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

    async def file(self, findings: Iterable[Finding]) -> list[Filing]:
        """Replays use the stage, so the caller finds the app wherever the last one left it."""
        filings, unknown = [], []
        for finding in findings:
            if ticket := self._tickets.seen_again(finding.fingerprint, finding.url):
                filings.append(Filing("known", ticket))
            else:
                unknown.append(finding)
        for trials in sharing_replays(unknown):
            await replay_together(self._stage, trials)
            filings += [self._store(trial) if trial.failures else self._drop(trial) for trial in trials]
        return filings

    def _store(self, trial: Trial) -> Filing:
        finding = trial.finding
        ticket, is_new = self._tickets.file(finding, trial.proof(self._stage.commit), self._night)
        if is_new:
            self._stage.emit(TicketFiled(ticket=ticket.id, title=finding.title, severity=finding.severity))
        return Filing("filed" if is_new else "known", ticket, trial.failures[0].observed)

    def _drop(self, trial: Trial) -> Filing:
        stuck = next((each for each in trial.verdicts if each.result == "could-not-run"), None)
        reason = (
            f"Its steps could not be replayed: {stuck.observed}"
            if stuck
            else f"It did not happen again in {len(trial.verdicts)} replays from a clean start."
        )
        self._stage.emit(FindingDropped(title=trial.finding.title, reason=reason))
        return Filing("dropped", detail=reason)
