"""The parts of the triage page, as HTML. The page's script only swaps them in."""

from pathlib import Path
from threading import Lock

from qaloop.core.findings import CATEGORIES, SEVERITIES
from qaloop.core.nights import Night
from qaloop.core.project import Project
from qaloop.core.record import Record, now
from qaloop.gate.merging import Merging, Offer, update_branches
from qaloop.reports.backlog import shown_attempt
from qaloop.reports.pages import render_page
from qaloop.reports.steps import instructions
from qaloop.rules.kept import KeptRules
from qaloop.sandbox.git import Repository
from qaloop.tracker.search import Query
from qaloop.tracker.tracker import Tracker

PAGE_SIZE = 50


class ListAsked(Record):
    query: Query
    page: int = 0
    holding: int | None = None
    """The page with this ticket instead, if it matches: the user's place, wherever new tickets push it."""


class Listing(Record):
    html: str
    page: int
    pages: int
    total: int


class PulseAnswer(Record):
    revision: int
    """Of the tickets."""
    night: str
    is_stoppable: bool
    labels: list[str]
    can_undo: bool
    offers: list[Offer]


class Views:
    def __init__(self, project: Project, tracker: Tracker, acting: Lock) -> None:
        self._acting = acting
        self._project = project
        self._tracker = tracker
        self._labels: tuple[int, list[str]] = (-1, [])
        self._merging: tuple[object, Merging] = (None, Merging())

    def page(self) -> str:
        return render_page(
            "triage/page.html", name=self._project.root.name, severities=SEVERITIES, categories=CATEGORIES
        )

    def listing(self, asked: ListAsked) -> Listing:
        search = self._tracker.search
        numbers = search.numbers(asked.query)
        pages = max(1, -(-len(numbers) // PAGE_SIZE))
        page = numbers.index(asked.holding) // PAGE_SIZE if asked.holding in numbers else asked.page
        page = max(0, min(page, pages - 1))
        found = search.page(asked.query.model_copy(update={"offset": page * PAGE_SIZE, "limit": PAGE_SIZE}))
        html = render_page(
            "triage/list.html", tickets=found.tickets, has_any=bool(numbers or search.counts())
        )
        return Listing(html=html, page=page, pages=pages, total=found.total)

    def ticket(self, number: int) -> str:
        merging, ticket = self._current_merging(), self._tracker.tickets.get(number)
        attempt = shown_attempt(ticket, self._tracker)
        rule = KeptRules(self._project, self._tracker).of_ticket(ticket)
        return render_page(
            "triage/ticket.html",
            ticket=ticket,
            told=instructions(ticket.finding, self._project.config.app),
            attempt=attempt,
            offer=merging.offer_for(ticket),
            rule=rule,
            address=self._address,
        )

    def pulse(self) -> PulseAnswer:
        offers = self._current_merging().offers
        night, revision = self._tracker.nights.latest(), self._tracker.search.revision()
        if self._labels[0] != revision:
            self._labels = revision, self._tracker.search.labels()
        return PulseAnswer(
            revision=revision,
            night=self._night(night),
            is_stoppable=bool(night and not night.ended),
            labels=self._labels[1],
            can_undo=self._tracker.triage.last_action() is not None,
            offers=offers,
        )

    def _current_merging(self) -> Merging:
        """Worked out anew only when a branch, a ticket or the night has changed."""
        tips = Repository(self._project.root).branch_tips()
        state = tips, self._tracker.search.revision(), self._tracker.nights.lock.running_night()
        if self._merging[0] != state:
            with self._acting:
                self._merging = state, update_branches(self._project, self._tracker)
        return self._merging[1]

    def _night(self, night: Night | None) -> str:
        changes = self._tracker.statistics.changes_in(night.id) if night else []
        kinds = [change.kind for change in changes]
        pulse = self._tracker.nights.pulse()
        return render_page("triage/night.html", night=night, pulse=pulse, kinds=kinds, now=now())

    def _address(self, file: Path | None) -> str:
        return f"files/{file.relative_to(self._project.state_folder).as_posix()}" if file else ""
