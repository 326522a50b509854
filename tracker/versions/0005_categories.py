"""A category for each ticket. Those that are stored already get theirs by what found them."""

import json
from typing import Any

from alembic import op
from sqlalchemy import Column, Text, text

revision = "0005"
down_revision = "0004"

OF_WALKERS = {
    "accessibility": "unnamed-control unnamed-image contrast hidden-focus focus-ring focus-trap",
    "layout": "overlap cut-off sideways-scroll spill unreachable stray-wrap sliver pseudo-language",
    "error": "script-error failed-request server-error crash hang broken-link broken-image hardship",
    "access": "lost-login",
    "usability": "enter-submits ellipsis untranslated idle-frames",
}
CHECKS_OF_STORAGE = ("saved", "changed", "deleted", "failure-shown", "sent-once")


def upgrade() -> None:
    op.add_column("tickets", Column("category", Text, nullable=False, server_default="behaviour"))
    connection = op.get_bind()
    for number, finding in connection.execute(text("SELECT id, finding FROM tickets")).all():
        connection.execute(
            text("UPDATE tickets SET category = :category WHERE id = :id"),
            {"category": _category(json.loads(finding)), "id": number},
        )


def _category(finding: dict[str, Any]) -> str:
    kind, fault = finding["fingerprint"]["kind"], finding["fingerprint"]["observed"]
    if finding["walker"]:
        return next((name for name, walkers in OF_WALKERS.items() if kind in walkers.split()), "behaviour")
    if "opinion" in finding["labels"]:
        return "usability"
    is_only_shown = fault.startswith("shown-") or fault == "not-deleted"
    is_stored = (kind in CHECKS_OF_STORAGE and not is_only_shown) or fault in ("half-saved", "locked-out")
    return "data" if is_stored else "behaviour"
