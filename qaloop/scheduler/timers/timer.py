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
from qaloop.scheduler.stopping import TERMINATED, stop_signals
from qaloop.scheduler.timers.due import Standing, share_of, standing_of
from qaloop.scheduler.timers.schedules import Schedule

TICK_SECONDS = 5
REST_SECONDS = 300
"""How long a project that could not be run is left alone."""
STARTS_BEFORE_A_REST = 3


class Timer:
    def __init__(self, schedules: Callable[[], list[Schedule]], tell: Callable[[str], None]) -> None:
        self._schedules, self._tell = schedules, tell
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
            while not signals.reason and not (until_idle and self._is_idle):
                with suppress(Empty):
                    self._wakeups.get(timeout=TICK_SECONDS)
                if time.monotonic() > self._ticked + 3 * TICK_SECONDS:  # The clock was put back.
                    self._ticked = time.monotonic()
                    job.modify(next_run_time=datetime.now(UTC))
            ticker.shutdown()
            for night in self._nights:
                night.stop(signal.SIGTERM if signals.reason == TERMINATED else signal.SIGINT)

    def tick(self) -> None:
        self._ticked = time.monotonic()
        for night, root in list(self._nights.items()):
            if (exit_code := night.exit_code) is not None:
                del self._nights[night]
                if exit_code > 0:
                    self._rest(root)
        try:
            self._start_what_is_due()
        except (QaloopError, OSError) as error:
            self._tell(str(error))
        finally:
            if not self._nights:
                self._is_idle = True
                self._wakeups.put(None)

    def _start_what_is_due(self) -> None:
        schedules = self._schedules()
        standings = {
            root: found for each in schedules for root in each.projects if (found := self._look(root))
        }
        awake = [(each, root) for each in schedules for root in each.projects if root in standings]
        for schedule, root in awake:
            ours = {night.pid for night, its_root in self._nights.items() if its_root == root}
            is_starting = ours - {standings[root].supervisor}
            if standings[root].needs_resuming and not is_starting and self._may_start(root):
                return self._start(schedule, root, None)
        if self._nights or any(each.has_the_turn for each in standings.values()):
            return None
        at, zone = now(), reload_localzone()
        waiting = [
            (schedule, root, opening)
            for schedule, root in awake
            if (opening := schedule.window.opening(at, zone)).opens <= at
            and opening.name not in standings[root].windows
            and not standings[root].is_running
            and self._may_start(root)
        ]
        if waiting:
            schedule, root, opening = min(waiting, key=lambda each: each[2].closes)
            if deadline := share_of(opening.closes, at, len(waiting)):
                plan = Plan(deadline=deadline, window=opening.name, **dict(schedule.choices))
                self._start(schedule, root, plan)
        return None

    def _look(self, root: Path) -> Standing | None:
        """One project's trouble must not cost the others their night."""
        try:
            return standing_of(root)
        except (QaloopError, OSError) as error:
            if self._may_start(root):
                self._tell(f"{root} is passed over: {error}")
                self._rest(root)
            return None

    def _may_start(self, root: Path) -> bool:
        self._starts[root] = self._starts[root][-STARTS_BEFORE_A_REST:]
        recent = [start for start in self._starts[root] if start > time.monotonic() - REST_SECONDS]
        return len(recent) < STARTS_BEFORE_A_REST

    def _rest(self, root: Path) -> None:
        self._starts[root] = [time.monotonic()] * STARTS_BEFORE_A_REST

    def _start(self, schedule: Schedule, root: Path, plan: Plan | None) -> None:
        self._starts[root].append(time.monotonic())
        self._tell(f"{'Beginning' if plan else 'Resuming'} the night of {root}.")
        command = python_module(
            "qaloop.cli.timed_night", str(root), *([plan.model_dump_json()] if plan else [])
        )
        night = BackgroundProcess(command, folder=root, environment=os.environ | schedule.environment)
        self._nights[night] = root
