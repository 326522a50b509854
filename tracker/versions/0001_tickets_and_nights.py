"""Tickets, nights, rounds and events."""

from alembic import op
from sqlalchemy import Boolean, Column, DateTime, ForeignKey, Integer, Text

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
        Column("digest", Text, nullable=False, unique=True),
        Column("finding", Text, nullable=False),
        Column("state", Text, nullable=False),
        Column("confidence", Text, nullable=False),
        Column("accepted", Boolean, nullable=False),
        Column("replays", Integer, nullable=False),
        Column("failures", Integer, nullable=False),
        Column("commit", Text),
        Column("night", Integer, ForeignKey("nights.id")),
        Column("filed", DateTime, nullable=False),
        Column("duplicate_of", Integer, ForeignKey("tickets.id")),
        Column("first_bad_commit", Text),
        Column("fix_commit", Text),
        Column("fix_branch", Text),
        Column("receipt", Text),
        Column("patch", Text),
    )
    op.create_table(
        "occurrences",
        Column("ticket", Integer, ForeignKey("tickets.id"), primary_key=True),
        Column("url", Text, primary_key=True),
        Column("seen", DateTime, nullable=False),
    )
