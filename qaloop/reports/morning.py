"""The morning page: one file that opens offline."""

from base64 import b64encode
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from qaloop.core.assets import asset_folder
from qaloop.core.durations import format_duration
from qaloop.core.events import FindingDropped, Notice, ScreenWalked
from qaloop.core.findings import SEVERITIES
from qaloop.core.nights import Night
from qaloop.core.project import Project
from qaloop.core.record import Record
from qaloop.core.text import counted
from qaloop.tracker.tracker import Tracker


def report_path(project: Project, night: int | None) -> Path:
    return project.state_folder / "reports" / (f"night-{night}.html" if night else "no-night.html")


def write_report(project: Project, tracker: Tracker, night: Night | None) -> Path:
    templates = Environment(
        loader=FileSystemLoader(asset_folder("reports")), autoescape=True, undefined=StrictUndefined
    )
    templates.filters |= {"duration": format_duration, "counted": counted, "embedded": _embedded}
    tickets = tracker.tickets.in_states("open", "fixed")
    tickets.sort(key=lambda ticket: SEVERITIES.index(ticket.finding.severity))
    kinds: dict[str, type[Record]] = {"notices": Notice, "walked": ScreenWalked, "dropped": FindingDropped}
    happened = {name: tracker.nights.events(night.id, kind) if night else [] for name, kind in kinds.items()}
    page = templates.get_template("morning.html").render(
        name=project.root.name, night=night, tickets=tickets, **happened
    )
    path = report_path(project, night.id if night else None)
    path.parent.mkdir(exist_ok=True)
    path.write_text(page, encoding="utf-8")
    return path


def _embedded(png: Path) -> str:
    return f"data:image/png;base64,{b64encode(png.read_bytes()).decode()}"
