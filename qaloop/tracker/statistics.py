"""Counts of the tickets that each night filed, fixed and closed."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import func, select

from qaloop.core.tickets import Change
from qaloop.tracker.database import Database
from qaloop.tracker.schema import history, nights
from qaloop.tracker.store import CHANGES


@dataclass(frozen=True)
class NightCounts:
    night: int
    started: datetime
    filed: int
    regressed: int
    fixed: int
    closed: int


class Statistics:
    def __init__(self, database: Database) -> None:
        self._database = database

    def by_night(self) -> list[NightCounts]:
        """Oldest first. A person's action counts for the last night that began before it."""
        before = select(func.max(nights.c.id)).where(nights.c.started <= history.c.at).scalar_subquery()
        night = func.coalesce(history.c.night, before)
        kinds = ("filed", "regressed", "fixed", "closed")
        counting = select(night, history.c.kind, func.count(history.c.ticket.distinct()))
        counting = counting.where(history.c.kind.in_(kinds), ~history.c.is_undone)
        with self._database.reading() as connection:
            counts = {row[:2]: row[2] for row in connection.execute(counting.group_by(night, history.c.kind))}
            return [
                NightCounts(number, started, *(counts.get((number, kind), 0) for kind in kinds))
                for number, started in connection.execute(select(nights.c.id, nights.c.started))
            ]

    def changes_in(self, night: int) -> list[Change]:
        """Oldest first: what that night filed, closed, reopened, flagged and so on."""
        with self._database.reading() as connection:
            return [
                Change(**row)
                for row in connection.execute(CHANGES.where(history.c.night == night)).mappings()
            ]
