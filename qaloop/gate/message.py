"""A fix's commit message."""

from qaloop.core.receipt import Receipt
from qaloop.core.text import one_line
from qaloop.core.tickets import Ticket


def commit_message(summary: str, ticket: Ticket, receipt: Receipt) -> str:
    checks = [f"- {check.name}: {one_line(check.observed)}" for check in receipt.checks]
    about = f"Fixes qaloop ticket {ticket.id}: {one_line(ticket.finding.title)}"
    return "\n".join([one_line(summary, 72), "", about, "", "Receipt:", *checks, ""])
