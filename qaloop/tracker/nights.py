"""Nights, their rounds and their events."""

from datetime import datetime
from typing import TypeVar

from sqlalchemy import func, insert, select, update

from qaloop.core.events import Event, NightEnded, RoundEnded, RoundStarted
from qaloop.core.nights import Night, Round
from qaloop.core.record import Record, now
from qaloop.tracker.database import Database
from qaloop.tracker.schema import events, nights, rounds

Kind = TypeVar("Kind", bound=Record)


class Nights:
    def __init__(self, database: Database) -> None:
        self._database = database

    def begin(self, deadline: datetime, commit: str | None, branch: str | None) -> Night:
        row = {"state": "running", "started": now(), "deadline": deadline, "commit": commit, "branch": branch}
        with self._database.writing() as connection:
            night = connection.execute(insert(nights).values(reason="", **row).returning(nights.c.id))
            number = night.scalar_one()
        return self.get(number)

    def record(self, night: int, round_number: int | None, event: Event) -> None:
        """Logs the event, and in the same transaction whatever it changes about the night."""
        this_round = (rounds.c.night == night, rounds.c.number == round_number)
        with self._database.writing() as connection:
            row = {"night": night, "round": round_number, "type": event.type}
            connection.execute(insert(events).values(event=event.model_dump_json(), **row))
            match event:
                case RoundStarted():
                    began = event.model_dump(include={"number", "kind", "ticket"})
                    connection.execute(
                        insert(rounds).values(night=night, started=event.at, summary="", **began)
                    )
                case RoundEnded():
                    ended = event.model_dump(include={"outcome", "summary"})
                    connection.execute(update(rounds).where(*this_round).values(ended=event.at, **ended))
                case NightEnded():
                    ended = event.model_dump(include={"state", "reason"})
                    connection.execute(
                        update(nights).where(nights.c.id == night).values(ended=event.at, **ended)
                    )

    def get(self, night: int) -> Night:
        with self._database.reading() as connection:
            row = connection.execute(select(nights).where(nights.c.id == night)).mappings().one()
            own = select(*(rounds.c[name] for name in Round.model_fields)).where(rounds.c.night == night)
            found = connection.execute(own.order_by(rounds.c.number)).mappings()
            return Night.model_validate({**row, "rounds": [dict(each) for each in found]})

    def latest(self) -> Night | None:
        with self._database.reading() as connection:
            night = connection.scalar(select(func.max(nights.c.id)))
        return self.get(night) if night else None

    def events(self, night: int, kind: type[Kind]) -> list[Kind]:
        """Oldest first."""
        wanted = (events.c.night == night, events.c.type == kind.model_fields["type"].default)
        with self._database.reading() as connection:
            lines = connection.scalars(select(events.c.event).where(*wanted).order_by(events.c.id))
            return [kind.model_validate_json(line) for line in lines]
