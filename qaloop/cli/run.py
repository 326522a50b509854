"""`qaloop run`"""

from datetime import datetime
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from qaloop.cli.night_view import night_view
from qaloop.cli.options import AllowRemote, AllowWrites, Backend, Jobs, Only, Personas, Seed, Url
from qaloop.cli.output import say, tell_notices
from qaloop.core.durations import next_time, parse_clock, parse_duration
from qaloop.core.errors import CannotRun, QaloopError, UsageError
from qaloop.core.events import Notice
from qaloop.core.nights import Night
from qaloop.core.project import Project, find_project
from qaloop.core.record import now
from qaloop.reports.code_reach import code_reach_of
from qaloop.reports.exports.message import recipients_of, send_message
from qaloop.reports.morning import morning_path
from qaloop.reports.summary import reported_night, summarise
from qaloop.scheduler.night import run_night
from qaloop.scheduler.plan import Plan, parse_options
from qaloop.tracker.tracker import Tracker


def run(
    *duration: Annotated[str, Parameter(help="How long, like 8h, 1h30m or 90 min.")],
    until: Annotated[str | None, Parameter(help="A time of day to end at, like 07:00 or 7am.")] = None,
    only: Only = "",
    persona: Personas = (),
    jobs: Jobs = 1,
    backend: Backend = None,
    url: Url = None,
    allow_writes: AllowWrites = False,
    allow_remote: AllowRemote = False,
    seed: Seed = None,
) -> None:
    choices = parse_options(only, persona, jobs, backend)
    plan = Plan(deadline=_deadline(" ".join(duration), until), seed=seed, **dict(choices))
    run_and_show(find_project(Path.cwd(), url, allow_writes, allow_remote), plan)


def run_and_show(project: Project, plan: Plan) -> Night:
    with night_view() as show:
        night = run_night(project, plan, show)
    return conclude(project, night)


def conclude(project: Project, night: Night) -> Night:
    """Prints the report's path and sends the morning message. Raises if the night failed."""
    if (code := code_reach_of(night.id, Tracker(project))).tonight:
        say(code.sentence)
    say(f"Report: {morning_path(project, Tracker(project))}")
    _send_morning_message(project)
    if night.state == "failed":
        raise CannotRun(night.reason)
    return night


def _send_morning_message(project: Project) -> None:
    """A message that is lost does not undo the night."""
    try:
        if recipients := recipients_of(project):
            summary = summarise(project, tracker := Tracker(project), reported_night(tracker))
            send_message(recipients, summary, morning_path(project, tracker), project.config.report.attach)
    except QaloopError as error:
        tell_notices(Notice(text=str(error)))


def _deadline(duration: str, until: str | None) -> datetime:
    """The earlier of the two, if both are given."""
    try:
        ends = [now() + parse_duration(duration)] if duration else []
        ends += [next_time(parse_clock(until), now())] if until else []
    except ValueError as error:
        raise UsageError(str(error)) from error
    if not ends:
        raise UsageError("Say how long the night may run: `qaloop run 8h` or `qaloop run --until 07:00`.")
    return min(ends)
