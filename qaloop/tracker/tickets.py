"""Reading and filing tickets, and noting their fixes."""

from collections.abc import Iterable

from sqlalchemy import ColumnElement, func, or_, select

from qaloop.core.findings import Finding, Fingerprint
from qaloop.core.receipt import Receipt
from qaloop.core.text import printable
from qaloop.core.tickets import MOST_FAILED_FIXES, Proof, State, Ticket
from qaloop.tracker.schema import fingerprints, tickets
from qaloop.tracker.store import (
    TicketStore,
    add_fingerprint,
    add_sighting,
    add_ticket,
    is_among,
    load_ticket,
    load_tickets,
    prune_evidence,
    ticket_with_fingerprint,
)


class Tickets:
    def __init__(self, store: TicketStore) -> None:
        self._store = store

    def get(self, number: int) -> Ticket:
        with self._store.database.reading() as connection:
            return load_ticket(connection, self._store.folder, number)

    def in_states(self, *states: State) -> list[Ticket]:
        """Oldest first; all of them unless states are given."""
        return self._where(tickets.c.state.in_(states)) if states else self._where()

    def named(self, numbers: Iterable[int]) -> list[Ticket]:
        return self._where(is_among(numbers))

    def fixed_or_merged(self) -> list[Ticket]:
        return self._where(or_(tickets.c.state == "fixed", func.instr(tickets.c.flags, '"merged"') > 0))

    def with_fingerprint(self, fingerprint: Fingerprint) -> Ticket | None:
        number = select(fingerprints.c.ticket).where(fingerprints.c.digest == fingerprint.digest)
        return next(iter(self._where(tickets.c.id.in_(number))), None)

    def file(
        self,
        finding: Finding,
        proof: Proof,
        night: int | None,
        same_as: int | None = None,
        alias: Fingerprint | None = None,
    ) -> tuple[Ticket, bool]:
        """The ticket, and whether it is new. Filing a known fault again only adds its occurrence.

        `same_as` is a model's word that it repeats that ticket: it is filed as a duplicate, with its own
        flow, and a person can undo that. It is known by `alias` too.
        """
        with self._store.editing(night=night) as edit:
            if known := ticket_with_fingerprint(edit, finding.fingerprint):
                add_sighting(edit, known, finding)
                return edit.get(known), False
            original = edit.get(same_as) if same_as else None
            number = add_ticket(edit, finding, proof)
            add_fingerprint(edit, number, alias or finding.fingerprint)
            while original and original.duplicate_of:
                original = edit.get(original.duplicate_of)
            if original and original.state != "closed":  # Behind a closed ticket, nobody would see it fail.
                edit.actor, of = "model", original.id
                edit.change(number, "duplicate", f"Same as #{of}.", state="duplicate", duplicate_of=of)
            return edit.get(number), True

    def seen_again(self, number: int, seen: Finding) -> Ticket:
        """Adds the occurrence, and knows the ticket by this finding's fingerprint from now on."""
        with self._store.editing() as edit:
            add_fingerprint(edit, number, seen.fingerprint)
            add_sighting(edit, number, seen)
            return edit.get(number)

    def record_second_opinion(self, number: int, text: str, backing: str, night: int | None) -> None:
        """With a `backing`, the ticket no longer rests on one model's expectation alone."""
        with self._store.editing("model", night) as edit:
            edit.change(number, "weighed", text)
            edit.revise(number, edit.get(number).finding.model_copy(update={"backing": printable(backing)}))

    def record_adoption(self, number: int, text: str, backing: str) -> None:
        """A person has made the ticket's rule their own. It moved a file, so it is not one to undo."""
        with self._store.editing() as edit:
            edit.change(number, "adopted", text)
            edit.revise(number, edit.get(number).finding.model_copy(update={"backing": backing}))

    def record_doubt(self, number: int, doubt: str, night: int | None) -> None:
        """From then on it waits for a person."""
        with self._store.editing(night=night) as edit:
            edit.change(number, "flagged", doubt)
            edit.revise(number, edit.get(number).finding.model_copy(update={"doubt": doubt}))

    def record_attempt(self, number: int, patch: str, receipt: Receipt) -> None:
        with self._store.editing() as edit:
            edit.set(number, patch=printable(patch), receipt=receipt.model_dump_json())

    def record_fix(
        self, number: int, patch: str, receipt: Receipt, commit: str, branch: str, night: int | None = None
    ) -> None:
        """Also for a fix that is carried to a new branch. What a person decided meanwhile stands."""
        with self._store.editing(night=night) as edit:
            state = edit.get(number).state
            fix = {"state": "fixed" if state == "open" else state, "fix_commit": commit, "fix_branch": branch}
            edit.set(number, patch=printable(patch), receipt=receipt.model_dump_json())
            if state == "fixed":
                edit.set(number, **fix)
            else:
                edit.change(number, "fixed", f"Fixed by {commit[:10]} on {branch}.", **fix)

    def record_failed_fix(self, number: int, why: str, night: int | None, is_final: bool = False) -> None:
        """Once for each round that ends without a commit. After a final one it waits for a person."""
        with self._store.editing(night=night) as edit:
            failed = max(edit.get(number).failed_fixes + 1, MOST_FAILED_FIXES if is_final else 0)
            edit.change(number, "fix-failed", why, failed_fixes=failed)

    def prune_evidence(self, most_bytes: int) -> None:
        """Never that of a ticket which is open, or whose fix waits to be merged."""
        expendable = self.in_states("closed", "dismissed", "duplicate")
        prune_evidence(expendable, self.in_states("open", "fixed"), most_bytes)

    def _where(self, *criteria: ColumnElement[bool]) -> list[Ticket]:
        with self._store.database.reading() as connection:
            return load_tickets(connection, self._store.folder, *criteria)
