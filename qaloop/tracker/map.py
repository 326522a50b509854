"""The screens that surveys and explorers have reached."""

from collections.abc import Sequence

from pydantic import TypeAdapter
from sqlalchemy import delete, insert, select, update

from qaloop.core.conditions import Condition
from qaloop.core.flow import Flow
from qaloop.core.map import REASONS, MappedScreen, ScreenIdentity, Unreached
from qaloop.tracker.database import Database
from qaloop.tracker.moves import Moves
from qaloop.tracker.schema import moves, screens

CONDITIONS = TypeAdapter(tuple[Condition, ...])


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
            select(screens.c.url, moves.c.label, moves.c.outcome)
            .join(screens, screens.c.key == moves.c.screen)
            .where(moves.c.visits == 0, moves.c.kind.not_in(("walk", "strain")))
            .order_by(moves.c.rank, moves.c.id)
        )
        with self._database.reading() as connection:
            rows = dict.fromkeys(tuple(row) for row in connection.execute(query))
        return [Unreached(url=url, label=label, reason=REASONS[outcome]) for url, label, outcome in rows]

    def note_reached(self, screen: ScreenIdentity, route: Flow, night: int) -> bool:
        """Whether it is the first time tonight."""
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
        """For a night that covered everything: what it did not meet, the app no longer has."""
        with self._database.writing() as connection:
            connection.execute(delete(moves).where(moves.c.offered_night != night))
            connection.execute(
                delete(screens).where(screens.c.last_night != night, screens.c.explorations == 0)
            )
