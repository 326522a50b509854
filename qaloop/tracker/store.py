"""Loading tickets from their rows, changing them in a transaction, and writing their files."""

import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, Connection, RowMapping, delete, func, insert, select, update
from sqlalchemy.dialects import sqlite

from qaloop.core.errors import UsageError
from qaloop.core.evidence import Capture
from qaloop.core.findings import SEVERITIES, Finding, Fingerprint
from qaloop.core.receipt import Receipt
from qaloop.core.record import now
from qaloop.core.text import printable
from qaloop.core.tickets import Actor, Change, ChangeKind, Flag, Proof, Ticket
from qaloop.tracker.database import Database
from qaloop.tracker.schema import fingerprints, history, occurrences, ticket_words, tickets

NO_FIX = {"fix_commit": None, "fix_branch": None}

LARGEST_ID = 2**63 - 1
CHANGES = select(*(history.c[name] for name in Change.model_fields)).order_by(history.c.id)


@dataclass
class Edit:
    """One transaction on tickets. A change that matters to a person goes into the ticket's history."""

    connection: Connection
    folder: Path
    actor: Actor
    night: int | None

    @cached_property
    def action(self) -> int:
        """The id that this transaction's history rows share, so that they are undone together."""
        return (self.connection.scalar(select(func.max(history.c.action))) or 0) + 1

    def get(self, number: int) -> Ticket:
        return load_ticket(self.connection, self.folder, number)

    def get_all(self, numbers: Iterable[int]) -> list[Ticket]:
        """Each once, in the order given."""
        wanted = list(dict.fromkeys(numbers))
        found = {each.id: each for each in load_tickets(self.connection, self.folder, is_among(wanted))}
        return [found.get(number) or self.get(number) for number in wanted]

    def set(self, number: int, **columns: Any) -> None:
        """Updates columns without a history row. For counters and other bookkeeping."""
        if columns:
            self.connection.execute(update(tickets).where(tickets.c.id == number).values(columns))

    def change(self, number: int, kind: ChangeKind, text: str, **columns: Any) -> None:
        """Updates columns and adds a history row, which keeps their old values for `undo`."""
        row = self.connection.execute(select(tickets).where(tickets.c.id == number)).mappings().one()
        after = {name: value for name, value in columns.items() if row[name] != value}
        self.set(number, **after)
        entry = {"ticket": number, "kind": kind, "text": printable(text), "is_undone": False}
        by = {"action": self.action, "at": now(), "actor": self.actor, "night": self.night}
        before = {name: row[name] for name in after}
        self.connection.execute(insert(history).values(before=before, after=after, **entry, **by))

    def revise(self, number: int, finding: Finding) -> None:
        self.set(number, finding=finding.model_dump_json())
        self.index(self.get(number))

    def index(self, ticket: Ticket) -> None:
        """Rewrites the ticket's row in the full-text index."""
        number, finding = ticket.id, ticket.finding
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
class TicketStore:
    """The database, and the folder in which each ticket has a folder of files."""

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


def is_among(numbers: Iterable[int]) -> ColumnElement[bool]:
    """One parameter, however many they are."""
    return tickets.c.id.in_(select(func.json_each(str(list(numbers))).table_valued("value").c.value))


def load_tickets(connection: Connection, folder: Path, *criteria: ColumnElement[bool]) -> list[Ticket]:
    """Oldest first. Three queries, however many tickets there are."""
    wanted = select(tickets.c.id).where(*criteria)
    copies: dict[int, dict[str, int]] = defaultdict(dict)
    seen = select(occurrences).where(occurrences.c.ticket.in_(wanted)).order_by(occurrences.c.seen)
    for each in connection.execute(seen):
        copies[each.ticket][each.url] = each.copies
    changes = defaultdict(list)
    for change in connection.execute(CHANGES.where(history.c.ticket.in_(wanted))).mappings():
        changes[change["ticket"]].append(Change(**change))
    rows = connection.execute(select(tickets).where(*criteria).order_by(tickets.c.id)).mappings()
    return [_ticket(row, folder, copies[row["id"]], changes[row["id"]]) for row in rows]


def load_ticket(connection: Connection, folder: Path, number: int) -> Ticket:
    if not (0 < number <= LARGEST_ID and (found := load_tickets(connection, folder, tickets.c.id == number))):
        raise UsageError(f"There is no ticket {number}. `qaloop tickets --all` lists them.")
    return found[0]


def _ticket(row: RowMapping, folder: Path, copies: dict[str, int], changes: list[Change]) -> Ticket:
    fields = dict(row)
    triaged = {name: fields.pop(name) for name in ("severity", "category")}
    triaged["labels"] = tuple(fields.pop("labels"))
    return Ticket.model_validate(
        {
            **fields,
            "finding": Finding.model_validate_json(row["finding"]).model_copy(update=triaged),
            "receipt": row["receipt"] and Receipt.model_validate_json(row["receipt"]),
            "urls": list(copies),
            "occurrences": sum(copies.values()),
            "history": changes,
            "folder": folder / str(row["id"]),
        }
    )


def ticket_with_fingerprint(edit: Edit, fingerprint: Fingerprint) -> int | None:
    found = select(fingerprints.c.ticket).where(fingerprints.c.digest == fingerprint.digest)
    number: int | None = edit.connection.scalar(found)
    return number


def add_ticket(edit: Edit, finding: Finding, proof: Proof) -> int:
    row = insert(tickets).values(
        finding=finding.model_dump_json(),
        state="open",
        severity=finding.severity,
        category=finding.category,
        labels=list(finding.labels),
        flags=[] if proof.is_on_base else ["branch-only"],
        accepted=edit.actor == "person",
        reason="",
        confidence=proof.confidence,
        replays=proof.replays,
        failures=proof.failures,
        passes=0,
        commit=proof.commit,
        night=edit.night,
        filed=now(),
        is_dated=False,
        probes={},
        failed_commit=proof.commit,
        failed_fixes=0,
    )
    number = edit.connection.execute(row).lastrowid
    add_fingerprint(edit, number, finding.fingerprint)
    _add_occurrence(edit, number, finding)
    proved = f": it failed in {proof.failures} of {proof.replays} replays" if proof.replays else ""
    edit.change(number, "filed", f"Filed{proved}.")
    edit.index(ticket := edit.get(number))
    write_files(ticket, proof.capture)
    return number


def add_fingerprint(edit: Edit, number: int, fingerprint: Fingerprint) -> None:
    row = {"digest": fingerprint.digest, "ticket": number, "fingerprint": fingerprint.model_dump_json()}
    edit.connection.execute(sqlite.insert(fingerprints).values(row).on_conflict_do_nothing())


def add_sighting(edit: Edit, number: int, seen: Finding) -> None:
    """Records that the ticket's fault was seen again, adding the page, widths and themes."""
    _rate_again(edit, edit.get(number), seen)
    known = edit.get(number).finding
    # A fix is checked by replaying the flow at each condition, and another page may differ at them.
    has_same_steps = seen.flow.steps == known.flow.steps
    wider = {
        "widths": joined_ranges((*known.widths, *seen.widths)),
        "themes": tuple(dict.fromkeys((*known.themes, *seen.themes))),
        "conditions": tuple(dict.fromkeys((*known.conditions, *(seen.conditions if has_same_steps else ())))),
    }
    _add_occurrence(edit, number, seen)
    edit.revise(number, known.model_copy(update=wider))


def _rate_again(edit: Edit, ticket: Ticket, seen: Finding) -> None:
    """Takes the severity that a walker or a data check now gives, unless a person or a model has set one."""
    known = ticket.finding
    is_measured = seen.walker or "data" in seen.labels
    changes = [each for each in ticket.history if each.kind in ("severity", "amended") and not each.is_undone]
    if not is_measured or seen.walker != known.walker or any(each.actor != "qaloop" for each in changes):
        return
    was, now_is = SEVERITIES.index(known.severity), SEVERITIES.index(seen.severity)
    # A milder copy elsewhere says nothing of this one, and must not make it go back and forth.
    is_the_same_sight = not changes and (seen.url == known.url or seen.actual == known.actual)
    if now_is < was or (now_is > was and is_the_same_sight):
        text = f"Seen again, and rated {seen.severity} in place of {known.severity}."
        edit.change(ticket.id, "severity", text, severity=seen.severity)


def joined_ranges(ranges: Iterable[tuple[int, int]]) -> tuple[tuple[int, int], ...]:
    joined: list[tuple[int, int]] = []
    for low, high in sorted(ranges):
        if joined and low <= joined[-1][1] + 1:
            joined[-1] = (joined[-1][0], max(high, joined[-1][1]))
        else:
            joined.append((low, high))
    return tuple(joined)


def _add_occurrence(edit: Edit, number: int, seen: Finding) -> None:
    row = sqlite.insert(occurrences).values(ticket=number, url=seen.url, copies=seen.copies, seen=now())
    most = {"copies": func.max(occurrences.c.copies, seen.copies)}
    edit.connection.execute(row.on_conflict_do_update(["ticket", "url"], set_=most))


def write_files(ticket: Ticket, capture: Capture) -> None:
    """Writes a ticket's evidence and flow. Call it before the commit, so that no ticket lacks them."""
    evidence = ticket.evidence.folder
    shutil.rmtree(evidence, ignore_errors=True)  # Left by an earlier proof, or by a write that was killed.
    evidence.mkdir(parents=True, exist_ok=True)
    for name, content in capture.files().items():
        _write(evidence / name, content)
    _write(ticket.flow_file, ticket.finding.flow.to_json().encode())


def prune_evidence(expendable: list[Ticket], kept: list[Ticket], most_bytes: int) -> None:
    """Removes the evidence of `expendable` tickets, longest untouched first, until all of it fits."""
    sizes = {ticket.id: _size(ticket.evidence.folder) for ticket in (*expendable, *kept)}
    excess = sum(sizes.values()) - most_bytes
    for ticket in sorted(expendable, key=lambda ticket: ticket.history[-1].at):
        if excess > 0 and sizes[ticket.id]:
            shutil.rmtree(ticket.evidence.folder)
            excess -= sizes[ticket.id]


def _size(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.glob("*"))


def _write(path: Path, content: bytes) -> None:
    draft = path.with_name(f".{path.name}")
    draft.write_bytes(content)
    draft.replace(path)
