"""`qaloop report`"""

from pathlib import Path

from qaloop.cli.output import say
from qaloop.core.project import find_state
from qaloop.reports.morning import write_report
from qaloop.tracker.tracker import Tracker


def report() -> None:
    project = find_state(Path.cwd())
    tracker = Tracker(project)
    say(str(write_report(project, tracker, tracker.nights.latest())))
