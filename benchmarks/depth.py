"""Planted bugs that lie several steps deep: when a night finds each, with guidance and with random choice.

python -m benchmarks.depth
"""

import argparse
import re
import tempfile
from pathlib import Path

from qaloop.core.events import NightStarted, TicketFiled
from qaloop.core.project import find_project
from qaloop.tracker.tracker import Tracker
from tests.support.nights.place import Place
from tests.support.projects import STATIC, make_project, only_walkers

PAGES = {name: Path(__file__).with_name(f"{name}.html").read_text() for name in ("checkout", "pantry")}


def night(place, name, seconds, seed, is_guided):
    survey = f'[survey]\nguided = {str(is_guided).lower()}\npatience = "{seconds}s"\n'
    folder = place.folder / f"{name}-{seed}-{is_guided}"
    root = make_project(folder, {"index.html": PAGES[name]}, STATIC + survey + only_walkers("script-error"))
    ran = place.run(root, "run", f"{seconds}s", "--only", "survey", "--seed", seed)
    assert ran.exit_code == 0, ran
    nights = Tracker(find_project(root)).nights
    [began] = nights.events(1, NightStarted)
    return {
        each.title.rpartition(": ")[2]: (each.at - began.at).seconds for each in nights.events(1, TicketFiled)
    }


def measure(seconds, seeds, names):
    with tempfile.TemporaryDirectory() as folder:
        place = Place(folder)
        for name in names:
            planted = len(re.findall(r'fail\("', PAGES[name]))
            for seed in seeds:
                for is_guided in (True, False):
                    found = night(place, name, seconds, seed, is_guided)
                    how = "guided" if is_guided else "random"
                    print(f"{name}, seed {seed}, {how}: {len(found)} of {planted} {found}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=180)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--pages", nargs="+", choices=PAGES, default=list(PAGES))
    given = parser.parse_args()
    measure(given.seconds, given.seeds, given.pages)
