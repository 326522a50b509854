"""`qaloop status`"""

from pathlib import Path

from qaloop.cli.options import AsJson
from qaloop.cli.output import say, say_json, say_table
from qaloop.core.durations import format_duration
from qaloop.core.project import find_state
from qaloop.core.record import now
from qaloop.tracker.tracker import Tracker


def status(*, as_json: AsJson = False) -> None:
    night = Tracker(find_state(Path.cwd())).nights.latest()
    if as_json:
        say_json(
            night.model_dump(mode="json") if night else {"state": "none", "deadline": None, "rounds": []}
        )
    elif not night:
        say("No night has run here yet. Start one with `qaloop run 8h`.")
    else:
        left = f"{format_duration(night.deadline - now())} left."
        say(f"Night {night.id}, begun {night.started.astimezone():%a %d %b %H:%M}: {night.state}.")
        say(night.reason if night.ended else left)
        rows = [
            (
                each.number,
                each.kind,
                each.outcome or "running",
                format_duration((each.ended or now()) - each.started),
                each.summary,
            )
            for each in night.rounds
        ]
        say_table(("Round", "Kind", "Outcome", "Took", "Summary"), rows)
