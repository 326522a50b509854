"""One transaction's changes to tickets. Every change that matters to a person goes into the history."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, delete, func, insert, select, update

from qaloop.core.findings import Finding
from qaloop.core.history import Actor, ChangeKind
from qaloop.core.record import now
from qaloop.core.text import printable
from qaloop.core.tickets import Flag, Ticket
from qaloop.tracker.database import Database
from qaloop.tracker.loading import load_ticket
from qaloop.tracker.schema import history, ticket_words, tickets

NO_FIX = {"fix_commit": None, "fix_branch": None}


@dataclass
class Edit:
    connection: Connection
    folder: Path
    actor: Actor
    night: int | None

    @cached_property
    def action(self) -> int:
        return (self.connection.scalar(select(func.max(history.c.action))) or 0) + 1

    def get(self, number: int) -> Ticket:
        return load_ticket(self.connection, self.folder, number)

    def set(self, number: int, **columns: Any) -> None:
        """For bookkeeping, which leaves no trace in the history."""
        if columns:
            self.connection.execute(update(tickets).where(tickets.c.id == number).values(columns))

    def change(self, number: int, kind: ChangeKind, text: str, **columns: Any) -> None:
        """Keeps what the columns held before, which is all that undoing needs."""
        row = self.connection.execute(select(tickets).where(tickets.c.id == number)).mappings().one()
        after = {name: value for name, value in columns.items() if row[name] != value}
        self.set(number, **after)
        told = {"ticket": number, "kind": kind, "text": printable(text), "is_undone": False}
        by = {"action": self.action, "at": now(), "actor": self.actor, "night": self.night}
        before = {name: row[name] for name in after}
        self.connection.execute(insert(history).values(before=before, after=after, **told, **by))

    def revise(self, number: int, finding: Finding) -> None:
        self.set(number, finding=finding.model_dump_json())
        self.index(number)

    def index(self, number: int) -> None:
        ticket = self.get(number)
        finding = ticket.finding
        body = (finding.expected, finding.actual, finding.walker or "", *finding.targets, *ticket.urls)
        self.connection.execute(delete(ticket_words).where(ticket_words.c.rowid == number))
        self.connection.execute(
            insert(ticket_words).values(
                rowid=number,
                title=finding.title,
                body="\n".join(map(str, (*body, *ticket.labels))),
                comments="\n".join((ticket.reason, *(comment.text for comment in ticket.comments))),
            )
        )


@dataclass(frozen=True)
class Store:
    """The database, and the folder that holds each ticket's own."""

    database: Database
    folder: Path

    @contextmanager
    def editing(self, actor: Actor = "qaloop", night: int | None = None) -> Iterator[Edit]:
        with self.database.writing() as connection:
            yield Edit(connection, self.folder, actor, night)


def with_flag(ticket: Ticket, flag: Flag) -> list[Flag]:
    return sorted({*ticket.flags, flag})


def without_flags(ticket: Ticket, *flags: Flag) -> list[Flag]:
    return [flag for flag in ticket.flags if flag not in flags]
