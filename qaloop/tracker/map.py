"""The map: the screens that have been reached, and the survey's queue of moves, which rounds share."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, case, delete, func, insert, select, update

from qaloop.core.conditions import Condition
from qaloop.core.flow import Flow
from qaloop.core.map import (
    REASONS,
    CheckedSubject,
    MappedScreen,
    Move,
    MoveKind,
    MoveOutcome,
    Queue,
    ScreenIdentity,
    Unreached,
)
from qaloop.tracker.database import Database
from qaloop.tracker.schema import moves, rounds, screens

REPEAT_PENALTY = 8
"""Added to a move's rank for each earlier one like it."""
NEARNESS_BONUS = 6
"""Subtracted from the rank of moves on the current screen, since they need no navigation.

Links get none, or the survey would follow one branch for ever. Nor do data checks, which start afresh.
"""
FIRST_CHECK_BONUS = 12
"""Many faults are in code that all forms share, so each data check soon runs once."""
MOST_TRIES = 2
"""A move during which this many rounds have died is left for another night."""

LOOKING = ("walk", "strain", "check", "hand-over", "access")
"""The kinds of move that lead to no place of their own."""
COPIED = {"key", "kind", "label", "screen", "place", "likeness", "content"}
CONDITIONS = TypeAdapter(tuple[Condition, ...])


@dataclass(frozen=True)
class Offer:
    """A move to add to the queue."""

    move: Move
    most_alike: int | None = None
    """It is dropped if the queue has this many moves with the same `likeness`."""


class Moves:
    def __init__(self, database: Database) -> None:
        self._database = database

    def offer(self, offers: Iterable[Offer], night: int) -> set[str]:
        """Queues new moves, and returns the keys of all of tonight's.

        A move known from an earlier night keeps its history, and takes tonight's first route.
        """
        columns = (moves.c.key, moves.c.likeness, moves.c.offered_night, moves.c.content, moves.c.place)
        with self._database.writing() as connection:
            rows = connection.execute(select(*columns)).all()
            shown_at = {row.content: row.place for row in rows if row.content and row.offered_night == night}
            known = {row.key for row in rows}
            tonight = {row.key for row in rows if row.offered_night == night}
            alike = Counter(row.likeness for row in rows if row.offered_night == night)
            for offer in offers:
                move = offer.move
                earlier = alike[move.likeness] if move.likeness else 0
                if move.key in tonight or (offer.most_alike is not None and earlier >= offer.most_alike):
                    continue
                if shown_at.get(move.content, move.place) != move.place:
                    continue
                row = move.model_dump(include=COPIED) | {
                    "queue": "other" if earlier and move.queue == "wide" else move.queue,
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

    def take(
        self,
        night: int,
        round_number: int,
        standing_at: str | None = None,
        queue: Queue | None = None,
        kind: MoveKind | None = None,
    ) -> Move | None:
        """Claims the least visited move, by rank among equals. No other round gets it meanwhile."""
        is_near = (moves.c.screen == (standing_at or "nowhere")) & moves.c.kind.not_in(("open", "check"))
        rank = moves.c.rank - case((is_near, NEARNESS_BONUS), else_=0)
        if queue == "data":
            rank -= case((_is_the_first_of_its_check(night), FIRST_CHECK_BONUS), else_=0)
        elif queue == "walk":
            # Otherwise the many states of one page, such as a login form, would come before all other pages.
            rank += REPEAT_PENALTY * _walks_made_at_its_place(night)
        abandoned = moves.c.outcome.is_(None) & ~_is_held(night) & (moves.c.tries < MOST_TRIES)
        free = moves.c.night.is_distinct_from(night) | abandoned
        # A move that no night gets through must not stand before all the others for ever.
        visits = case((moves.c.outcome.is_(None), moves.c.visits), else_=func.max(moves.c.visits, 1))
        is_stale = moves.c.offered_night != night
        query = select(moves).where(free).order_by(visits, is_stale, rank, moves.c.id).limit(1)
        query = query.where(moves.c.queue == queue) if queue else query
        query = query.where(moves.c.kind == kind) if kind else query
        with self._database.writing() as connection:
            if not (row := connection.execute(query).first()):
                return None
            tries = row.tries + 1 if row.night == night else 1
            taken = {"night": night, "round": round_number, "outcome": None, "tries": tries}
            connection.execute(update(moves).where(moves.c.id == row.id).values(taken))
        return Move.model_validate_json(row.move)

    def finish(self, move: Move, outcome: MoveOutcome, cause: str = "") -> None:
        with self._database.writing() as connection:
            visits = moves.c.visits + int(outcome == "done")
            ending = {"outcome": outcome, "visits": visits, "cause": cause}
            connection.execute(update(moves).where(moves.c.key == move.key).values(ending))

    def bring_forward(self, family: str, night: int) -> None:
        """The next move of that family joins the wide queue."""
        waiting = select(moves.c.id).where(_is_waiting(family, night)).order_by(moves.c.rank, moves.c.id)
        with self._database.writing() as connection:
            connection.execute(update(moves).where(moves.c.id.in_(waiting.limit(1))).values(queue="wide"))

    def put_back(self, family: str, night: int) -> None:
        """The waiting moves of that family leave the wide queue, and go further back."""
        later = {"queue": "other", "rank": moves.c.rank + REPEAT_PENALTY}
        with self._database.writing() as connection:
            connection.execute(update(moves).where(_is_waiting(family, night)).values(later))

    def are_held(self, night: int) -> bool:
        """Whether a running round has claimed a move, and so may yet queue more."""
        with self._database.reading() as connection:
            held = select(moves.c.id).where(moves.c.outcome.is_(None), _is_held(night))
            return connection.scalar(held.limit(1)) is not None

    def outcomes(self, night: int) -> Counter[MoveOutcome | None]:
        """Counts tonight's moves by outcome. None counts those still to make."""
        outcome = case((moves.c.night == night, moves.c.outcome))
        with self._database.reading() as connection:
            return Counter(connection.scalars(select(outcome).where(moves.c.offered_night == night)))

    def links(self, night: int) -> list[Move]:
        """Tonight's moves that open an address, made or not."""
        query = select(moves.c.move).where(moves.c.kind == "open", moves.c.offered_night == night)
        with self._database.reading() as connection:
            found = map(Move.model_validate_json, connection.scalars(query.order_by(moves.c.id)))
            return [move for move in found if move.url and move.control]

    def places(self) -> list[str]:
        """The patterns of addresses that turned out to be copies of one screen."""
        with self._database.reading() as connection:
            return list(
                connection.scalars(select(moves.c.place).distinct().where(moves.c.place.contains("*")))
            )


def _is_the_first_of_its_check(night: int) -> ColumnElement[bool]:
    made = moves.alias()
    checks = select(func.json_extract(made.c.move, "$.check")).where(
        made.c.queue == "data", made.c.night == night, made.c.cause == ""
    )
    return func.json_extract(moves.c.move, "$.check").not_in(checks)


def _walks_made_at_its_place(night: int) -> ColumnElement[int]:
    made = moves.alias()
    is_there = (made.c.queue == "walk") & (made.c.night == night) & (made.c.place == moves.c.place)
    return select(func.count()).select_from(made).where(is_there).scalar_subquery()


def _is_waiting(family: str, night: int) -> ColumnElement[bool]:
    is_free = (moves.c.offered_night == night) & moves.c.night.is_distinct_from(night)
    is_of_it = func.json_extract(moves.c.move, "$.family") == family
    return is_free & moves.c.queue.in_(("wide", "other")) & is_of_it


def _is_held(night: int) -> ColumnElement[bool]:
    running = select(rounds.c.number).where(rounds.c.night == night, rounds.c.ended.is_(None))
    return (moves.c.night == night) & moves.c.round.in_(running)


class Map:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.moves = Moves(database)

    def screens(self) -> list[MappedScreen]:
        """In the order in which they were first reached."""
        with self._database.reading() as connection:
            rows = connection.execute(select(screens).order_by(screens.c.id)).mappings().all()
        return [
            MappedScreen.model_validate(
                {name: value for name, value in row.items() if name != "id"}
                | {"route": Flow.model_validate_json(row["route"])}
                | {"conditions": CONDITIONS.validate_json(row["conditions"])}
            )
            for row in rows
        ]

    def least_explored(self) -> list[MappedScreen]:
        """Among equals, the newest and then the nearest come first."""
        return sorted(
            self.screens(),
            key=lambda each: (each.explorations, -each.last_night, -each.first_night, len(each.route.steps)),
        )

    def is_walked(self, key: str, night: int) -> bool:
        with self._database.reading() as connection:
            walked = select(screens.c.id).where(screens.c.key == key, screens.c.walked_night == night)
            return connection.scalar(walked) is not None

    def unreached(self) -> list[Unreached]:
        """The links, controls and forms that were seen, but that no night has got through."""
        query = (
            select(screens.c.url, moves.c.label, moves.c.outcome, moves.c.cause)
            .join(screens, screens.c.key == moves.c.screen)
            .where(moves.c.visits == 0, moves.c.kind.not_in(LOOKING))
            .order_by(moves.c.rank, moves.c.id)
        )
        with self._database.reading() as connection:
            rows = dict.fromkeys(tuple(row) for row in connection.execute(query))
        return [
            Unreached(url=url, label=label, reason=REASONS[outcome], cause=cause if outcome else "")
            for url, label, outcome, cause in rows
        ]

    def checked_subjects(self, night: int) -> list[CheckedSubject]:
        query = (
            select(moves).where(moves.c.kind == "check", moves.c.offered_night == night).order_by(moves.c.id)
        )
        subjects = defaultdict(list)
        with self._database.reading() as connection:
            for row in connection.execute(query):
                move = Move.model_validate_json(row.move)
                subjects[move.subject].append(
                    (move, row.cause if row.night == night and row.outcome else None)
                )
        return [
            CheckedSubject(
                label=checks[0][0].label,
                done=tuple(move.check for move, cause in checks if cause == ""),
                left=tuple(move.check for move, cause in checks if cause is None),
                trouble=next((cause for _, cause in checks if cause), ""),
            )
            for checks in subjects.values()
        ]

    def note_reached(self, screen: ScreenIdentity, route: Flow, night: int) -> bool:
        """Stores the screen and the shortest route to it. True the first time tonight."""
        way = {
            "url": screen.url,
            "title": screen.title,
            "route": route.model_dump_json(),
            "last_night": night,
        }
        with self._database.writing() as connection:
            known = connection.execute(select(screens).where(screens.c.key == screen.key)).first()
            if not known:
                blank = {"first_night": night, "conditions": "[]", "explorations": 0}
                connection.execute(insert(screens).values(screen.model_dump() | way | blank))
                return True
            is_first = bool(known.last_night != night)
            if is_first or len(route.steps) < len(Flow.model_validate_json(known.route).steps):
                connection.execute(update(screens).where(screens.c.key == screen.key).values(way))
            return is_first

    def note_walked(self, key: str, conditions: Sequence[Condition], night: int) -> None:
        with self._database.writing() as connection:
            tonight = (screens.c.key == key, screens.c.walked_night == night)
            earlier = CONDITIONS.validate_json(
                connection.scalar(select(screens.c.conditions).where(*tonight)) or "[]"
            )
            stored = CONDITIONS.dump_json(tuple(dict.fromkeys([*earlier, *conditions]))).decode()
            connection.execute(
                update(screens).where(screens.c.key == key).values(walked_night=night, conditions=stored)
            )

    def note_explored(self, key: str) -> None:
        with self._database.writing() as connection:
            more = screens.c.explorations + 1
            connection.execute(update(screens).where(screens.c.key == key).values(explorations=more))

    def forget_what_is_gone(self, night: int) -> None:
        """Deletes the moves and screens that a night with full coverage did not meet."""
        with self._database.writing() as connection:
            connection.execute(delete(moves).where(moves.c.offered_night != night))
            connection.execute(
                delete(screens).where(screens.c.last_night != night, screens.c.explorations == 0)
            )
