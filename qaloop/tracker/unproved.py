"""Findings that a model has handed in. They are stored before their proof, so that none is lost."""

from dataclasses import dataclass

from sqlalchemy import delete, func, insert, select, update

from qaloop.core.findings import Finding, Fingerprint
from qaloop.tracker.database import Database
from qaloop.tracker.schema import unproved


@dataclass(frozen=True)
class Unproved:
    id: int
    finding: Finding
    same_as: int | None = None


class UnprovedFindings:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[Unproved]:
        """Oldest first."""
        with self._database.reading() as connection:
            rows = connection.execute(select(unproved).order_by(unproved.c.id)).all()
        return [Unproved(row.id, Finding.model_validate_json(row.finding), row.same_as) for row in rows]

    def count(self) -> int:
        with self._database.reading() as connection:
            return connection.scalar(select(func.count(unproved.c.id))) or 0

    def add(self, finding: Finding, same_as: int | None = None) -> Unproved:
        """It takes the place of one with the same fingerprint."""
        digest = finding.fingerprint.digest
        row = {"digest": digest, "finding": finding.model_dump_json(), "same_as": same_as, "tries": 0}
        with self._database.writing() as connection:
            connection.execute(delete(unproved).where(unproved.c.digest == digest))
            return Unproved(connection.execute(insert(unproved).values(row)).lastrowid, finding, same_as)

    def begin_try(self, number: int) -> int:
        """Which try this is, from 1. 0 if it no longer waits."""
        row = unproved.c.id == number
        with self._database.writing() as connection:
            connection.execute(update(unproved).where(row).values(tries=unproved.c.tries + 1))
            return connection.scalar(select(unproved.c.tries).where(row)) or 0

    def remove(self, number: int) -> None:
        with self._database.writing() as connection:
            connection.execute(delete(unproved).where(unproved.c.id == number))

    def forget(self, fingerprint: Fingerprint) -> None:
        with self._database.writing() as connection:
            connection.execute(delete(unproved).where(unproved.c.digest == fingerprint.digest))
