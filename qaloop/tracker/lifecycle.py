"""What replays and git do to a ticket. Each looks at it afresh, since a person may be triaging meanwhile."""

from qaloop.core.findings import Finding
from qaloop.core.record import now
from qaloop.core.tickets import Probe, Proof, Ticket
from qaloop.tracker.store import (
    NO_FIX,
    Edit,
    TicketStore,
    add_fingerprint,
    add_sighting,
    with_flag,
    without_flags,
    write_files,
)


class Lifecycle:
    def __init__(self, store: TicketStore) -> None:
        self._store = store

    def prove(self, number: int, finding: Finding, proof: Proof, night: int | None) -> Ticket:
        """It has a new flow that fails: it was an opinion, or its steps no longer applied."""
        with self._store.editing(night=night) as edit:
            edit.change(number, "proved", f"It failed in {proof.failures} of {proof.replays} replays.")
            _unflag(edit, edit.get(number))
            _take_proof(edit, number, finding, proof)
            return edit.get(number)

    def regress(self, number: int, finding: Finding, proof: Proof, night: int | None) -> bool:
        """Reopens a closed ticket, with the flow and evidence of its new failure."""
        with self._store.editing(night=night) as edit:
            if (ticket := edit.get(number)).state != "closed":
                return False
            # Closed by a person or only just now, it never went away: no commit brought it back.
            closing = next(
                change for change in reversed(ticket.history) if change.kind in ("closed", "undone")
            )
            had_gone = ticket.passes > 0 and not (
                closing.night == night and finding.url != ticket.finding.url
            )
            flags = {*without_flags(ticket, "stale", "branch-only")}
            flags |= {"regression"} if had_gone else set()
            flags |= set() if proof.is_on_base else {"branch-only"}
            columns = {"state": "open", "flags": sorted(flags), "failed_fixes": 0, **NO_FIX}
            if had_gone:
                edit.change(number, "regressed", f"It fails again{_at(proof.commit)}.", **columns)
            else:
                edit.change(number, "reopened", f"It still fails on {finding.url}.", **columns)
                edit.set(number, last_good_commit=None)
            edit.set(number, patch=None, receipt=None)
            _take_proof(edit, number, finding, proof)
            return True

    def rechecked(self, number: int) -> None:
        with self._store.editing() as edit:
            edit.set(number, rechecked=now())

    def still_passes(self, number: int, commit: str | None) -> None:
        """For a closed ticket."""
        with self._store.editing() as edit:
            edit.set(number, rechecked=now(), passes=edit.get(number).passes + 1, last_good_commit=commit)

    def wavered(self, number: int, passes: int, night: int | None) -> None:
        """On one build it passed that often, and then failed."""
        with self._store.editing(night=night) as edit:
            ticket = edit.get(number)
            edit.set(number, replays=ticket.replays + passes + 1, failures=ticket.failures + 1)
            if ticket.confidence == "proved":
                edit.change(number, "flagged", "It now fails only sometimes.", confidence="flaky")

    def failed_on_base(self, number: int, commit: str | None, night: int | None) -> None:
        with self._store.editing(night=night) as edit:
            _unflag(edit, ticket := edit.get(number))
            flags = without_flags(ticket, "stale", "branch-only")
            edit.set(number, flags=flags, passes=0, failed_commit=commit, rechecked=now())

    def passed_on_base(self, number: int, night: int | None) -> Ticket:
        with self._store.editing(night=night) as edit:
            _unflag(edit, ticket := edit.get(number))
            edit.set(number, passes=ticket.passes + 1)
            return edit.get(number)

    def no_longer_applies(self, number: int, why: str, night: int | None) -> bool:
        """Whether that is news."""
        with self._store.editing(night=night) as edit:
            ticket = edit.get(number)
            edit.set(number, rechecked=now())
            if ticket.state not in ("open", "fixed") or "stale" in ticket.flags:
                return False
            edit.change(
                number, "flagged", f"Its steps no longer apply. {why}", flags=with_flag(ticket, "stale")
            )
            return True

    def close(self, number: int, why: str, commit: str | None, night: int | None) -> bool:
        with self._store.editing(night=night) as edit:
            if edit.get(number).state not in ("open", "fixed"):
                return False
            edit.change(number, "closed", why, state="closed", flags=[])
            edit.set(number, last_good_commit=commit)
            return True

    def lose_fix(self, number: int, why: str, night: int | None) -> bool:
        """Reopens a fixed ticket."""
        with self._store.editing(night=night) as edit:
            if (ticket := edit.get(number)).state != "fixed":
                return False
            edit.change(
                number, "reopened", why, state="open", flags=without_flags(ticket, "merged"), **NO_FIX
            )
            return True

    def hold_fix(self, number: int, why: str) -> None:
        """Reopens a ticket whose fix cannot stay without another one."""
        with self._store.editing() as edit:
            if edit.get(number).state == "fixed":
                edit.change(number, "fix-held", why, state="open", **NO_FIX)

    def restore_fix(self, number: int, commit: str, branch: str) -> None:
        with self._store.editing() as edit:
            if edit.get(number).state in ("open", "fixed"):
                fix = {"state": "fixed", "fix_commit": commit, "fix_branch": branch}
                edit.change(number, "fix-moved", f"Its fix is back on {branch}, as {commit[:10]}.", **fix)

    def fix_moved(self, number: int, commit: str) -> None:
        """Its branch holds it under another id."""
        with self._store.editing() as edit:
            if edit.get(number).state == "fixed":
                edit.set(number, fix_commit=commit)

    def note_on_fix(self, number: int, text: str) -> None:
        with self._store.editing() as edit:
            edit.change(number, "fix-moved", text)

    def fix_merged(self, number: int, text: str) -> None:
        with self._store.editing() as edit:
            edit.change(number, "merged", text, flags=with_flag(edit.get(number), "merged"))

    def fix_not_merged(self, number: int) -> None:
        with self._store.editing() as edit:
            flags = without_flags(ticket := edit.get(number), "merged")
            if ticket.state == "fixed":
                edit.change(number, "unflagged", "The branch that is checked out lacks its fix.", flags=flags)
            else:
                edit.set(number, flags=flags)

    def probed(self, number: int, commit: str, probe: Probe) -> Ticket:
        with self._store.editing() as edit:
            edit.set(number, probes=edit.get(number).probes | {commit: probe})
            return edit.get(number)

    def date(self, number: int, first_bad_commit: str | None, text: str, night: int | None) -> None:
        with self._store.editing(night=night) as edit:
            edit.change(number, "dated", text, is_dated=True, first_bad_commit=first_bad_commit)


def _take_proof(edit: Edit, number: int, finding: Finding, proof: Proof) -> None:
    now_is = edit.get(number)
    kept: dict[str, object] = {"severity": now_is.severity, "category": now_is.category}
    kept |= {"labels": now_is.labels, "backing": finding.backing or now_is.finding.backing}
    counts = {"replays": proof.replays, "failures": proof.failures, "passes": 0}
    edit.set(number, confidence=proof.confidence, rechecked=now(), **counts)
    edit.set(number, commit=proof.commit, failed_commit=proof.commit)
    edit.set(number, is_dated=False, probes={}, first_bad_commit=None)
    if finding.doubt and finding.url != now_is.finding.url:
        edit.set(number, accepted=False)  # A person accepted it on another page.
    edit.revise(number, finding.model_copy(update=kept))
    add_fingerprint(edit, number, finding.fingerprint)
    add_sighting(edit, number, finding)
    write_files(edit.get(number), proof.capture)


def _unflag(edit: Edit, ticket: Ticket) -> None:
    if "stale" in ticket.flags:
        edit.change(ticket.id, "unflagged", "Its steps apply again.", flags=without_flags(ticket, "stale"))


def _at(commit: str | None) -> str:
    return f" at {commit[:10]}" if commit else ""
