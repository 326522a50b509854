"""A fix's commit message."""

import textwrap

from qaloop.core.receipt import Receipt
from qaloop.core.text import one_line
from qaloop.core.tickets import Ticket
from qaloop.gate.diff_checks.hygiene import masked

WIDTH = 72


def trailer(ticket: int) -> str:
    return f"Qaloop-Ticket: {ticket}"


def commit_message(summary: str, ticket: Ticket, receipt: Receipt) -> str:
    finding = ticket.finding
    about = (
        f"qaloop ticket {ticket.id}: {ticket.title}",
        f"Expected: {finding.expected}",
        f"Actual: {finding.actual}",
    )
    checks = (": ".join(filter(None, (f"- {check.name}", check.observed))) for check in receipt.checks)
    paragraphs = (
        one_line(summary, WIDTH),
        "\n".join(map(_wrapped, about)),
        "\n".join(["Receipt:", *map(_wrapped, checks)]),
        trailer(ticket.id),
    )
    return masked("\n\n".join(paragraphs)) + "\n"


def _wrapped(text: str) -> str:
    """Further lines are indented, so that no text from an app or a model passes for a trailer or a check."""
    return textwrap.fill(
        one_line(text, 400), WIDTH, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
    )
