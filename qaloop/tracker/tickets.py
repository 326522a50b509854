"""Tickets, and the files that go with them."""

from collections import defaultdict
from pathlib import Path

from sqlalchemy import ColumnElement, Connection, RowMapping, insert, select, update
from sqlalchemy.dialects import sqlite

from qaloop.core.errors import UsageError
from qaloop.core.findings import Finding, Fingerprint
from qaloop.core.receipt import Receipt
from qaloop.core.record import now
from qaloop.core.text import printable
from qaloop.core.tickets import Proof, State, Ticket
from qaloop.tracker.database import Database
from qaloop.tracker.schema import occurrences, tickets

LARGEST_ID = 2**63 - 1


class Tickets:
    def __init__(self, database: Database, folder: Path) -> None:
        self._database = database
        self._folder = folder

    def file(self, finding: Finding, proof: Proof, night: int | None) -> tuple[Ticket, bool]:
        """The ticket, and whether it is new. Filing a known fault again only adds its occurrence."""
        digest = finding.fingerprint.digest
        with self._database.writing() as connection:
            known = connection.scalar(select(tickets.c.id).where(tickets.c.digest == digest))
            number = known or self._add(connection, finding, proof, night)
            _note_occurrence(connection, number, finding.url)
        return self.get(number), not known

    def seen_again(self, fingerprint: Fingerprint, url: str) -> Ticket | None:
        """Adds an occurrence to the ticket with this fingerprint, if there is one."""
        with self._database.writing() as connection:
            if known := connection.scalar(select(tickets.c.id).where(tickets.c.digest == fingerprint.digest)):
                _note_occurrence(connection, known, url)
        return self.get(known) if known else None

    def get(self, number: int) -> Ticket:
        if not (0 < number <= LARGEST_ID and (found := self._where(tickets.c.id == number))):
            raise UsageError(f"There is no ticket {number}. `qaloop tickets --all` lists them.")
        return found[0]

    def in_states(self, *states: State) -> list[Ticket]:
        """Oldest first; all of them unless states are given."""
        return self._where(tickets.c.state.in_(states)) if states else self._where()

    def record_fix(self, number: int, patch: str, receipt: Receipt, commit: str, branch: str) -> None:
        self.record_attempt(number, patch, receipt, state="fixed", fix_commit=commit, fix_branch=branch)

    def record_attempt(self, number: int, patch: str, receipt: Receipt, **more: str) -> None:
        change = {"patch": printable(patch), "receipt": receipt.model_dump_json(), **more}
        with self._database.writing() as connection:
            connection.execute(update(tickets).where(tickets.c.id == number).values(change))

    def _add(self, connection: Connection, finding: Finding, proof: Proof, night: int | None) -> int:
        row = insert(tickets).values(
            digest=finding.fingerprint.digest,
            finding=finding.model_dump_json(),
            state="open",
            confidence=proof.confidence,
            accepted=False,
            night=night,
            filed=now(),
            **proof.model_dump(include={"replays", "failures", "commit"}),
        )
        number: int = connection.execute(row.returning(tickets.c.id)).scalar_one()
        # Written before the row is committed, so that no ticket is ever without its files.
        folder = self._folder / str(number)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "flow.json").write_text(finding.flow.to_json(), encoding="utf-8")
        (folder / "screenshot.png").unlink(missing_ok=True)
        if proof.screenshot:
            (folder / "screenshot.png").write_bytes(proof.screenshot)
        return number

    def _where(self, *criteria: ColumnElement[bool]) -> list[Ticket]:
        urls = defaultdict(list)
        seen = select(occurrences.c.ticket, occurrences.c.url).join(tickets).where(*criteria)
        with self._database.reading() as connection:
            for number, url in connection.execute(seen.order_by(occurrences.c.seen)):
                urls[number].append(url)
            rows = connection.execute(select(tickets).where(*criteria).order_by(tickets.c.id)).mappings()
            return [self._ticket(row, urls[row["id"]]) for row in rows]

    def _ticket(self, row: RowMapping, urls: list[str]) -> Ticket:
        folder = self._folder / str(row["id"])
        screenshot = folder / "screenshot.png"
        return Ticket.model_validate(
            {
                **{name: value for name, value in row.items() if name != "digest"},
                "finding": Finding.model_validate_json(row["finding"]),
                "receipt": row["receipt"] and Receipt.model_validate_json(row["receipt"]),
                "urls": urls,
                "flow_file": folder / "flow.json",
                "screenshot": screenshot if screenshot.exists() else None,
            }
        )


def _note_occurrence(connection: Connection, ticket: int, url: str) -> None:
    row = sqlite.insert(occurrences).values(ticket=ticket, url=url, seen=now())
    connection.execute(row.on_conflict_do_nothing())
