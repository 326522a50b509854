"""The corpus as it is stored. Rounds share it, and it lasts from night to night."""

from collections.abc import Iterable

from sqlalchemy import Connection, delete, func, insert, select, update

from qaloop.core.sequences import KeptSequence
from qaloop.tracker.database import Database
from qaloop.tracker.schema import sequences

MOST_SEQUENCES = 600
"""A night plays each again, at a few seconds apiece."""


class StoredCorpus:
    def __init__(self, database: Database) -> None:
        self._database = database

    def since(self, revision: int) -> tuple[list[KeptSequence], int]:
        """What was stored after that revision, oldest first, and the revision to ask for next."""
        query = select(sequences).where(sequences.c.id > revision).order_by(sequences.c.id)
        with self._database.reading() as connection:
            rows = connection.execute(query).all()
        found = [KeptSequence.model_validate_json(row.sequence) for row in rows]
        return found, rows[-1].id if rows else revision

    def stored_keys(self) -> set[str]:
        with self._database.reading() as connection:
            return set(connection.scalars(select(sequences.c.key)))

    def store(self, sequence: KeptSequence) -> None:
        with self._database.writing() as connection:
            connection.execute(delete(sequences).where(sequences.c.key == sequence.key))
            _add(connection, sequence)

    def seed(self, seeds: Iterable[KeptSequence]) -> None:
        """Adds those that it does not have."""
        with self._database.writing() as connection:
            known = set(connection.scalars(select(sequences.c.key)))
            for seed in {each.key: each for each in seeds if each.key not in known}.values():
                _add(connection, seed)

    def claim(self, key: str, night: int) -> bool:
        """True for the first round that asks to play it tonight."""
        is_free = (sequences.c.key == key) & sequences.c.night.is_distinct_from(night)
        with self._database.writing() as connection:
            return bool(connection.execute(update(sequences).where(is_free).values(night=night)).rowcount)

    def drop(self, key: str) -> None:
        with self._database.writing() as connection:
            connection.execute(delete(sequences).where(sequences.c.key == key))


def _add(connection: Connection, sequence: KeptSequence) -> None:
    row = sequence.model_dump(include={"key", "night", "worth"})
    connection.execute(insert(sequences).values(row | {"sequence": sequence.model_dump_json()}))
    if (excess := (connection.scalar(select(func.count(sequences.c.id))) or 0) - MOST_SEQUENCES) > 0:
        # A seed gets its turn before it is judged.
        order = (sequences.c.night.is_(None), sequences.c.worth, sequences.c.id)
        least = select(sequences.c.id).order_by(*order).limit(excess)
        connection.execute(delete(sequences).where(sequences.c.id.in_(least)))
