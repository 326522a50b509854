"""Records in the tracker what comes of each try at one ticket's fix, and commits the one that passes."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from qaloop.core.attempts import AttemptFacts, AttemptOutcome, Work
from qaloop.core.events import Emit, FixCommitted
from qaloop.core.receipt import Receipt
from qaloop.core.record import now
from qaloop.core.text import one_line, printable
from qaloop.core.tickets import Ticket
from qaloop.gate.diff_checks.hygiene import masked
from qaloop.gate.fix_commits import commit_message
from qaloop.gate.judge import Judgement
from qaloop.rounds.job import Job
from qaloop.rounds.own_time import OwnTime
from qaloop.sandbox.scratch_repo import ScratchRepo
from qaloop.tracker.tracker import Tracker


@dataclass
class AttemptLog:
    job: Job
    tracker: Tracker
    ticket: Ticket
    emit: Emit
    own_time: OwnTime
    before: bytes | None = None

    def deadline(self) -> datetime:
        """When the round is ended, if it runs no further command."""
        return min(self.job.deadline, now() + self.job.limit - timedelta(seconds=self.own_time.seconds()))

    def record(
        self,
        outcome: AttemptOutcome,
        reason: str,
        *,
        patch: str = "",
        judgement: Judgement | None = None,
        summary: str = "",
        commit: str | None = None,
    ) -> None:
        facts = AttemptFacts(
            ticket=self.ticket.id,
            night=self.job.night,
            outcome=outcome,
            summary=masked(one_line(summary)),
            reason=masked(printable(reason)),
            receipt=judgement.receipt if judgement else None,
            commit=commit,
            branch=self.job.branch if commit else None,
        )
        work = (
            Work(judgement.patch, self.before, judgement.after)
            if judgement
            else Work(masked(patch), self.before)
        )
        self.tracker.attempts.record(facts, work)
        if work.patch and not commit:
            self.tracker.tickets.record_attempt(
                self.ticket.id, work.patch, facts.receipt or Receipt(checks=())
            )

    def give_up(self, why: str, is_final: bool = False) -> None:
        """Counts the round as failed. After a final failure, or a few, the ticket waits for a person."""
        self.tracker.tickets.record_failed_fix(
            self.ticket.id, masked(one_line(why, 500)), self.job.night, is_final
        )

    def commit(self, repo: ScratchRepo, base: str, judgement: Judgement, summary: str) -> str:
        number, branch = self.ticket.id, self.job.branch or ""
        commit = repo.commit(judgement.tree, base, commit_message(summary, self.ticket, judgement.receipt))
        # Stored first, so that `adopt_lost_commits` can finish this after a crash.
        self.tracker.tickets.record_attempt(number, judgement.patch, judgement.receipt)
        repo.deliver(commit, branch)
        self.tracker.tickets.record_fix(
            number, judgement.patch, judgement.receipt, commit, branch, self.job.night
        )
        self.record("committed", "", judgement=judgement, summary=summary, commit=commit)
        self.emit(FixCommitted(ticket=number, commit=commit, branch=branch))
        return commit
