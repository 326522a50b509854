"""Which persona has explored what, and the notes that it left."""

from sqlalchemy import insert, select, update

from qaloop.core.personas import Exploration
from qaloop.core.text import printable
from qaloop.tracker.schema import explorations
from qaloop.tracker.store import TicketStore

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
