"""The tries at fixing each ticket, with their patches and pictures."""

from pathlib import Path

from sqlalchemy import ColumnElement, RowMapping, func, insert, select

from qaloop.core.attempts import Attempt, AttemptFacts, Work
from qaloop.core.record import now
from qaloop.core.tickets import MOST_FAILED_FIXES
from qaloop.tracker.database import Database
from qaloop.tracker.schema import attempts, tickets

_FILES = {"patch_file": "fix.patch", "before": "before.png", "after": "after.png"}


class Attempts:
    """Lists are oldest first."""

    def __init__(self, database: Database, folder: Path) -> None:
        self._database = database
        self._folder = folder

    def record(self, facts: AttemptFacts, work: Work) -> Attempt:
        row = insert(attempts).values(
            ticket=facts.ticket, night=facts.night, made=now(), facts=facts.model_dump_json()
        )
        contents = (work.patch.encode(errors="surrogateescape"), work.before, work.after)
        with self._database.writing() as connection:
            number = connection.execute(row).lastrowid
            # Written before the row is committed, so that no attempt is ever without its files.
            folder = self._folder / str(number)
            folder.mkdir(parents=True, exist_ok=True)
            for name, content in zip(_FILES.values(), contents, strict=True):
                (folder / name).unlink(missing_ok=True)
                if content:
                    (folder / name).write_bytes(content)
        return self._where(attempts.c.id == number)[0]

    def of_ticket(self, ticket: int) -> list[Attempt]:
        return self._where(attempts.c.ticket == ticket)

    def of_night(self, night: int) -> list[Attempt]:
        return self._where(attempts.c.night == night)

    def delivered(self) -> list[Attempt]:
        """Those that put a commit on a branch."""
        return self._where(func.json_extract(attempts.c.facts, "$.commit").is_not(None))

    def waiting(self) -> list[Attempt]:
        """The last attempt of each open ticket whose fix waits for a person."""
        stuck = select(tickets.c.id).where(
            tickets.c.state == "open", tickets.c.failed_fixes >= MOST_FAILED_FIXES
        )
        last = select(func.max(attempts.c.id)).where(attempts.c.ticket.in_(stuck)).group_by(attempts.c.ticket)
        return self._where(attempts.c.id.in_(last))

    def _where(self, criterion: ColumnElement[bool]) -> list[Attempt]:
        with self._database.reading() as connection:
            rows = connection.execute(select(attempts).where(criterion).order_by(attempts.c.id)).mappings()
            return [self._attempt(row) for row in rows]

    def _attempt(self, row: RowMapping) -> Attempt:
        files = {field: self._folder / str(row["id"]) / name for field, name in _FILES.items()}
        return Attempt.model_validate(
            {
                **dict(AttemptFacts.model_validate_json(row["facts"])),
                **{field: file for field, file in files.items() if file.exists()},
                "id": row["id"],
                "made": row["made"],
            }
        )
