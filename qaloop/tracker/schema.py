"""The tables as the code sees them. The migrations in `tracker/` make them."""

from datetime import UTC, datetime

from sqlalchemy import Boolean, Column, DateTime, Dialect, ForeignKey, Integer, MetaData, Table, Text
from sqlalchemy.types import TypeDecorator


class Moment(TypeDecorator[datetime]):
    """SQLite drops the offset, so times are stored in UTC."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value.astimezone(UTC) if value else None

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value.replace(tzinfo=UTC) if value else None


metadata = MetaData()

nights = Table(
    "nights",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("state", Text, nullable=False),
    Column("started", Moment, nullable=False),
    Column("deadline", Moment, nullable=False),
    Column("ended", Moment),
    Column("reason", Text, nullable=False),
    Column("commit", Text),
    Column("branch", Text),
)

rounds = Table(
    "rounds",
    metadata,
    Column("night", ForeignKey("nights.id"), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("ticket", Integer),
    Column("started", Moment, nullable=False),
    Column("ended", Moment),
    Column("outcome", Text),
    Column("summary", Text, nullable=False),
)

events = Table(
    "events",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("night", ForeignKey("nights.id"), nullable=False, index=True),
    Column("round", Integer),
    Column("type", Text, nullable=False),
    Column("event", Text, nullable=False),
)

tickets = Table(
    "tickets",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("digest", Text, nullable=False, unique=True),
    Column("finding", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("confidence", Text, nullable=False),
    Column("accepted", Boolean, nullable=False),
    Column("replays", Integer, nullable=False),
    Column("failures", Integer, nullable=False),
    Column("commit", Text),
    Column("night", ForeignKey("nights.id")),
    Column("filed", Moment, nullable=False),
    Column("duplicate_of", ForeignKey("tickets.id")),
    Column("first_bad_commit", Text),
    Column("fix_commit", Text),
    Column("fix_branch", Text),
    Column("receipt", Text),
    Column("patch", Text),
)

occurrences = Table(
    "occurrences",
    metadata,
    Column("ticket", ForeignKey("tickets.id"), primary_key=True),
    Column("url", Text, primary_key=True),
    Column("seen", Moment, nullable=False),
)
