"""`qaloop stop`"""

from pathlib import Path

from qaloop.cli.output import say
from qaloop.core.project import stored_project
from qaloop.reports.morning import morning_path
from qaloop.scheduler.control import stop_night
from qaloop.tracker.tracker import Tracker


def stop() -> None:
    project = stored_project(Path.cwd())
    if night := stop_night(project):
        say(f"Night {night.id} is over, and nothing of it is running.")
        say(f"Report: {morning_path(project, Tracker(project))}")
    else:
        say("No night is running here.")
