"""From rows to tickets."""

from collections import defaultdict
from pathlib import Path

from sqlalchemy import ColumnElement, Connection, RowMapping, select

from qaloop.core.errors import UsageError
from qaloop.core.findings import Finding
from qaloop.core.history import Change
from qaloop.core.receipt import Receipt
from qaloop.core.tickets import Ticket
from qaloop.tracker.schema import history, occurrences, tickets

LARGEST_ID = 2**63 - 1
CHANGES = select(*(history.c[name] for name in Change.model_fields)).order_by(history.c.id)


def load_tickets(connection: Connection, folder: Path, *criteria: ColumnElement[bool]) -> list[Ticket]:
    """Oldest first. Three queries, however many tickets there are."""
    wanted = select(tickets.c.id).where(*criteria)
    copies: dict[int, dict[str, int]] = defaultdict(dict)
    seen = select(occurrences).where(occurrences.c.ticket.in_(wanted)).order_by(occurrences.c.seen)
    for each in connection.execute(seen):
        copies[each.ticket][each.url] = each.copies
    changes = defaultdict(list)
    for change in connection.execute(CHANGES.where(history.c.ticket.in_(wanted))).mappings():
        changes[change["ticket"]].append(Change(**change))
    rows = connection.execute(select(tickets).where(*criteria).order_by(tickets.c.id)).mappings()
    return [_ticket(row, folder, copies[row["id"]], changes[row["id"]]) for row in rows]


def load_ticket(connection: Connection, folder: Path, number: int) -> Ticket:
    if not (0 < number <= LARGEST_ID and (found := load_tickets(connection, folder, tickets.c.id == number))):
        raise UsageError(f"There is no ticket {number}. `qaloop tickets --all` lists them.")
    return found[0]


def _ticket(row: RowMapping, folder: Path, copies: dict[str, int], changes: list[Change]) -> Ticket:
    fields = dict(row)
    triaged = {"severity": fields.pop("severity"), "labels": tuple(fields.pop("labels"))}
    return Ticket.model_validate(
        {
            **fields,
            "finding": Finding.model_validate_json(row["finding"]).model_copy(update=triaged),
            "receipt": row["receipt"] and Receipt.model_validate_json(row["receipt"]),
            "urls": list(copies),
            "occurrences": sum(copies.values()),
            "history": changes,
            "folder": folder / str(row["id"]),
        }
    )
