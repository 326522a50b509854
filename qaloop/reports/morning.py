"""The morning page: one file that opens offline and can be mailed."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice, zip_longest
from pathlib import Path

from qaloop.core.nights import Night
from qaloop.core.project import Project
from qaloop.reports.backlog import Backlog
from qaloop.reports.pages import embedded, render_page, write_whole
from qaloop.reports.summary import MOST_CHANGES, Summary, summarise
from qaloop.tracker.tracker import Tracker

MOST_PICTURES = 60
"""At about 40 KB each, the page fits any mail, and is written within the night's deadline."""
MOST_LISTED = 40
"""Tickets in one list. The triage page has the rest."""


def report_path(project: Project, night: int | None, suffix: str = ".html") -> Path:
    return project.state_folder / "reports" / ((f"night-{night}" if night else "no-night") + suffix)


def write_report(project: Project, tracker: Tracker, night: Night | None) -> Path:
    page = morning_page(summarise(project, tracker, night))
    return write_whole(report_path(project, night.id if night else None), page)


def morning_page(summary: Summary) -> str:
    paths = list(islice(dict.fromkeys(filter(None, _pictures(summary.backlog))), MOST_PICTURES))
    with ThreadPoolExecutor() as pool:
        pictures = dict(zip(paths, pool.map(embedded, paths), strict=True))
    return render_page(
        "morning.html", summary=summary, pictures=pictures, most=MOST_LISTED, most_changes=MOST_CHANGES
    )


def _pictures(backlog: Backlog) -> Iterator[Path | None]:
    """The page's pictures, the most important first."""
    for work in (*backlog.fixes[:MOST_LISTED], *backlog.decisions[:MOST_LISTED]):
        if attempt := work.attempt:
            yield from (attempt.before or work.ticket.screenshot, attempt.after)
    leading, *following = [*zip_longest(*backlog.groups[:MOST_LISTED])] or [()]
    waiting = [work.ticket for work in backlog.decisions[:MOST_LISTED]]
    for tickets in (leading, waiting, backlog.opinions[:MOST_LISTED], *following[:MOST_LISTED]):
        yield from (ticket.screenshot for ticket in tickets if ticket)
