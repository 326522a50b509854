"""The memory of a long night: that of all its processes together, and the size of its tracker.

python -m benchmarks.survey_memory PROJECT [MINUTES]
"""

import os
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from statistics import median

import psutil

MEGABYTE = 2**20
SAMPLE_SECONDS, SAMPLES_IN_A_LINE = 10, 30


def megabytes(night):
    """Shared pages are divided among the processes that hold them."""
    used = Counter()
    for process in (night, *night.children(recursive=True)):
        with suppress(psutil.Error):
            words = " ".join(process.cmdline())
            kind = (
                "browser" if "chrom" in process.name() else "playwright" if "run-driver" in words else "app"
            )
            kind = "supervisor" if process is night else "round" if "qaloop.rounds" in words else kind
            used[kind] += process.memory_full_info().pss / MEGABYTE
    return used


def measure(project, minutes):
    command = [Path(sys.executable).with_name("qaloop"), "run", f"{minutes}m"]
    variables = {name: os.environ[name] for name in ("PATH", "HOME")}
    began, samples = time.monotonic(), []
    with psutil.Popen(
        command, cwd=project, env=variables, stdout=sys.stderr, stdin=subprocess.DEVNULL
    ) as night:
        while night.poll() is None:
            with suppress(psutil.Error):
                samples.append(megabytes(night))
            if len(samples) == SAMPLES_IN_A_LINE:
                parts = {kind: round(median(each[kind] for each in samples)) for kind in sorted(samples[-1])}
                tracker = (project / ".qaloop" / "tracker.db").stat().st_size / MEGABYTE
                minute = (time.monotonic() - began) / 60
                print(
                    f"{minute:.0f} min: {sum(parts.values())} MB {parts}; tracker {tracker:.1f} MB",
                    flush=True,
                )
                samples = []
            time.sleep(SAMPLE_SECONDS)


if __name__ == "__main__":
    measure(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 60)
