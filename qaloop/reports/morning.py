"""The morning page: one file that opens offline and can be mailed."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice, zip_longest
from pathlib import Path

from qaloop.core.project import Project
from qaloop.reports.backlog import Backlog
from qaloop.reports.pages import embedded, render_page, write_whole
from qaloop.reports.summary import MOST_CHANGES, NIGHTS_SHOWN, Summary, reported_night, summarise
from qaloop.tracker.tracker import Tracker

MOST_PICTURES = 60
"""At about 40 KB each, the page fits any mail, and is written within the night's deadline."""
MOST_LISTED = 40
"""Tickets in one list. The triage page has the rest."""
MOST_ON_TOP = 5
"""The bugs that open the page, each with a picture as wide as the page."""


def report_path(project: Project, night: int | None, suffix: str = ".html") -> Path:
    return project.state_folder / "reports" / ((f"night-{night}" if night else "no-night") + suffix)


def morning_path(project: Project, tracker: Tracker) -> Path:
    """Where the report on the last night is."""
    night = reported_night(tracker)
    return report_path(project, night.id if night else None)


def write_report(project: Project, tracker: Tracker) -> Path:
    """On the last night."""
    page = morning_page(summarise(project, tracker, reported_night(tracker)))
    return write_whole(morning_path(project, tracker), page)


def morning_page(summary: Summary) -> str:
    paths = list(islice(dict.fromkeys(filter(None, _pictures(summary.backlog))), MOST_PICTURES))
    with ThreadPoolExecutor() as pool:
        pictures = dict(zip(paths, pool.map(partial(embedded, trims=True), paths), strict=True))
    limits = {"most": MOST_LISTED, "most_changes": MOST_CHANGES, "most_on_top": MOST_ON_TOP}
    return render_page(
        "morning.html", summary=summary, pictures=pictures, nights_shown=NIGHTS_SHOWN, **limits
    )


def _pictures(backlog: Backlog) -> Iterator[Path | None]:
    """The page's pictures, the most important first."""
    yield from (ticket.screenshot for ticket in backlog.serious[:MOST_ON_TOP])
    for work in (*backlog.fixes[:MOST_LISTED], *backlog.decisions[:MOST_LISTED]):
        if attempt := work.attempt:
            yield from (attempt.before or work.ticket.screenshot, attempt.after)
    rest = backlog.serious[MOST_ON_TOP:][:MOST_LISTED]
    leading, *following = [*zip_longest(*(cause.tickets for cause in backlog.polish))] or [()]
    for tickets in (rest, leading, backlog.opinions[:MOST_LISTED], *following[:MOST_LISTED]):
        yield from (ticket.screenshot for ticket in tickets if ticket)
