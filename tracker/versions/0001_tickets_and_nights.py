"""Tickets, nights, rounds and events."""

from alembic import op
from sqlalchemy import JSON, Boolean, Column, DateTime, ForeignKey, Integer, Text

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "nights",
        Column("id", Integer, primary_key=True),
        Column("state", Text, nullable=False),
        Column("started", DateTime, nullable=False),
        Column("deadline", DateTime, nullable=False),
        Column("ended", DateTime),
        Column("reason", Text, nullable=False),
        Column("commit", Text),
        Column("branch", Text),
        Column("plan", Text, nullable=False),
    )
    op.create_table(
        "rounds",
        Column("night", Integer, ForeignKey("nights.id"), primary_key=True),
        Column("number", Integer, primary_key=True),
        Column("kind", Text, nullable=False),
        Column("ticket", Integer),
        Column("started", DateTime, nullable=False),
        Column("ended", DateTime),
        Column("outcome", Text),
        Column("summary", Text, nullable=False),
    )
    op.create_table(
        "events",
        Column("id", Integer, primary_key=True),
        Column("night", Integer, ForeignKey("nights.id"), nullable=False, index=True),
        Column("round", Integer),
        Column("type", Text, nullable=False),
        Column("event", Text, nullable=False),
    )
    op.create_table(
        "tickets",
        Column("id", Integer, primary_key=True),
        Column("finding", Text, nullable=False),
        Column("state", Text, nullable=False, index=True),
        Column("severity", Text, nullable=False),
        Column("labels", JSON, nullable=False),
        Column("flags", JSON, nullable=False),
        Column("accepted", Boolean, nullable=False),
        Column("reason", Text, nullable=False),
        Column("confidence", Text, nullable=False),
        Column("replays", Integer, nullable=False),
        Column("failures", Integer, nullable=False),
        Column("passes", Integer, nullable=False),
        Column("commit", Text),
        Column("night", Integer, ForeignKey("nights.id")),
        Column("filed", DateTime, nullable=False),
        Column("rechecked", DateTime),
        Column("duplicate_of", Integer, ForeignKey("tickets.id")),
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
    op.create_table(
        "fingerprints",
        Column("digest", Text, primary_key=True),
        Column("ticket", Integer, ForeignKey("tickets.id"), nullable=False),
        Column("fingerprint", Text, nullable=False),
    )
    op.create_table(
        "occurrences",
        Column("ticket", Integer, ForeignKey("tickets.id"), primary_key=True),
        Column("url", Text, primary_key=True),
        Column("copies", Integer, nullable=False),
        Column("seen", DateTime, nullable=False),
    )
    op.create_table(
        "history",
        Column("id", Integer, primary_key=True),
        Column("ticket", Integer, ForeignKey("tickets.id"), nullable=False, index=True),
        Column("action", Integer, nullable=False, index=True),
        Column("at", DateTime, nullable=False),
        Column("actor", Text, nullable=False),
        Column("night", Integer, ForeignKey("nights.id")),
        Column("kind", Text, nullable=False),
        Column("text", Text, nullable=False),
        Column("before", JSON, nullable=False),
        Column("after", JSON, nullable=False),
        Column("is_undone", Boolean, nullable=False),
    )
    op.execute(
        "CREATE VIRTUAL TABLE ticket_words "
        "USING fts5(title, body, comments, tokenize = 'unicode61 remove_diacritics 2')"
    )
    op.create_table(
        "screens",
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
    op.create_table(
        "moves",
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
    )
    op.create_table(
        "attempts",
        Column("id", Integer, primary_key=True),
        Column("ticket", Integer, ForeignKey("tickets.id"), nullable=False, index=True),
        Column("night", Integer, ForeignKey("nights.id")),
        Column("made", DateTime, nullable=False),
        Column("facts", Text, nullable=False),
    )
    op.create_table(
        "explorations",
        Column("id", Integer, primary_key=True),
        Column("assignment", Text, nullable=False),
        Column("notes", Text, nullable=False),
    )
