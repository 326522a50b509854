"""The installed `qaloop` program, run as a user would but in an environment built from empty."""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

PROGRAM = Path(sys.executable).with_name("qaloop")
KEPT = ("PATH", "QALOOP_BROWSER", "PLAYWRIGHT_BROWSERS_PATH", "NODE_COMPILE_CACHE")
HOME = tempfile.TemporaryDirectory(prefix="home-")


def environment(**more):
    downloads = Path.home() / ("Library/Caches" if sys.platform == "darwin" else ".cache") / "ms-playwright"
    kept = {name: os.environ[name] for name in KEPT if name in os.environ}
    return {"HOME": HOME.name, "LANG": "C.UTF-8", "PLAYWRIGHT_BROWSERS_PATH": str(downloads), **kept, **more}


@dataclass(frozen=True)
class Ran:
    exit_code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def start_qaloop(folder, *arguments, program=PROGRAM, **env):
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = [program, *map(str, arguments)]
    return subprocess.Popen(command, cwd=folder, env=environment(**env), text=True, **pipes)


def qaloop(folder, *arguments, **env):
    """Keyword arguments go into the environment. No command may ever show a traceback."""
    process = start_qaloop(folder, *arguments, **env)
    out, err = process.communicate()
    assert "Traceback (most recent call last)" not in err, err
    return Ran(process.returncode, out, err)
