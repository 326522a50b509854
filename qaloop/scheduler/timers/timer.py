"""Watches the windows, and runs each due night in a process of its own, one at a time."""

import os
import signal
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from queue import Empty, SimpleQueue

from apscheduler.schedulers.background import BackgroundScheduler  # type: ignore[import-untyped]
from tzlocal import reload_localzone

from qaloop.core.errors import QaloopError
from qaloop.core.record import now
from qaloop.process.programs import BackgroundProcess, python_module
from qaloop.scheduler.plan import Plan
from qaloop.scheduler.stop_signals import stop_signals
from qaloop.scheduler.timers.due import ProjectStatus, deadline_of_next, status_of
from qaloop.scheduler.timers.schedules import Schedule

TICK_SECONDS = 5
BACK_OFF_SECONDS = 300
"""How long a project that could not be run is left alone."""
STARTS_BEFORE_BACK_OFF = 3


class Timer:
    def __init__(self, schedules: Callable[[], list[Schedule]], log: Callable[[str], None]) -> None:
        self._schedules, self._log = schedules, log
        self._nights: dict[BackgroundProcess, Path] = {}
        self._starts: defaultdict[Path, list[float]] = defaultdict(list)
        self._ticked = time.monotonic()
        self._is_idle = False
        self._wakeups: SimpleQueue[None] = SimpleQueue()
        """Unlike an `Event`, it is safe to use in a signal handler."""

    def run(self, until_idle: bool) -> None:
        """Until a signal comes, which also ends the running night."""
        ticker = BackgroundScheduler(timezone=UTC)
        job = ticker.add_job(
            self.tick,
            "interval",
            seconds=TICK_SECONDS,
            next_run_time=datetime.now(UTC),
            coalesce=True,
            misfire_grace_time=None,
        )
        with stop_signals(wake=lambda: self._wakeups.put(None)) as signals:
            ticker.start()
            while not signals.received and not (until_idle and self._is_idle):
                with suppress(Empty):
                    self._wakeups.get(timeout=TICK_SECONDS)
                if time.monotonic() > self._ticked + 3 * TICK_SECONDS:  # The clock was put back.
                    self._ticked = time.monotonic()
                    job.modify(next_run_time=datetime.now(UTC))
            ticker.shutdown()
            for night in self._nights:
                night.stop(signal.SIGTERM if signals.received == signal.SIGTERM else signal.SIGINT)

    def tick(self) -> None:
        self._ticked = time.monotonic()
        for night, root in list(self._nights.items()):
            if (exit_code := night.exit_code) is not None:
                del self._nights[night]
                if exit_code > 0:
                    self._back_off(root)
        try:
            self._start_what_is_due()
        except (QaloopError, OSError) as error:
            self._log(str(error))
        finally:
            if not self._nights:
                self._is_idle = True
                self._wakeups.put(None)

    def _start_what_is_due(self) -> None:
        schedules = self._schedules()
        statuses = {
            root: found for each in schedules for root in each.projects if (found := self._status(root))
        }
        readable = [(each, root) for each in schedules for root in each.projects if root in statuses]
        for schedule, root in readable:
            ours = {night.pid for night, its_root in self._nights.items() if its_root == root}
            is_starting = ours - {statuses[root].supervisor}
            if statuses[root].needs_resuming and not is_starting and self._may_start(root):
                return self._start(schedule, root, None)
        if self._nights or any(each.has_the_turn for each in statuses.values()):
            return None
        at, zone = now(), reload_localzone()
        waiting = [
            (schedule, root, opening)
            for schedule, root in readable
            if (opening := schedule.window.opening(at, zone)).opens <= at
            and opening.name not in statuses[root].windows
            and not statuses[root].is_running
            and self._may_start(root)
        ]
        if waiting:
            schedule, root, opening = min(waiting, key=lambda each: each[2].closes)
            if deadline := deadline_of_next(opening.closes, at, len(waiting)):
                plan = Plan(deadline=deadline, window=opening.name, **dict(schedule.choices))
                self._start(schedule, root, plan)
        return None

    def _status(self, root: Path) -> ProjectStatus | None:
        """None if it cannot be read: one project's trouble must not cost the others their night."""
        try:
            return status_of(root)
        except (QaloopError, OSError) as error:
            if self._may_start(root):
                self._log(f"{root} is passed over: {error}")
                self._back_off(root)
            return None

    def _may_start(self, root: Path) -> bool:
        self._starts[root] = self._starts[root][-STARTS_BEFORE_BACK_OFF:]
        recent = [start for start in self._starts[root] if start > time.monotonic() - BACK_OFF_SECONDS]
        return len(recent) < STARTS_BEFORE_BACK_OFF

    def _back_off(self, root: Path) -> None:
        self._starts[root] = [time.monotonic()] * STARTS_BEFORE_BACK_OFF

    def _start(self, schedule: Schedule, root: Path, plan: Plan | None) -> None:
        self._starts[root].append(time.monotonic())
        self._log(f"{'Beginning' if plan else 'Resuming'} the night of {root}.")
        command = python_module(
            "qaloop.cli.scheduled_night", str(root), *([plan.model_dump_json()] if plan else [])
        )
        night = BackgroundProcess(command, folder=root, environment=os.environ | schedule.environment)
        self._nights[night] = root
