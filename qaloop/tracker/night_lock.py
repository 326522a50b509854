"""The lock file that lets one supervisor run in a project, with that supervisor's heartbeat in it.

The kernel frees the lock when its holder dies, so it is never stale.
"""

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
"""A holder with no heartbeat for this long is hung. It normally beats several times a second."""
BEAT_BYTES = 256
"""Each beat overwrites the last in place, which works on a full disk too."""


class Heartbeat(Record):
    pid: int
    night: int | None
    """None while the holder starts up or cleans up."""
    at: datetime
    uptime: float
    """The monotonic clock, which neither sleep nor a change of the wall clock moves."""

    @property
    def age(self) -> float:
        return time.monotonic() - self.uptime

    def corrected_now(self) -> datetime:
        """The time now, or what it would be had the clock not been put back since."""
        return max(now(), self.at + timedelta(seconds=self.age))


class NightLock:
    def __init__(self, folder: Path) -> None:
        self._file, self._pulse_file = folder / "night.lock", folder / "night.json"
        self._descriptor: int | None = None

    def try_acquire(self) -> bool:
        descriptor = os.open(self._file, os.O_RDWR | os.O_CREAT, 0o644)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(descriptor)
            return False
        self._descriptor = descriptor
        return True

    def release(self) -> None:
        if self._descriptor is not None:
            self._pulse_file.unlink(missing_ok=True)
            os.close(self._descriptor)
            self._descriptor = None

    def was_removed(self) -> bool:
        """Whether the file that this process holds is no longer where others look for it."""
        if self._descriptor is None:
            return False
        try:
            return not os.path.samestat(os.fstat(self._descriptor), self._file.stat())
        except (FileNotFoundError, NotADirectoryError):
            return True

    def beat(self, night: int | None, at: datetime | None = None) -> None:
        if self._descriptor is not None:
            beat = Heartbeat(pid=os.getpid(), night=night, at=at or now(), uptime=time.monotonic())
            with suppress(OSError):
                os.pwrite(self._descriptor, beat.model_dump_json().encode().ljust(BEAT_BYTES), 0)

    def last_heartbeat(self) -> Heartbeat | None:
        """The last one of the holder, or of whoever held the lock last."""
        for _ in range(2):  # A read may meet a write halfway.
            with suppress(OSError, ValidationError):
                return Heartbeat.model_validate_json(self._file.read_bytes())
        return None

    def is_held(self) -> bool:
        try:
            with self._file.open("rb") as lock:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except FileNotFoundError:
            pass
        return False

    def holder(self) -> psutil.Process | None:
        """The process that holds the lock. It must have the file open, since ids are reused."""
        with suppress(psutil.Error, OSError):
            if (beat := self.last_heartbeat()) and self.is_held():
                process, lock = psutil.Process(beat.pid), str(self._file.resolve())
                if any(file.path == lock for file in process.open_files()):
                    return process
        return None

    def is_hung(self) -> bool:
        """Whether the last holder is frozen, or has had no heartbeat for too long."""
        if not (beat := self.last_heartbeat()):
            return False
        with suppress(psutil.Error):
            if psutil.Process(beat.pid).status() == psutil.STATUS_STOPPED:
                return True
        return beat.age > HUNG_SECONDS

    def running_night(self) -> int | None:
        """The id of the night whose supervisor is alive and not hung."""
        beat = self.last_heartbeat()
        return beat.night if beat and self.is_held() and not self.is_hung() else None

    def write_pulse(self, pulse: Pulse) -> None:
        draft = self._pulse_file.with_suffix(".new")
        with suppress(OSError):
            draft.write_text(pulse.model_dump_json(), encoding="utf-8")
            draft.replace(self._pulse_file)

    def pulse(self) -> Pulse | None:
        """What the running night's rounds are doing. None if no night runs."""
        if not (night := self.running_night()):
            return None
        with suppress(OSError, ValidationError):
            if (pulse := Pulse.model_validate_json(self._pulse_file.read_bytes())).night == night:
                return pulse
        return Pulse(night=night)
