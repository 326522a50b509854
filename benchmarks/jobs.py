"""The gain from `--jobs 2`, as a ratio to `--jobs 1` in the same run.

    python -m benchmarks.jobs [SECONDS] [PROJECT]

Surveying keeps the processor busy, and exploring mostly waits for the model, so they are measured apart.
With a project, it measures the moves of its sequences instead.
"""

import os
import shutil
import sys
import tempfile
import time

from qaloop.core.events import ModelReplied, ScreenWalked, SequencesRun
from qaloop.core.project import find_project
from qaloop.tracker.tracker import Tracker
from tests.support.nights.place import Place
from tests.support.nights.shop import ShopModel, make_shop
from tests.support.projects import NO_SEQUENCES, STATIC, make_project, only_walkers
from tests.support.site import HEAD

PAGES = ("about", "prices", "help", "jobs", "press", "legal")
LINKS = " ".join(f'<p><a href="/{name}.html">{name}</a></p>' for name in PAGES)
MODEL_SECONDS = 5


def count(place, project, kind, *arguments):
    began = time.monotonic()
    ran = place.run(project, "run", *arguments)
    assert ran.exit_code == 0, ran
    return len(Tracker(find_project(project)).nights.events(1, kind)), time.monotonic() - began


def measure(seconds):
    site = {f"{name}.html": f"{HEAD}<h1>{name}</h1>" for name in PAGES} | {"index.html": HEAD + LINKS}
    rates = {"survey": [], "explore": []}
    with tempfile.TemporaryDirectory() as folder, ShopModel(delay=MODEL_SECONDS, looks=20) as model:
        place = Place(folder, ANTHROPIC_API_KEY=model.key)
        for kind, event, length in (("explore", ModelReplied, seconds), ("survey", ScreenWalked, 3600)):
            for jobs in (1, 2):
                root = place.folder / f"{kind}-{jobs}"
                project = (
                    make_project(root, site, STATIC + NO_SEQUENCES)
                    if kind == "survey"
                    else make_shop(root, model)
                )
                done, took = count(place, project, event, f"{length}s", "--only", kind, "--jobs", jobs)
                rates[kind].append(done / took)
                load = f"load {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores"
                print(f"{kind}, --jobs {jobs}: {done} {event.__name__} in {took:.0f} s; {load}", flush=True)
            print(f"{kind}: {rates[kind][1] / rates[kind][0]:.2f} times as fast", flush=True)


def measure_sequences(seconds, project):
    """From the first sequence on. One walker alone keeps the map short."""
    rates = []
    with tempfile.TemporaryDirectory() as folder:
        place = Place(folder)
        for jobs in (1, 2):
            root = shutil.copytree(
                project, place.folder / str(jobs), ignore=shutil.ignore_patterns(".qaloop")
            )
            config = (
                (root / "qaloop.toml").read_text().replace("[survey]", f'[survey]\npatience = "{seconds}s"')
            )
            (root / "qaloop.toml").write_text(config + only_walkers("script-error"))
            count(place, root, SequencesRun, f"{seconds}s", "--only", "survey", "--jobs", jobs)
            tracker = Tracker(find_project(root))
            first, *later = tracker.nights.events(1, SequencesRun)
            rates.append(sum(each.moves for each in later) / (later[-1].at - first.at).total_seconds() * 60)
            kept = len(tracker.corpus.stored_keys())
            print(f"--jobs {jobs}: {rates[-1]:.0f} moves a minute, {kept} sequences kept", flush=True)
    print(f"sequences: {rates[1] / rates[0]:.2f} times as fast")


if __name__ == "__main__":
    length = int(sys.argv[1]) if sys.argv[1:] else 120
    measure_sequences(length, sys.argv[2]) if sys.argv[2:] else measure(length)
