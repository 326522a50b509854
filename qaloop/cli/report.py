"""`qaloop report`"""

import sys
import webbrowser
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from qaloop.cli.options import AsJson, BaselineFile, UpdateBaseline
from qaloop.cli.output import say
from qaloop.core.errors import CannotRun, UsageError
from qaloop.core.project import Project, find_state
from qaloop.core.text import one_line
from qaloop.reports.exports.known_faults import extend_baseline, load_baseline
from qaloop.reports.exports.markdown import night_markdown
from qaloop.reports.exports.message import SETTING, recipients_of, send_message
from qaloop.reports.exports.night_json import night_json
from qaloop.reports.junit import night_junit
from qaloop.reports.morning import morning_page, report_path
from qaloop.reports.pages import write_whole
from qaloop.reports.summary import Summary, reported_night, summarise
from qaloop.tracker.tracker import Tracker

Format = Literal["html", "markdown", "json", "junit"]
SUFFIXES = {"html": ".html", "markdown": ".md", "json": ".json", "junit": ".xml"}


def report(
    *,
    form: Annotated[Format, Parameter(name="--format", help="What to write; html unless given.")] = "html",
    output: Annotated[
        Path | None, Parameter(help="Where to write it; - prints it.", allow_leading_hyphen=True)
    ] = None,
    number: Annotated[
        int | None, Parameter(name="--night", help="Of this night; the last unless given.")
    ] = None,
    as_json: AsJson = False,
    show: Annotated[bool, Parameter(name="--open", help="Open it in the browser.")] = False,
    send: Annotated[bool, Parameter(help="Send the morning message again.")] = False,
    baseline: BaselineFile = None,
    update_baseline: UpdateBaseline = False,
) -> int:
    if as_json:
        form, output = "json", Path("-")
    project = find_state(Path.cwd())
    tracker = Tracker(project)
    known = load_baseline(baseline, update_baseline)
    night = reported_night(tracker, number)
    summary = summarise(project, tracker, night)
    if baseline and update_baseline:
        every = tracker.tickets.in_states("open", "fixed", "dismissed", "duplicate")
        known = extend_baseline(baseline, (ticket.finding for ticket in every))
    bugs = summary.backlog.unmerged if baseline else [*summary.backlog.regressed, *summary.backlog.new]
    new = [ticket for ticket in bugs if known.lacks(ticket.finding)]
    writers = {"html": morning_page, "markdown": night_markdown, "json": night_json}
    text = writers[form](summary) if form in writers else night_junit(summary, new)
    if output == Path("-"):
        sys.stdout.write(text)
    else:
        path = write_whole(output or report_path(project, night.id if night else None, SUFFIXES[form]), text)
        say(str(path))
        if show:
            webbrowser.open(path.resolve().as_uri())
    if send:
        _send(project, summary)
    if not baseline:
        return 0
    if not summary.has_looked:
        raise CannotRun(f"There is nothing to hold against the baseline. {summary.sentence}")
    for ticket in new:
        print(f"New: #{ticket.id} {one_line(ticket.title)}", file=sys.stderr)
    return 1 if new else 0


def _send(project: Project, summary: Summary) -> None:
    if not (recipients := recipients_of(project)):
        raise UsageError(f"There is nobody to send it to. Set report.notify in qaloop.toml, or {SETTING}.")
    page = write_whole(
        report_path(project, summary.night.id if summary.night else None), morning_page(summary)
    )
    send_message(recipients, summary, page, project.config.report.attach)
