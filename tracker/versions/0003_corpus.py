"""The corpus of sequences, and the survey's queues."""

from alembic import op
from sqlalchemy import Column, Integer, Text

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("moves", Column("queue", Text, nullable=False, server_default="other"))
    op.add_column("moves", Column("content", Text, nullable=False, server_default=""))
    op.add_column("moves", Column("cause", Text, nullable=False, server_default=""))
    op.execute("UPDATE moves SET queue = 'walk' WHERE kind IN ('walk', 'strain')")
    op.create_table(
        "sequences",
        Column("id", Integer, primary_key=True),
        Column("key", Text, nullable=False, unique=True),
        Column("night", Integer),
        Column("worth", Integer, nullable=False),
        Column("sequence", Text, nullable=False),
        sqlite_autoincrement=True,
    )
