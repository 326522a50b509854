"""The code that each night reached."""

from alembic import op
from sqlalchemy import Column, ForeignKey, Integer, Text

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "code_files",
        Column("night", Integer, ForeignKey("nights.id"), primary_key=True),
        Column("file", Text, primary_key=True),
        Column("pieces", Integer, nullable=False),
        Column("reached", Integer, nullable=False),
        Column("detail", Text, nullable=False),
    )
