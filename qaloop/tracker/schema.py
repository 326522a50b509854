"""The tables as the code sees them. The migrations in `tracker/` make them."""

from datetime import UTC, datetime

from sqlalchemy import JSON, Boolean, Column, DateTime, Dialect, ForeignKey, Integer, MetaData, Table, Text
from sqlalchemy.types import TypeDecorator


class UtcDateTime(TypeDecorator[datetime]):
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
    Column("started", UtcDateTime, nullable=False),
    Column("deadline", UtcDateTime, nullable=False),
    Column("ended", UtcDateTime),
    Column("reason", Text, nullable=False),
    Column("commit", Text),
    Column("branch", Text),
    Column("plan", Text, nullable=False),
)

rounds = Table(
    "rounds",
    metadata,
    Column("night", ForeignKey("nights.id"), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("ticket", Integer),
    Column("started", UtcDateTime, nullable=False),
    Column("ended", UtcDateTime),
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
    Column("finding", Text, nullable=False),
    Column("state", Text, nullable=False, index=True),
    Column("severity", Text, nullable=False),
    Column("category", Text, nullable=False),
    Column("labels", JSON, nullable=False),
    Column("flags", JSON, nullable=False),
    Column("accepted", Boolean, nullable=False),
    Column("reason", Text, nullable=False),
    Column("confidence", Text, nullable=False),
    Column("replays", Integer, nullable=False),
    Column("failures", Integer, nullable=False),
    Column("passes", Integer, nullable=False),
    Column("commit", Text),
    Column("night", ForeignKey("nights.id")),
    Column("filed", UtcDateTime, nullable=False),
    Column("rechecked", UtcDateTime),
    Column("duplicate_of", ForeignKey("tickets.id")),
    Column("is_dated", Boolean, nullable=False),
    Column("probes", JSON, nullable=False),
    Column("failed_commit", Text),
    Column("last_good_commit", Text),
    Column("first_bad_commit", Text),
    Column("failed_fixes", Integer, nullable=False),
    Column("fix_commit", Text),
    Column("fix_branch", Text),
    Column("receipt", Text),
    Column("patch", Text),
)

fingerprints = Table(
    "fingerprints",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("ticket", ForeignKey("tickets.id"), nullable=False),
    Column("fingerprint", Text, nullable=False),
)

occurrences = Table(
    "occurrences",
    metadata,
    Column("ticket", ForeignKey("tickets.id"), primary_key=True),
    Column("url", Text, primary_key=True),
    Column("copies", Integer, nullable=False),
    Column("seen", UtcDateTime, nullable=False),
)

history = Table(
    "history",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("ticket", ForeignKey("tickets.id"), nullable=False, index=True),
    Column("action", Integer, nullable=False, index=True),
    Column("at", UtcDateTime, nullable=False),
    Column("actor", Text, nullable=False),
    Column("night", ForeignKey("nights.id")),
    Column("kind", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("before", JSON, nullable=False),
    Column("after", JSON, nullable=False),
    Column("is_undone", Boolean, nullable=False),
)

ticket_words = Table(
    "ticket_words",  # An FTS5 index. Its `rowid` is the ticket's id.
    MetaData(),
    Column("rowid", Integer),
    Column("title", Text),
    Column("body", Text),
    Column("comments", Text),
)

screens = Table(
    "screens",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("key", Text, nullable=False, unique=True),
    Column("structure", Text, nullable=False),
    Column("url", Text, nullable=False),
    Column("title", Text, nullable=False),
    Column("route", Text, nullable=False),
    Column("first_night", Integer, nullable=False),
    Column("last_night", Integer, nullable=False),
    Column("walked_night", Integer),
    Column("conditions", Text, nullable=False),
    Column("explorations", Integer, nullable=False),
)

moves = Table(
    "moves",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("key", Text, nullable=False, unique=True),
    Column("kind", Text, nullable=False),
    Column("label", Text, nullable=False),
    Column("screen", Text, nullable=False),
    Column("place", Text, nullable=False),
    Column("likeness", Text, nullable=False),
    Column("rank", Integer, nullable=False),
    Column("move", Text, nullable=False),
    Column("offered_night", Integer, nullable=False),
    Column("night", Integer),
    Column("round", Integer),
    Column("tries", Integer, nullable=False),
    Column("outcome", Text),
    Column("visits", Integer, nullable=False),
    Column("queue", Text, nullable=False, server_default="other"),
    Column("content", Text, nullable=False, server_default=""),
    Column("cause", Text, nullable=False, server_default=""),
)

sequences = Table(
    "sequences",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("key", Text, nullable=False, unique=True),
    Column("night", Integer),
    Column("worth", Integer, nullable=False),
    Column("sequence", Text, nullable=False),
    sqlite_autoincrement=True,
)

unproved = Table(
    "unproved",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("digest", Text, nullable=False, unique=True),
    Column("finding", Text, nullable=False),
    Column("same_as", Integer),
    Column("tries", Integer, nullable=False),
    sqlite_autoincrement=True,
)

attempts = Table(
    "attempts",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("ticket", ForeignKey("tickets.id"), nullable=False, index=True),
    Column("night", ForeignKey("nights.id")),
    Column("made", UtcDateTime, nullable=False),
    Column("facts", Text, nullable=False),
)

explorations = Table(
    "explorations",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("assignment", Text, nullable=False),
    Column("notes", Text, nullable=False),
)

code_files = Table(
    "code_files",
    metadata,
    Column("night", ForeignKey("nights.id"), primary_key=True),
    Column("file", Text, primary_key=True),
    Column("pieces", Integer, nullable=False),
    Column("reached", Integer, nullable=False),
    Column("detail", Text, nullable=False),
)
