"""When to pause or stop using a subscription, so that the user has some of it left for the day."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import pairwise

from qaloop.agents.claude_code.output import Limits
from qaloop.agents.protocol import Ending
from qaloop.core.config import ModelConfig
from qaloop.core.durations import next_time
from qaloop.core.events import AllowanceRead
from qaloop.core.record import now

WINDOW = timedelta(hours=5)
"""The length of a usage window, which opens with the first call after the last one's end."""
NEARLY_FULL = 0.98
"""The share of a window at which to pause if overage is on, since that is billed without warning."""
AFTER_RESET = timedelta(seconds=2)
UNKNOWN_RESET = timedelta(minutes=15)


class Allowance:
    def __init__(self, config: ModelConfig, readings: Sequence[AllowanceRead], at: datetime) -> None:
        self._config = config
        self._readings = list(readings)
        self._ready = next_time(config.ready_by, at) if config.ready_by else None

    def note(self, limits: Limits) -> AllowanceRead:
        read = AllowanceRead(
            window_resets=limits.window("five_hour").resets, week_used=limits.window("seven_day").utilization
        )
        self._readings.append(read)
        return read

    def reason_to_stop(self, at: datetime) -> Ending | None:
        """Why the model must not be used for the rest of the night, if it must not."""
        week = [read.week_used for read in self._readings if read.week_used is not None]
        # Only rises count, since the week may begin anew during the night.
        tonight = sum(max(0, after - before) for before, after in pairwise(week))
        if week and week[-1] >= self._config.weekly_ceiling:
            why = f"{week[-1]:.0%} of the weekly limit is used (model.weekly_ceiling)."
        elif round(tonight, 6) >= self._config.weekly_share:
            why = f"The night has used {tonight:.0%} of the weekly limit (model.weekly_share)."
        elif self._ready and self._window_ends(at) > self._ready:
            why = f"The five-hour window must be free by {self._ready:%H:%M} (model.ready_by)."
        else:
            return None
        return Ending("out-of-budget", f"{why} The model is left alone for the rest of the night.")

    def _window_ends(self, at: datetime) -> datetime:
        """The end of the window that a call at this time would fall in."""
        known = next((read.window_resets for read in reversed(self._readings) if read.window_resets), None)
        return known if known and at < known else at + WINDOW

    def reason_to_pause(self, limits: Limits) -> Ending | None:
        if limits.is_using_overage:
            return self.paused("Further calls would be paid overage.", limits.resets)
        if limits.status == "rejected":
            return self.paused("The subscription's usage limit is reached.", limits.resets)
        window = limits.window("five_hour")
        if (limits.overage_status or "").startswith("allowed") and (window.utilization or 0) >= NEARLY_FULL:
            return self.paused("The usage limit is near, and paid overage would follow.", window.resets)
        return None

    def paused(self, why: str, resets: datetime | None) -> Ending:
        resumes = resets + AFTER_RESET if resets and resets > now() else now() + UNKNOWN_RESET
        detail = f"{why} The model rests until {resumes.astimezone():%a %H:%M}."
        return self.reason_to_stop(resumes) or Ending("paused", detail, resumes)
