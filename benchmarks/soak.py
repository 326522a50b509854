"""One long night on a tiny app with a slow scripted model: where the time goes, and whether the supervisor
grows.

    python -m benchmarks.soak [MINUTES]
"""

import os
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from datetime import datetime
from statistics import mean, median

import psutil

from tests.support.nights.place import Place
from tests.support.nights.shop import ShopModel, make_shop

WORKING = ("done", "cut", "committed", "refused")
MEGABYTE = 2**20


def soak(minutes):
    with tempfile.TemporaryDirectory() as folder, ShopModel(delay=8, looks=6) as model:
        place = Place(folder, ANTHROPIC_API_KEY=model.key)
        project = make_shop(place.folder / "shop", model)
        began, samples = time.monotonic(), []
        supervisor = place.start(project, "run", f"{minutes}m")
        watched = psutil.Process(supervisor.pid)
        while supervisor.poll() is None:
            with suppress(psutil.Error):
                samples.append((watched.memory_info().rss / MEGABYTE, watched.num_fds(), os.getloadavg()[0]))
            time.sleep(1)
        took, left = time.monotonic() - began, place.left_behind()
        rounds = place.run(project, "status", "--json").json["rounds"]
        place.close()
    worked = sum(seconds_of(each) for each in rounds if each["outcome"] in WORKING)
    print(f"exit code {supervisor.returncode} after {took:.0f} s of {minutes * 60}; left behind: {left}")
    print(f"rounds: {dict(Counter((each['kind'], each['outcome']) for each in rounds))}")
    print(f"in working rounds: {worked / (minutes * 60):.2%} of the night")
    print(f"load average: {mean(load for _, _, load in samples):.1f} on {os.cpu_count()} cores")
    sixth = len(samples) // 6
    for part in range(6):
        memory, files, _ = zip(*samples[part * sixth : (part + 1) * sixth], strict=True)
        print(f"sixth {part + 1}: median {median(memory):.1f} MB and {median(files):.0f} open files")


def seconds_of(round_):
    return (
        datetime.fromisoformat(round_["ended"]) - datetime.fromisoformat(round_["started"])
    ).total_seconds()


if __name__ == "__main__":
    soak(int(sys.argv[1]) if sys.argv[1:] else 60)
