"""Nights under a seeded stream of faults. Exits 1 if a promise is broken.

    unshare --mount --map-root-user python -m benchmarks.chaos [SEED] [FAULTS_OF_EACH_KIND]

`unshare` lets it mount a small disk of its own to fill, which nothing else sees.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from tests.support.nights.chaos import KINDS, OUTLIVED, Chaos, needs_the_model
from tests.support.nights.place import Place
from tests.support.nights.shop import ShopModel
from tests.support.nights.stockroom import MODELS_RULE, SPOILERS, make_stockroom, next_edition

WITHOUT_THE_MODEL = [kind for kind in KINDS if not needs_the_model(kind)]
FINISHED_DIFF = (420, "recheck,diff", OUTLIVED)
"""Only a comparison that gets to its end can give a false entry."""
NIGHTS = (
    (420, "", KINDS),
    FINISHED_DIFF,
    (420, "recheck,diff", WITHOUT_THE_MODEL),
    FINISHED_DIFF,
    (420, "diff,fix,explore", KINDS),
    FINISHED_DIFF,
    (900, "survey", WITHOUT_THE_MODEL),  # It needs its whole map before sequences begin.
)
"""Those of one project: the seconds, the kinds of round and the kinds of fault."""
CALM, AIM = (0, 0, 1, 2), 20


def run(seed, each):
    logs = Path(tempfile.mkdtemp(prefix="chaos-"))
    disk = logs / "d"
    disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=400m", "tmpfs", disk], check=True)

    @contextmanager
    def fill_disk():
        with suppress(OSError), (disk / "filler").open("wb", buffering=0) as filler:
            while True:
                filler.write(bytes(2**20))
        yield
        (disk / "filler").unlink()

    with ShopModel(delay=1, looks=1, spoilers=SPOILERS, rule=MODELS_RULE) as model:
        place = Place(disk, logs, ANTHROPIC_API_KEY=model.key)
        chaos = Chaos(
            place, model, seed, "45s", CALM, AIM, make_stockroom, fill_disk, partial(print, flush=True)
        )
        faults = list(KINDS * each)
        chaos.random.shuffle(faults)
        try:
            while faults:
                for seconds, only, kinds in NIGHTS:
                    if set(faults) & set(kinds):
                        chaos.night(seconds, faults, chaos.is_not_comparing, only, kinds)
                        _keep_and_tell(chaos, logs)
                        next_edition(chaos.project)
                chaos.new_project()
        finally:
            place.close()
    print(f"{chaos.faults.total()} faults: {dict(chaos.faults)}")
    print(f"the work that they met: {dict(chaos.met.most_common())}")
    print(f"{chaos.measured} came while a server ran under the coverage probe")
    print(f"rounds: {dict(chaos.outcomes)}")
    print(f"{len(chaos.margins)} nights, with {dict(chaos.totals)}")
    print(f"seconds to spare at each deadline: {[round(margin, 1) for margin in chaos.margins]}")
    print(f"load average {os.getloadavg()[2]:.1f}; the nights' output and projects are in {logs}")
    print(f"broken promises: {chaos.broken or 'none'}")
    return bool(chaos.broken)


def _keep_and_tell(chaos, logs):
    nights = len(chaos.margins)
    shutil.copytree(chaos.project, logs / f"after-night-{nights}")  # The small disk goes with this process.
    print(f"night {nights}: {chaos.faults.total()} faults; broken: {chaos.broken}", flush=True)


if __name__ == "__main__":
    seed, each = [*map(int, sys.argv[1:]), *(1, 7)[len(sys.argv) - 1 :]]
    sys.exit(run(seed, each))
