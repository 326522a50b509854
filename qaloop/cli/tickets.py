"""`qaloop tickets`"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from qaloop.cli.options import AsJson
from qaloop.cli.output import say, say_json, say_table
from qaloop.core.errors import UsageError
from qaloop.core.findings import Category, Severity
from qaloop.core.project import find_state
from qaloop.core.text import counted, printable
from qaloop.core.tickets import Confidence, Flag, State, Ticket
from qaloop.gate.merging import update_branches
from qaloop.tracker.search import LONGEST_QUERY, Order, Query
from qaloop.tracker.store import LARGEST_ID
from qaloop.tracker.tracker import Tracker

POSITIVE = validators.Number(gt=0, lte=LARGEST_ID)


def tickets(
    *words: Annotated[str, Parameter(help="Words to search for, or their beginnings.")],
    every_state: Annotated[bool, Parameter(name="--all", help="In every state, not only open.")] = False,
    state: Annotated[tuple[State, ...], Parameter(help="In this state instead.")] = (),
    severity: Annotated[tuple[Severity, ...], Parameter(help="Of this severity.")] = (),
    category: Annotated[tuple[Category, ...], Parameter(help="Of this category.")] = (),
    confidence: Annotated[tuple[Confidence, ...], Parameter(help="Of this confidence.")] = (),
    label: Annotated[tuple[str, ...], Parameter(help="With this label.")] = (),
    flag: Annotated[tuple[Flag, ...], Parameter(help="With this flag.")] = (),
    sort: Annotated[Order | None, Parameter(help="By severity, or by relevance in a search.")] = None,
    limit: Annotated[int | None, Parameter(help="At most this many.", validator=POSITIVE)] = None,
    as_json: AsJson = False,
) -> None:
    if len(text := printable(" ".join(words))) > LONGEST_QUERY:
        raise UsageError(f"The search has {len(text):,} characters; the limit is {LONGEST_QUERY:,}.")
    query = Query(
        text=text,
        states=state or (() if every_state else ("open",)),
        severities=severity,
        categories=category,
        confidences=confidence,
        labels=tuple(map(printable, label)),
        flags=flag,
        order=sort or ("relevance" if text else "severity"),
        limit=limit,
    )
    search = (tracker := Tracker(project := find_state(Path.cwd()))).search
    update_branches(project, tracker)
    page = search.page(query)
    if as_json:
        say_json([ticket.public() for ticket in page.tickets])
        return
    if page.tickets:
        say_table(("ID", "State", "Confidence", "Severity", "Category", "Title"), map(_row, page.tickets))
    elif text or state or severity or category or confidence or label or flag:
        say("No ticket matches." if every_state or state else "No open ticket matches.")
    else:
        say("There are no tickets." if every_state else "There are no open tickets.")
    if page.total > len(page.tickets):
        say(f"These are the first {len(page.tickets)} of {page.total}.")
    if not state and (others := len(search.numbers(query.model_copy(update={"states": ()}))) - page.total):
        say(f"--all adds {counted(others, 'ticket')} in other states.")
    if waiting := tracker.unproved.count():
        say(f"The next night proves {counted(waiting, 'report')} that a model has handed in.")


def _row(ticket: Ticket) -> tuple[object, ...]:
    title = " ".join((ticket.title, *(f"[{flag}]" for flag in ticket.flags)))
    return ticket.id, ticket.state, ticket.confidence, ticket.severity, ticket.category, title
