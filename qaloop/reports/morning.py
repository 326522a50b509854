"""The morning page: one file that opens offline."""

from pathlib import Path

from qaloop.core.events import FindingDropped, Notice, ScreenWalked
from qaloop.core.findings import SEVERITIES
from qaloop.core.nights import Night
from qaloop.core.project import Project
from qaloop.core.record import Record
from qaloop.reports.pages import render_page, write_whole
from qaloop.tracker.tracker import Tracker


def report_path(project: Project, night: int | None) -> Path:
    return project.state_folder / "reports" / (f"night-{night}.html" if night else "no-night.html")


def write_report(project: Project, tracker: Tracker, night: Night | None) -> Path:
    tickets = tracker.tickets.in_states("open", "fixed")
    tickets.sort(key=lambda ticket: SEVERITIES.index(ticket.finding.severity))
    kinds: dict[str, type[Record]] = {"notices": Notice, "walked": ScreenWalked, "dropped": FindingDropped}
    happened = {name: tracker.nights.events(night.id, kind) if night else [] for name, kind in kinds.items()}
    page = render_page("morning.html", name=project.root.name, night=night, tickets=tickets, **happened)
    return write_whole(report_path(project, night.id if night else None), page)
