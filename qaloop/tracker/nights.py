"""Nights, their rounds and their events, and the timeline that is worked out from those."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from typing import TypeVar

from sqlalchemy import Connection, func, insert, select, update

from qaloop.core.events import (
    CommandEnded,
    Event,
    NightEnded,
    NightResumed,
    RoundEnded,
    RoundStarted,
    Slept,
    Waiting,
    parse_event,
)
from qaloop.core.nights import Night, Pulse, Round, Span, SpanKind, Timeline
from qaloop.core.record import Record, now
from qaloop.tracker.database import Database
from qaloop.tracker.night_lock import NightLock
from qaloop.tracker.schema import events, nights, rounds

Kind = TypeVar("Kind", bound=Record)
Entry = tuple[int | None, Event]
"""An event, with the number of the round that it happened in."""
RECENT = 200

TIMELINE_EVENTS = (RoundStarted, RoundEnded, Waiting, Slept, NightResumed)
PRECEDENCE: tuple[SpanKind, ...] = ("slept", "interrupted", "worked", "stalled", "waiting")
"""Where spans overlap, the kind that comes first here wins."""


class Nights:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.lock = NightLock(database.path.parent)

    def begin(self, deadline: datetime, commit: str | None, branch: str | None, plan: str = "") -> Night:
        row = {"state": "running", "started": now(), "deadline": deadline, "commit": commit, "branch": branch}
        with self._database.writing() as connection:
            number = connection.execute(insert(nights).values(reason="", plan=plan, **row)).lastrowid
            self.lock.beat(number)  # Before anyone can read the row, and take it for interrupted.
        return self.get(number)

    def record(self, night: int, round_number: int | None, event: Event) -> None:
        self.record_all(night, [(round_number, event)])

    def record_all(self, night: int, entries: Iterable[Entry]) -> None:
        """Logs the events, and in the same transaction whatever they change about the night."""
        with self._database.writing() as connection:
            for round_number, event in entries:
                _record(connection, night, round_number, event)

    def get(self, night: int) -> Night:
        """Its state is `running` only if a supervisor is really at work on it."""
        stored = self._stored(night)
        if stored.state != "running" or self.lock.running_night() == night:
            return stored
        stored = self._stored(night)  # It may have ended between the two looks.
        return stored if stored.ended else stored.model_copy(update={"state": "interrupted"})

    def latest(self) -> Night | None:
        with self._database.reading() as connection:
            night = connection.scalar(select(func.max(nights.c.id)))
        return self.get(night) if night else None

    def numbers(self) -> list[int]:
        with self._database.reading() as connection:
            return list(connection.scalars(select(nights.c.id).order_by(nights.c.id)))

    def single_fixes(self) -> set[int]:
        """The runs of `qaloop fix`, which are stored as nights with a ticket in their plan."""
        ticket = func.json_extract(func.nullif(nights.c.plan, ""), "$.ticket")
        with self._database.reading() as connection:
            return set(connection.scalars(select(nights.c.id).where(ticket.is_not(None))))

    def plans(self) -> dict[int, str]:
        """What the recent nights were asked to do, as the scheduler stored it."""
        recent = select(nights.c.id, nights.c.plan).order_by(nights.c.id.desc()).limit(RECENT)
        with self._database.reading() as connection:
            return {night: plan for night, plan in connection.execute(recent) if plan}

    def pulse(self) -> Pulse | None:
        """What the running night does now; None if none runs."""
        return self.lock.pulse()

    def last_seen(self, night: Night) -> datetime:
        """The last moment at which its supervisor is known to have been at work."""
        newest = select(events.c.event).where(events.c.night == night.id).order_by(events.c.id.desc())
        with self._database.reading() as connection:
            line = connection.scalar(newest.limit(1))
        beat = self.lock.last_heartbeat()
        return max(
            parse_event(line).at if line else night.started,
            beat.at if beat and beat.night == night.id else night.started,
        )

    def timeline(self, night: int) -> Timeline:
        found = self.get(night)
        return timeline_of(
            found.started, found.ended or self.last_seen(found), self.log(night, TIMELINE_EVENTS)
        )

    def events(self, night: int, kind: type[Kind]) -> list[Kind]:
        """Oldest first."""
        return [event for _, event in self.log(night, [kind]) if isinstance(event, kind)]

    def log(self, night: int, kinds: Sequence[type[Record]]) -> list[Entry]:
        """The night's events of those kinds, oldest first, each with its round."""
        names = [kind.model_fields["type"].default for kind in kinds]
        wanted = select(events.c.round, events.c.event).where(
            events.c.night == night, events.c.type.in_(names)
        )
        with self._database.reading() as connection:
            rows = connection.execute(wanted.order_by(events.c.id)).all()
        return [(number, parse_event(line)) for number, line in rows]

    def commit_reached_before(self, night: int) -> str | None:
        """That of the last earlier night in which the app ran."""
        has_run = nights.c.id.in_(select(events.c.night).where(events.c.type == "app-reached"))
        query = select(nights.c.commit).where(nights.c.id < night, has_run).order_by(nights.c.id.desc())
        with self._database.reading() as connection:
            commit: str | None = connection.scalar(query.limit(1))
        return commit

    def recent_commands(self) -> list[CommandEnded]:
        """The last builds, tests and gates of any night, oldest first."""
        ended = select(events.c.event).where(events.c.type == CommandEnded.model_fields["type"].default)
        with self._database.reading() as connection:
            lines = connection.scalars(ended.order_by(events.c.id.desc()).limit(RECENT)).all()
        return [CommandEnded.model_validate_json(line) for line in reversed(lines)]

    def _stored(self, night: int) -> Night:
        facts = (nights.c[name] for name in Night.model_fields if name != "rounds")
        own = select(*(rounds.c[name] for name in Round.model_fields)).where(rounds.c.night == night)
        with self._database.reading() as connection:
            row = connection.execute(select(*facts).where(nights.c.id == night)).mappings().one()
            found = connection.execute(own.order_by(rounds.c.number)).mappings()
            return Night.model_validate({**row, "rounds": [dict(each) for each in found]})


def _record(connection: Connection, night: int, round_number: int | None, event: Event) -> None:
    row = {"night": night, "round": round_number, "type": event.type}
    connection.execute(insert(events).values(event=event.model_dump_json(), **row))
    match event:
        case RoundStarted():
            began = event.model_dump(include={"number", "kind", "ticket"})
            connection.execute(insert(rounds).values(night=night, started=event.at, summary="", **began))
        case RoundEnded():
            this_round = update(rounds).where(rounds.c.night == night, rounds.c.number == round_number)
            ended = event.model_dump(include={"outcome", "summary"})
            connection.execute(this_round.values(ended=event.at, **ended))
        case NightResumed():
            reopened = {"state": "running", "ended": None, "reason": ""}
            connection.execute(update(nights).where(nights.c.id == night).values(reopened))
        case NightEnded():
            ended = event.model_dump(include={"state", "reason"})
            connection.execute(update(nights).where(nights.c.id == night).values(ended=event.at, **ended))


def timeline_of(started: datetime, ended: datetime, log: Iterable[tuple[int | None, Event]]) -> Timeline:
    """Splits a night into spans that do not overlap: worked, waiting, slept and so on."""
    pending = [Span(kind="waiting", started=started, ended=ended), *_overlapping_spans(log, ended)]
    pending.sort(key=lambda span: span.started, reverse=True)
    edges = {min(max(edge, started), ended) for span in pending for edge in (span.started, span.ended)}
    spans: list[Span] = []
    current: list[Span] = []
    for begin, end in pairwise(sorted(edges)):
        while pending and pending[-1].started <= begin:
            current.append(pending.pop())
        current = [span for span in current if span.ended > begin]
        best = min(current, key=lambda span: (PRECEDENCE.index(span.kind), not span.note))
        if spans and (spans[-1].kind, spans[-1].note) == (best.kind, best.note):
            begin = spans.pop().started
        spans.append(Span(kind=best.kind, started=begin, ended=end, note=best.note))
    return Timeline(spans=tuple(spans))


def _overlapping_spans(log: Iterable[tuple[int | None, Event]], ended: datetime) -> Iterator[Span]:
    running: dict[int | None, datetime] = {}
    for number, event in log:
        match event:
            case RoundStarted():
                running[number] = event.at
            case RoundEnded() if number in running:
                fell_silent = event.at - timedelta(seconds=event.silent_seconds)
                yield Span(kind="worked", started=running.pop(number), ended=fell_silent)
                yield Span(kind="stalled", started=fell_silent, ended=event.at, note=f"Round {number}")
            case Waiting():
                yield Span(kind="waiting", started=event.at, ended=event.until, note=event.reason)
            case Slept():
                yield Span(kind="slept", started=event.at - timedelta(seconds=event.seconds), ended=event.at)
            case NightResumed():
                yield Span(kind="interrupted", started=event.last_seen, ended=event.at)
    yield from (Span(kind="worked", started=began, ended=ended) for began in running.values())
