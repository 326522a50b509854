"""Nights under a seeded stream of faults. Exits 1 if a promise is broken.

    unshare --mount --map-root-user python -m benchmarks.chaos [SEED] [FAULTS_OF_EACH_KIND]

`unshare` lets it mount a small disk of its own to fill, which nothing else sees.
"""

import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.support.nights.chaos import KINDS, Chaos
from tests.support.nights.place import Place
from tests.support.nights.shop import ShopModel

NIGHT_SECONDS = 900


def run(seed, each):
    logs = Path(tempfile.mkdtemp(prefix="chaos-"))
    disk = logs / "d"
    disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=200m", "tmpfs", disk], check=True)

    @contextmanager
    def fill_disk():
        with suppress(OSError), (disk / "filler").open("wb", buffering=0) as filler:
            while True:
                filler.write(bytes(2**20))
        yield
        (disk / "filler").unlink()

    with ShopModel(delay=1) as model:
        place = Place(disk, logs, ANTHROPIC_API_KEY=model.key)
        chaos = Chaos(
            place, model, seed, "45s", fill_disk=fill_disk, say=lambda line: print(line, flush=True)
        )
        faults = list(KINDS * each)
        chaos.random.shuffle(faults)
        try:
            while faults:
                chaos.night(NIGHT_SECONDS, faults, until=lambda: True)
                print(
                    f"night {chaos.projects}: {chaos.faults.total()} faults; broken: {chaos.broken}",
                    flush=True,
                )
                chaos.new_project()
        finally:
            place.close()
    print(f"{chaos.faults.total()} faults: {dict(chaos.faults)}")
    print(f"rounds: {dict(chaos.outcomes)}")
    print(f"{len(chaos.margins)} nights, {chaos.tickets} tickets, {chaos.commits} fixes")
    print(f"seconds to spare at each deadline: {[round(margin, 1) for margin in chaos.margins]}")
    print(f"load average {os.getloadavg()[2]:.1f}; the nights' output is in {logs}")
    print(f"broken promises: {chaos.broken or 'none'}")
    return bool(chaos.broken)


if __name__ == "__main__":
    seed, each = [*map(int, sys.argv[1:]), *(1, 7)[len(sys.argv) - 1 :]]
    sys.exit(run(seed, each))
