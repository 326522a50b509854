"""Which persona has explored what, the notes that it left, and what models may change in a ticket."""

from sqlalchemy import delete, insert, select, update

from qaloop.core.findings import Fingerprint
from qaloop.core.personas import Exploration
from qaloop.core.text import printable
from qaloop.core.tickets import Ticket
from qaloop.tracker.schema import explorations, fingerprints
from qaloop.tracker.store import Edit, TicketStore

REMEMBERED = 1_000
"""About a month of nights."""


class Explorations:
    def __init__(self, store: TicketStore) -> None:
        self._store = store

    def recent(self) -> list[Exploration]:
        """Oldest first."""
        query = select(explorations.c.assignment, explorations.c.notes).order_by(explorations.c.id.desc())
        with self._store.database.reading() as connection:
            rows = connection.execute(query.limit(REMEMBERED)).all()
        return [
            Exploration.model_validate_json(assignment).model_copy(update={"notes": notes})
            for assignment, notes in reversed(rows)
        ]

    def begin(self, exploration: Exploration) -> int:
        row = insert(explorations).values(assignment=exploration.model_dump_json(exclude={"notes"}), notes="")
        with self._store.database.writing() as connection:
            return connection.execute(row).lastrowid

    def leave_notes(self, number: int, notes: str) -> None:
        row = update(explorations).where(explorations.c.id == number).values(notes=printable(notes))
        with self._store.database.writing() as connection:
            connection.execute(row)

    def dismiss_as_intended(self, ticket: int, requirement: str, night: int | None) -> None:
        """Dismisses a ticket that the requirements contradict, unless a person has triaged it."""
        with self._store.editing("model", night) as edit:
            if edit.get(ticket).state == "open" and not edit.get(ticket).accepted:
                reason = printable(f"The requirements ask for this. {requirement}")
                edit.change(ticket, "dismissed", reason, state="dismissed", reason=reason)

    def withdraw(self, ticket: int, why: str, night: int | None) -> bool:
        """A model takes back what it reported, unless a person has triaged it or a fix is made.

        The ticket then answers for no later finding: a rule may be written anew under the same name.
        """
        with self._store.editing("model", night) as edit:
            if not _is_untouched(known := edit.get(ticket)):
                return False
            reason = printable(f"Withdrawn. {why}")
            edit.change(ticket, "dismissed", reason, state="dismissed", reason=reason)
            _give_up_fingerprints(edit, known)
            return True

    def release(self, ticket: int, night: int | None) -> None:
        """A dismissed ticket stops answering for its rule, which has been written anew."""
        with self._store.editing("qaloop", night) as edit:
            _give_up_fingerprints(edit, edit.get(ticket))

    def amend(self, ticket: int, changes: dict[str, str], night: int | None) -> bool:
        """A model changes the words or the rating of what it reported. What was proved stays."""
        with self._store.editing("model", night) as edit:
            if not _is_untouched(known := edit.get(ticket)):
                return False
            was = " ".join(f'Its {key} was "{getattr(known.finding, key)}".' for key in changes)
            rating = {key: changes[key] for key in ("severity", "category") if key in changes}
            edit.change(ticket, "amended", f"Amended. {was}", **rating)
            edit.revise(ticket, known.finding.model_copy(update=changes))
            return True

    def comment(self, ticket: int, text: str, night: int | None) -> None:
        with self._store.editing("model", night) as edit:
            edit.get(ticket)
            edit.change(ticket, "commented", text)
            edit.index(edit.get(ticket))


def _is_untouched(ticket: Ticket) -> bool:
    is_triaged = any(each.actor == "person" and not each.is_undone for each in ticket.history)
    return ticket.state == "open" and not is_triaged


def _give_up_fingerprints(edit: Edit, ticket: Ticket) -> None:
    edit.connection.execute(delete(fingerprints).where(fingerprints.c.ticket == ticket.id))
    nobodys = Fingerprint(kind="withdrawn", template=str(ticket.id), observed="")
    edit.revise(ticket.id, ticket.finding.model_copy(update={"fingerprint": nobodys}))
