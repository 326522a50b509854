"""Who has the project tonight. The kernel frees the lock when its holder dies, so it never lies."""

import fcntl
import os
import time
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

import psutil
from pydantic import ValidationError

from qaloop.core.nights import Pulse
from qaloop.core.record import Record, now

HUNG_SECONDS = 60.0
"""A supervisor beats several times a second. Starting and winding up are the only longer pauses."""
BEAT_BYTES = 256
"""Each beat overwrites the last in place, which works on a full disk too."""


class Beat(Record):
    pid: int
    night: int | None
    """None while the holder starts up or clears away."""
    at: datetime
    uptime: float
    """Neither sleep nor a change of the clock moves this."""

    @property
    def age(self) -> float:
        return time.monotonic() - self.uptime

    def reckon(self) -> datetime:
        """The time now, or what it would be had the clock not been put back since."""
        return max(now(), self.at + timedelta(seconds=self.age))


class Presence:
    def __init__(self, folder: Path) -> None:
        self._lock, self._pulse = folder / "night.lock", folder / "night.json"
        self._held: int | None = None

    def try_to_hold(self) -> bool:
        descriptor = os.open(self._lock, os.O_RDWR | os.O_CREAT, 0o644)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(descriptor)
            return False
        self._held = descriptor
        return True

    def release(self) -> None:
        if self._held is not None:
            self._pulse.unlink(missing_ok=True)
            os.close(self._held)
            self._held = None

    def beat(self, night: int | None, at: datetime | None = None) -> None:
        if self._held is not None:
            beat = Beat(pid=os.getpid(), night=night, at=at or now(), uptime=time.monotonic())
            with suppress(OSError):
                os.pwrite(self._held, beat.model_dump_json().encode().ljust(BEAT_BYTES), 0)

    def last_beat(self) -> Beat | None:
        """Of the holder, or of whoever held the lock last."""
        for _ in range(2):  # A read may meet a write halfway.
            with suppress(OSError, ValidationError):
                return Beat.model_validate_json(self._lock.read_bytes())
        return None

    def is_held(self) -> bool:
        try:
            with self._lock.open("rb") as lock:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except FileNotFoundError:
            pass
        return False

    def holder(self) -> psutil.Process | None:
        """Only a process that has this very file open: a process id alone may have been given out again."""
        with suppress(psutil.Error, OSError):
            if (beat := self.last_beat()) and self.is_held():
                process, lock = psutil.Process(beat.pid), str(self._lock.resolve())
                if any(file.path == lock for file in process.open_files()):
                    return process
        return None

    def is_hung(self) -> bool:
        """Of the holder: it is frozen, or has not beaten for long."""
        if not (beat := self.last_beat()):
            return False
        with suppress(psutil.Error):
            if psutil.Process(beat.pid).status() == psutil.STATUS_STOPPED:
                return True
        return beat.age > HUNG_SECONDS

    def supervised(self) -> int | None:
        """The night that is really running."""
        beat = self.last_beat()
        return beat.night if beat and self.is_held() and not self.is_hung() else None

    def write_pulse(self, pulse: Pulse) -> None:
        draft = self._pulse.with_suffix(".new")
        with suppress(OSError):
            draft.write_text(pulse.model_dump_json(), encoding="utf-8")
            draft.replace(self._pulse)

    def pulse(self) -> Pulse | None:
        """None unless a night is really running."""
        if not (night := self.supervised()):
            return None
        with suppress(OSError, ValidationError):
            if (pulse := Pulse.model_validate_json(self._pulse.read_bytes())).night == night:
                return pulse
        return Pulse(night=night)
