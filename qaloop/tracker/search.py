"""Finding tickets by their words and properties."""

import re
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import Field
from sqlalchemy import ColumnElement, Connection, Select, case, func, literal_column, or_, select

from qaloop.core.findings import CATEGORIES, SEVERITIES, Category, Finding, Severity
from qaloop.core.record import Record
from qaloop.core.text import printable
from qaloop.core.tickets import Confidence, Flag, State, Ticket
from qaloop.tracker.schema import history, ticket_words, tickets
from qaloop.tracker.store import LARGEST_ID, TicketStore, is_among, load_tickets

LONGEST_QUERY = 1000
CANDIDATES = 20
Order = Literal["severity", "newest", "oldest", "relevance"]

_INDEX: ColumnElement[Any] = literal_column("ticket_words")
_RANK = func.bm25(_INDEX, 4, 1, 1)
"""A word in the title counts as four elsewhere. Lower is better."""
_WORD = re.compile(r"[^\W_]+")
_WITHOUT_SPACES = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")
"""Thai, Lao, Japanese and Chinese, in which FTS5 cannot tell where a word begins."""
_STOP_WORDS = re.compile(r"the|and|not|are|has|its|for|with|that|this|when|should|does|from|after")


class Query(Record):
    """Every field that is given must hold. Within one, any value will do; but all `labels` must be there."""

    text: str = Field("", max_length=LONGEST_QUERY)
    """Words, or their beginnings, as a person types them. `12` or `#12` also finds that ticket."""
    states: tuple[State, ...] = ()
    severities: tuple[Severity, ...] = ()
    categories: tuple[Category, ...] = ()
    confidences: tuple[Confidence, ...] = ()
    labels: tuple[str, ...] = ()
    flags: tuple[Flag, ...] = ()
    accepted: bool | None = None
    night: int | None = Field(None, ge=0, le=LARGEST_ID)
    """The night that filed it."""
    order: Order = "severity"
    offset: int = Field(0, ge=0, le=LARGEST_ID)
    limit: int | None = Field(None, ge=0, le=LARGEST_ID)


@dataclass(frozen=True)
class Page:
    tickets: list[Ticket]
    total: int
    """How many match, on all pages."""


class Search:
    def __init__(self, store: TicketStore) -> None:
        self._store = store

    def page(self, query: Query) -> Page:
        with self._store.database.reading() as connection:
            numbers = _numbers(connection, query)
            return Page(self._load(connection, numbers[query.offset :][: query.limit]), len(numbers))

    def numbers(self, query: Query) -> list[int]:
        """The ids of all that match, in order and without paging."""
        with self._store.database.reading() as connection:
            return _numbers(connection, query)

    def similar(self, to: Finding | str, limit: int = 5) -> list[Ticket]:
        """Tickets with similar words, dismissed ones too, the best first. It never marks a duplicate."""
        text = to if isinstance(to, str) else " ".join(map(str, (to.title, to.actual, *to.targets)))
        if not (stems := _stems(text)):
            return []
        ranked = _matching(" OR ".join(f'"{stem}"*' for stem in stems))
        current = ranked.join(tickets, tickets.c.id == ticket_words.c.rowid).where(
            tickets.c.state.in_(("open", "fixed", "dismissed"))
        )
        with self._store.database.reading() as connection:
            return self._load(connection, list(connection.scalars(current.order_by(_RANK).limit(limit))))

    def sounding_like(self, finding: Finding, limit: int) -> list[Ticket]:
        """Those of `similar` that share enough of their words to be worth a question."""

        def is_alike(other: Finding) -> bool:
            in_full = (f"{each.title} {each.expected} {each.actual}" for each in (finding, other))
            return _share_much(finding.title, other.title) or _share_much(*in_full)

        return [each for each in self.similar(finding, CANDIDATES) if is_alike(each.finding)][:limit]

    def counts(self) -> dict[State, int]:
        """A state without tickets is left out."""
        with self._store.database.reading() as connection:
            rows = connection.execute(select(tickets.c.state, func.count()).group_by(tickets.c.state))
            return {row[0]: row[1] for row in rows}

    def labels(self) -> list[str]:
        each = func.json_each(tickets.c.labels).table_valued("value", joins_implicitly=True)
        with self._store.database.reading() as connection:
            return sorted(connection.scalars(select(each.c.value).select_from(tickets, each).distinct()))

    def revision(self) -> int:
        """Grows whenever a ticket is filed or its history grows. Cheap enough to poll."""
        with self._store.database.reading() as connection:
            return connection.scalar(select(func.max(history.c.id))) or 0

    def _load(self, connection: Connection, numbers: list[int]) -> list[Ticket]:
        found = load_tickets(connection, self._store.folder, is_among(numbers))
        by_number = {ticket.id: ticket for ticket in found}
        return [by_number[number] for number in numbers]


def _stems(text: str) -> list[str]:
    """Five letters are a rough stem in most languages: "deleted" meets "deleting"."""
    words = (word for word in _WORD.findall(text[:LONGEST_QUERY].casefold()) if len(word) > 2)
    return list(dict.fromkeys(word[:5] for word in words if not _STOP_WORDS.fullmatch(word)))


def _share_much(one: str, other: str) -> bool:
    """Half of the shorter one's words, and more than one unless that is all there is."""
    first, second = set(_stems(one)), set(_stems(other))
    shared = len(first & second)
    return 2 * shared >= min(len(first), len(second)) and (shared > 1 or (shared == 1 and first == second))


def _numbers(connection: Connection, query: Query) -> list[int]:
    by_harm = [
        case({name: place for place, name in enumerate(names)}, value=column)
        for names, column in ((SEVERITIES, tickets.c.severity), (CATEGORIES, tickets.c.category))
    ]
    orders: dict[Order, Any] = {"newest": [tickets.c.id.desc()], "oldest": []}
    found = select(tickets.c.id).where(*_criteria(query))
    numbers = list(connection.scalars(found.order_by(*orders.get(query.order, by_harm), tickets.c.id)))
    if not (text := printable(query.text).strip()):
        return numbers
    places = {number: place for place, number in enumerate(_with_words(connection, text))}
    numbers = [number for number in numbers if number in places]
    return sorted(numbers, key=places.__getitem__) if query.order == "relevance" else numbers


def _criteria(query: Query) -> list[ColumnElement[bool]]:
    any_of = {
        "state": query.states,
        "severity": query.severities,
        "category": query.categories,
        "confidence": query.confidences,
    }
    exactly = {"accepted": query.accepted, "night": query.night}
    return [
        *(tickets.c[name].in_(values) for name, values in any_of.items() if values),
        *(tickets.c[name] == value for name, value in exactly.items() if value is not None),
        *(_list_contains("labels", printable(label)) for label in query.labels),
        *([_list_contains("flags", *query.flags)] if query.flags else []),
    ]


def _list_contains(column: str, *values: str) -> ColumnElement[bool]:
    each = func.json_each(tickets.c[column]).table_valued("value")
    return select(each.c.value).where(each.c.value.in_(values)).exists()


def _with_words(connection: Connection, text: str) -> list[int]:
    """The best first. Each word is quoted, so that nothing typed is ever read as FTS5 syntax."""
    typed = [word for word in text.split() if _WORD.search(word)] or [text]
    indexed = [word for word in typed if _WORD.search(word) and not _WITHOUT_SPACES.search(word)]
    phrases = " ".join('"{}"*'.format(word.replace('"', '""')) for word in indexed)
    found = _matching(phrases).order_by(_RANK) if indexed else select(ticket_words.c.rowid)
    for word in set(typed) - set(indexed):
        found = found.where(or_(*(func.instr(column, word) for column in list(ticket_words.c)[1:])))
    named = [int(text.lstrip("#"))] if re.fullmatch(r"#?[0-9]+", text) else []
    return (
        named if text.startswith("#") and named else list(dict.fromkeys([*named, *connection.scalars(found)]))
    )


def _matching(expression: str) -> Select[Any]:
    return select(ticket_words.c.rowid).where(_INDEX.match(expression))
