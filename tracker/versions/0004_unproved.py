"""Findings that were handed in, and wait for their proof."""

from alembic import op
from sqlalchemy import Column, Integer, Text

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "unproved",
        Column("id", Integer, primary_key=True),
        Column("digest", Text, nullable=False, unique=True),
        Column("finding", Text, nullable=False),
        Column("same_as", Integer),
        Column("tries", Integer, nullable=False),
        sqlite_autoincrement=True,
    )
