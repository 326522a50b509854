"""The project that these tests run qaloop on."""

import json
import os
import shutil
from importlib.metadata import version
from pathlib import Path

from tests.support.command_line import qaloop
from tests.support.projects import STATIC, go_deep_for, make_project

HERE = Path(__file__).parent
PROGRAMS = HERE / "programs"
RECORDING = HERE / version("qaloop") if os.environ.get("QALOOP_RECORD") else None


class Shop:
    """A project with planted bugs, two walkers of its own, and the plugins in programs/."""

    def __init__(self, folder, tracker=None, config=""):
        files = {path.name: path.read_text() for path in (HERE / "shop").iterdir()}
        files |= {
            f"qa/walkers/{name}": (PROGRAMS / name).read_text() for name in ("filler.py", "empty_search.py")
        }
        self.folder = make_project(folder / "shop", files, config + STATIC + '[fix]\ngate = "true"\n')
        if not RECORDING:  # An earlier release does not know the key.
            go_deep_for(self.folder, None)
        self.tracker = self.folder / ".qaloop" / "tracker.db"
        self._script = folder / "script.json"
        if tracker:
            self.tracker.parent.mkdir()
            shutil.copy(tracker, self.tracker)

    def qaloop(self, *arguments):
        return qaloop(self.folder, *arguments, PYTHONPATH=str(PROGRAMS), SCRIPT=str(self._script))

    def with_model(self, calls, *arguments):
        """Runs a command whose model makes these calls. Gives the tools that it had, and their answers."""
        self._script.write_text(json.dumps(calls))
        log = self._script.with_suffix(".log")
        log.write_text("")
        ran = self.qaloop(*arguments, "--backend", "scripted")
        entries = [json.loads(line) for line in log.read_text().splitlines()]
        answers = [each for each in entries if "name" in each]
        assert len(answers) == len(calls) and not any(each["is_error"] for each in answers), (answers, ran)
        tools = {name: schema for each in entries for name, schema in each.get("tools", {}).items()}
        return tools, [each["text"] for each in answers]
