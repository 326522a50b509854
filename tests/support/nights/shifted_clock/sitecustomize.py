"""On PYTHONPATH, this moves qaloop's wall clock by the seconds in the file that CLOCK_SHIFT names.

The machine's own clock stays as it is. (libfaketime 0.9.10 breaks Python's `time.sleep`.)"""

import os
import time
from datetime import datetime
from pathlib import Path

from qaloop.core import record

_true_time = time.time


def _shifted_time():
    return _true_time() + float(Path(os.environ["CLOCK_SHIFT"]).read_text())


class _Shifted(datetime):
    @classmethod
    def now(cls, tz=None):
        return datetime.fromtimestamp(_shifted_time(), tz)


time.time = _shifted_time
record.datetime = _Shifted
