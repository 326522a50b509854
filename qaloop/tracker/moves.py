"""The survey's work, as a queue that rounds share."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import ColumnElement, case, func, insert, select, update

from qaloop.core.map import Move, MoveOutcome
from qaloop.tracker.database import Database
from qaloop.tracker.schema import moves, rounds

REPEAT_PENALTY = 8
"""Added to a move's rank for each earlier one like it."""
NEARNESS_BONUS = 6
"""Taken off the rank of the moves that begin where the round stands, which saves it a trip."""
MOST_TRIES = 2
"""A move that has taken two rounds down with it is left for another night."""


@dataclass(frozen=True)
class Offer:
    move: Move
    most_alike: int | None = None
    """It is dropped if the map holds this many of its likeness."""


class Moves:
    def __init__(self, database: Database) -> None:
        self._database = database

    def offer(self, offers: Iterable[Offer], night: int) -> set[str]:
        """The keys of tonight's moves. A known one keeps its history, and takes tonight's first route."""
        with self._database.writing() as connection:
            rows = connection.execute(select(moves.c.key, moves.c.likeness, moves.c.offered_night)).all()
            known = {row.key for row in rows}
            tonight = {row.key for row in rows if row.offered_night == night}
            alike = Counter(row.likeness for row in rows if row.offered_night == night)
            for offer in offers:
                move = offer.move
                earlier = alike[move.likeness] if move.likeness else 0
                if move.key in tonight or (offer.most_alike is not None and earlier >= offer.most_alike):
                    continue
                row = move.model_dump(include={"key", "kind", "label", "screen", "place", "likeness"}) | {
                    "rank": move.rank + REPEAT_PENALTY * earlier,
                    "move": move.model_dump_json(),
                    "offered_night": night,
                }
                if move.key in known:
                    connection.execute(update(moves).where(moves.c.key == move.key).values(row))
                else:
                    connection.execute(insert(moves).values(row | {"visits": 0, "tries": 0}))
                tonight.add(move.key)
                alike[move.likeness] += 1
        return tonight

    def take(self, night: int, round_number: int, standing_at: str | None = None) -> Move | None:
        """The least visited, and among those the most promising. No other round gets it meanwhile."""
        rank = moves.c.rank - case((moves.c.screen == (standing_at or "nowhere"), NEARNESS_BONUS), else_=0)
        abandoned = moves.c.outcome.is_(None) & ~_is_held(night) & (moves.c.tries < MOST_TRIES)
        free = moves.c.night.is_distinct_from(night) | abandoned
        # A move that no night gets through must not stand before all the others for ever.
        visits = case((moves.c.outcome.is_(None), moves.c.visits), else_=func.max(moves.c.visits, 1))
        is_stale = moves.c.offered_night != night
        query = select(moves).where(free).order_by(visits, is_stale, rank, moves.c.id).limit(1)
        with self._database.writing() as connection:
            if not (row := connection.execute(query).first()):
                return None
            tries = row.tries + 1 if row.night == night else 1
            taken = {"night": night, "round": round_number, "outcome": None, "tries": tries}
            connection.execute(update(moves).where(moves.c.id == row.id).values(taken))
        return Move.model_validate_json(row.move)

    def finish(self, move: Move, outcome: MoveOutcome) -> None:
        with self._database.writing() as connection:
            visits = moves.c.visits + int(outcome == "done")
            connection.execute(
                update(moves).where(moves.c.key == move.key).values(outcome=outcome, visits=visits)
            )

    def are_held(self, night: int) -> bool:
        """Whether a round is at a move, and may yet find more."""
        with self._database.reading() as connection:
            held = select(moves.c.id).where(moves.c.outcome.is_(None), _is_held(night))
            return connection.scalar(held.limit(1)) is not None

    def outcomes(self, night: int) -> Counter[MoveOutcome | None]:
        """Of the moves that this night has met; None counts those still to make."""
        outcome = case((moves.c.night == night, moves.c.outcome))
        with self._database.reading() as connection:
            return Counter(connection.scalars(select(outcome).where(moves.c.offered_night == night)))

    def places(self) -> list[str]:
        """The patterns of addresses that turned out to be copies of one screen."""
        with self._database.reading() as connection:
            return list(
                connection.scalars(select(moves.c.place).distinct().where(moves.c.place.contains("*")))
            )


def _is_held(night: int) -> ColumnElement[bool]:
    running = select(rounds.c.number).where(rounds.c.night == night, rounds.c.ended.is_(None))
    return (moves.c.night == night) & moves.c.round.in_(running)
