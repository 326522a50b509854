"""`qaloop status`"""

from itertools import groupby
from pathlib import Path
from typing import get_args

from qaloop.cli.options import AsJson
from qaloop.cli.output import say, say_json, say_table
from qaloop.core.durations import format_duration
from qaloop.core.nights import Night, Pulse, Round, SpanKind, Timeline
from qaloop.core.project import stored_project
from qaloop.core.record import now
from qaloop.core.text import counted, one_line
from qaloop.scheduler.night_processes import NightProcess, running_processes
from qaloop.tracker.tracker import Tracker

ROUNDS_SHOWN = 30


def status(*, as_json: AsJson = False) -> None:
    project = stored_project(Path.cwd())
    nights = Tracker(project).nights
    if not (night := nights.latest()):
        if as_json:
            say_json({"state": "none", "deadline": None, "rounds": [], "processes": []})
        else:
            say("No night has run here yet. Start one with `qaloop run 8h`.")
        return
    pulse, timeline, processes = nights.pulse(), nights.timeline(night.id), running_processes(project)
    if as_json:
        holder = nights.lock.holder() if not night.ended else None
        more = {
            "supervisor": holder and holder.pid,
            "now": pulse and pulse.model_dump(mode="json", exclude={"night"}),
            "seconds": {kind: timeline.total(kind).total_seconds() for kind in get_args(SpanKind)},
            "processes": [each.model_dump() for each in processes],
        }
        say_json(night.model_dump(mode="json") | more)
    else:
        _say_night(night, pulse, timeline)
        _say_processes(processes)


def _say_night(night: Night, pulse: Pulse | None, timeline: Timeline) -> None:
    say(f"Night {night.id}, begun {night.started.astimezone():%a %d %b %H:%M}: {night.state}.")
    say(night.reason if night.ended else _outlook(night))
    if pulse and pulse.waiting:
        say(f"Waiting: {pulse.waiting}")
    spent = {kind: timeline.total(kind) for kind in get_args(SpanKind)}
    if parts := [
        f"{format_duration(took)} {kind}" for kind, took in spent.items() if took.total_seconds() >= 1
    ]:
        say(f"Time: {', '.join(parts)}.")
    if night.rounds:
        say()
        if (hidden := len(night.rounds) - ROUNDS_SHOWN) > 0:
            say(f"({counted(hidden, 'earlier round')} left out; --json has all.)")
        doing = {each.round: each.doing for each in pulse.rounds} if pulse else {}
        rows = [_row(night, each, doing.get(each.number, "")) for each in night.rounds[-ROUNDS_SHOWN:]]
        say_table(("Round", "Kind", "Outcome", "Took", "Summary"), rows)


def _outlook(night: Night) -> str:
    until = f"{night.deadline.astimezone():%a %H:%M}"
    if night.state == "running":
        return f"{format_duration(night.deadline - now())} left, until {until}."
    if now() < night.deadline:
        return f"Its supervisor died or hung. `qaloop run` resumes it until {until}; `qaloop stop` ends it."
    return "Its supervisor died or hung, and its deadline has passed. `qaloop stop` closes it."


def _row(night: Night, round_: Round, doing: str) -> tuple[object, ...]:
    kind = f"{round_.kind} #{round_.ticket}" if round_.ticket else round_.kind
    took = format_duration((round_.ended or now()) - round_.started)
    return round_.number, kind, round_.outcome or night.state, took, round_.summary or doing


def _say_processes(processes: list[NightProcess]) -> None:
    if not processes:
        return
    rows = []
    for (number, _), alike in groupby(processes, key=lambda each: (each.round, each.command.split()[:2])):
        first, *others = alike
        more = f" (and {len(others)} more like it)" if others else ""
        rows.append((number or "", first.pid, one_line(first.command, 90) + more))
    say()
    say_table(("Round", "Process", "Command"), rows)
