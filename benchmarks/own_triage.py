"""A night of qaloop on its own triage page: `python -m benchmarks.own_triage night FOLDER 8m`.

The page serves a tracker with tickets of every kind, and two fixes on a branch. The night has the data
checks, and the rules in `own_triage_rules/`. `qaloop tickets` in FOLDER lists what it filed.
"""

import shutil
import sys
from pathlib import Path

import uvicorn

from qaloop.core.project import find_project
from qaloop.triage.guard import Guard
from qaloop.triage.routes import triage_app

HERE = Path(__file__).parent
KEY = "key"
CONFIG = """
[app]
seed = "{run} seed {{data}}/shop"
start = "{run} serve {{data}}/shop {{port}}"
url = "http://127.0.0.1:{{port}}/{key}/"
env = {{ PYTHONPATH = "{root}" }}
"""
NEVER_STARTS = '[app]\nbuild = "false"\nstart = "false"\nurl = "http://127.0.0.1:{port}/"\n'
"""So that the Replay button costs the night little."""


def seed(folder: str) -> None:
    from tests.support.mornings import Morning  # The server starts often, and needs none of these.
    from tests.support.projects import make_project

    morning = Morning(make_project(Path(folder), {"a.txt": "", "b.txt": ""}, NEVER_STARTS)).begin()
    morning.file("Tags are lost on saving", severity="critical", category="data")
    morning.fix(morning.file("Save is behind the footer", category="layout"), {"a.txt": "mended"})
    morning.fix(morning.file("Settings hits a script error", category="error"), {"b.txt": "mended"})
    morning.file("The sum looks odd", walker=None)
    morning.file("Print sometimes fails", replays=10, failures=4)
    morning.regress(morning.file("Pin is dead"))
    morning.file("The tip is faint", severity="minor", category="accessibility")
    morning.tracker.triage.dismiss([morning.file("The page feels crowded", replays=0).id], "By design")
    morning.end()


def serve(folder: str, port: str) -> None:
    page = Guard(triage_app(find_project(Path(folder)), KEY), KEY, int(port))
    uvicorn.run(page, port=int(port), log_level="error")


def night(folder: str, duration: str) -> None:
    from tests.support.command_line import qaloop
    from tests.support.projects import make_project

    run = f"{sys.executable} -m benchmarks.own_triage"
    project = make_project(Path(folder), {}, CONFIG.format(run=run, key=KEY, root=HERE.parent))
    shutil.copytree(HERE / "own_triage_rules", project / "qa" / "rules")
    for words in (("run", duration, "--only", "survey"), ("tickets",)):
        ran = qaloop(project, *words)
        print(ran.out, ran.err)


if __name__ == "__main__":
    {"seed": seed, "serve": serve, "night": night}[sys.argv[1]](*sys.argv[2:])
