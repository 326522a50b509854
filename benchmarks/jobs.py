"""The gain from `--jobs 2`, as a ratio to `--jobs 1` in the same run.

    python -m benchmarks.jobs [SECONDS_OF_EXPLORING]

Surveying keeps the processor busy, and exploring mostly waits for the model, so they are measured apart.
"""

import os
import sys
import tempfile
import time

from qaloop.core.events import ModelReplied, ScreenWalked
from qaloop.core.project import find_project
from qaloop.tracker.tracker import Tracker
from tests.support.nights.place import Place
from tests.support.nights.shop import ShopModel, make_shop
from tests.support.projects import make_project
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
                project = make_project(root, site) if kind == "survey" else make_shop(root, model)
                done, took = count(place, project, event, f"{length}s", "--only", kind, "--jobs", jobs)
                rates[kind].append(done / took)
                load = f"load {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores"
                print(f"{kind}, --jobs {jobs}: {done} {event.__name__} in {took:.0f} s; {load}", flush=True)
            print(f"{kind}: {rates[kind][1] / rates[kind][0]:.2f} times as fast", flush=True)


if __name__ == "__main__":
    measure(int(sys.argv[1]) if sys.argv[1:] else 120)
