"""How much of an app's code each tester reaches in a given time, by counters that `instrument.py` writes in.

Every run has a new project, an empty tracker and the same browser, and its app runs in qaloop's sandbox.
"""

import argparse
import asyncio
import compileall
import itertools
import json
import os
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from instrument import BROWSER_FLAG, HITS, MOST_BLOCKS, PYTHON_START, instrument

from qaloop.core.events import ignore
from qaloop.core.project import find_project
from qaloop.drivers.web.browser import NAMES_ON_PATH
from qaloop.sandbox.sandbox import Sandbox
from qaloop.sandbox.workspace import open_workspace

CONTENDERS = ("qaloop", "unguided", "base", "bombadil")
GRACE_SECONDS = 60
LIBRARIES = re.compile(r"/(vendor|vendored)/|/static/.*\.min\.js$")
PYTHON = "lib/python*/site-packages"
NODE_RED = """[app]
start = "node @INSTALL@/node_modules/node-red/red.js -p {port} -u {data} -D uiHost=127.0.0.1 \
-D editorTheme.tours=false -D telemetry.enabled=false -D externalModules.palette.allowInstall=false"
url = "http://127.0.0.1:{port}/"
"""
LOGIN_BY_HEADER = """
MIDDLEWARE.append("settings.login_by_header")


def login_by_header(respond):
    from django.contrib import auth

    def middleware(request):
        if "X-User" in request.headers and not request.user.is_authenticated:
            auth.login(request, auth.get_user_model().objects.get(username=request.headers["X-User"]))
        return respond(request)

    return middleware
"""
"""Bombadil runs no login flow, and would be shut out for good by its first click on Log out."""


@dataclass(frozen=True)
class App:
    version: str
    package: str
    """For `[survey] packages`."""
    counted: tuple[str, ...]
    """Patterns from the folder in which it is installed."""
    recipe: dict[str, str] = field(default_factory=dict)
    """Files, for an app that `--recipes` lacks."""
    appended: dict[str, str] = field(default_factory=dict)
    bombadil_flags: tuple[str, ...] = ()


APPS = {
    "django": App(
        "5.2.20",
        "django.contrib.admin",
        (f"{PYTHON}/django/contrib/admin/**/*.py", f"{PYTHON}/django/contrib/admin/static/**/*.js"),
        appended={"settings.py": LOGIN_BY_HEADER},
        bombadil_flags=("--header", "X-User=admin"),
    ),
    "todomvc": App("0.1.1", "todomvc/examples/react", ("node_modules/todomvc/examples/react/js/*.js*",)),
    "datasette": App(
        "0.65.7", "datasette", (f"{PYTHON}/datasette/**/*.py", f"{PYTHON}/datasette/static/*.js")
    ),
    "node-red": App(
        "4.1.18",
        "@node-red/editor-client/public/red",
        ("node_modules/@node-red/editor-client/public/red/*.min.js",),
        recipe={"package": "npm node-red", "qaloop.toml": NODE_RED},
    ),
    "swagger-ui": App("5.36.0", "swagger-ui-dist", ("node_modules/swagger-ui-dist/swagger-ui-bundle.js",)),
}


def prepare(name: str, folder: Path, recipes: Path) -> int:
    """Makes `folder/project` and an instrumented copy of its install, once. Gives the number of blocks."""
    app, project, install, total = APPS[name], folder / "project", folder / "install", folder / "blocks"
    if total.exists():
        return int(total.read_text())
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "recipe").mkdir(parents=True)
    for file, text in app.recipe.items():
        (folder / "recipe" / file).write_text(text)
    recipe = folder / "recipe" if app.recipe else recipes / name
    subprocess.run([recipes / "prepare", recipe, app.version, project], check=True)
    original = re.search(rf"/[^\s\"]*-{re.escape(app.version)}", (project / "qaloop.toml").read_text())[0]
    shutil.copytree(original, install, symlinks=True)
    for file in (project / "qaloop.toml", *install.glob("bin/*")):
        if not file.is_symlink():
            file.write_bytes(file.read_bytes().replace(original.encode(), bytes(install)))
    for file, text in app.appended.items():
        append(project / file, text)
    numbers = itertools.count()
    for file in sorted(file for pattern in app.counted for file in install.glob(pattern)):
        if not LIBRARIES.search(file.as_posix()):
            instrument(file, numbers)
            if file.suffix == ".py":
                compileall.compile_file(file, quiet=1)
    for packages in install.glob(PYTHON):
        (packages / "reach.pth").write_text(PYTHON_START)
    blocks = next(numbers)
    assert 0 < blocks <= MOST_BLOCKS
    total.write_text(str(blocks))
    return blocks


def append(file: Path, text: str) -> None:
    file.write_text(file.read_text() + text)


class Run:
    def __init__(self, name: str, contender: str, seed: int, arguments: argparse.Namespace) -> None:
        self.app, self.contender, self.seed, self.arguments = APPS[name], contender, seed, arguments
        self.folder = arguments.out / name / f"{contender}-{seed}"
        self.project, self.browser = self.folder / "project", self.folder / "browser"
        self.temp = arguments.out / "tmp"
        """Short, since sockets are made in it."""
        for folder in (self.folder, self.temp):
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
        shutil.copytree(arguments.out / name / "project", self.project, symlinks=True)
        if contender in ("qaloop", "unguided"):
            guided = json.dumps(contender == "qaloop")
            survey = f'\n[survey]\npackages = ["{self.app.package}"]\nguided = {guided}\n'
            append(self.project / "qaloop.toml", survey)
        author = ("-c", "user.name=Example", "-c", "user.email=dev@example.test")
        subprocess.run(
            ["git", *author, "commit", "-qam", "Run", "--allow-empty"], cwd=self.project, check=True
        )
        chromium, printed = next(filter(None, map(shutil.which, NAMES_ON_PATH))), self.folder / "printed"
        printed.touch()
        command = f'{shlex.quote(chromium)} "$@" {BROWSER_FLAG} >> {shlex.quote(str(printed))}'
        self.browser.write_text(f"#!/bin/sh\nexec {command}\n")
        self.browser.chmod(0o755)
        self.seconds = 0.0
        self._hits: dict[int, int] = {}
        """Open files by inode. They outlive the sandbox."""

    def reached(self) -> set[int]:
        if self.contender == "bombadil":
            asyncio.run(self._run_bombadil())
        else:
            seed = [] if self.contender == "base" else ["--seed", str(self.seed)]
            program = (
                self.arguments.base if self.contender == "base" else Path(sys.executable).with_name("qaloop")
            )
            self._watch([program, "run", f"{self.arguments.seconds}s", "--only", "survey", *seed])
        lines = re.findall(rb"REACH ([\d ]+) END", (self.folder / "printed").read_bytes())
        blocks = {int(block) for line in lines for block in line.split()}
        for file in self._hits.values():
            blocks |= {block for block, is_hit in enumerate(os.pread(file, MOST_BLOCKS, 0)) if is_hit}
            os.close(file)
        return blocks

    async def _run_bombadil(self) -> None:
        """It has no seed. It is started again, on the data as it left it, if it gives up before its time."""
        tempfile.tempdir = os.environ["TMPDIR"] = str(self.temp)
        with open_workspace(find_project(self.project)) as workspace:
            sandbox = Sandbox(workspace, "main", ignore)
            try:
                await sandbox.prepare(workspace.source.base_commit)
                await sandbox.restart()
                flags = [
                    "--headless",
                    "--no-sandbox",
                    "--width",
                    "1280",
                    "--height",
                    "800",
                    *self.app.bombadil_flags,
                ]
                trace = ["--output-path", self.temp / "trace", "--output-path-overwrite"]
                while (left := round(self.arguments.seconds - self.seconds)) > 1:
                    test = ["browser", "test", *flags, *trace, "--time-limit", f"{left}s", sandbox.url]
                    await asyncio.to_thread(self._watch, [self.arguments.bombadil, *test])
            finally:
                sandbox.stop()

    def _watch(self, command: list[str | Path]) -> None:
        variables = {name: os.environ[name] for name in ("PATH", "HOME")} | {"TMPDIR": self.temp}
        variables |= {"QALOOP_BROWSER": self.browser, "CHROME": self.browser}
        began = time.monotonic()
        with (self.folder / "log").open("a") as log:
            running = subprocess.Popen(command, cwd=self.project, env=variables, stdout=log, stderr=log)
            while running.poll() is None:
                if self.seconds + time.monotonic() - began > self.arguments.seconds + GRACE_SECONDS:
                    running.terminate()
                with suppress(OSError):  # A sandbox may go at any time.
                    for file in (*self.temp.glob(f"*/*/tmp/{HITS}"), *self.temp.glob(f"*/*/*/tmp/{HITS}")):
                        if (inode := file.stat().st_ino) not in self._hits:
                            self._hits[inode] = os.open(file, os.O_RDONLY)
                time.sleep(0.5)
        self.seconds += time.monotonic() - began
        if running.returncode and self.contender != "bombadil":  # For Bombadil, a fault is a failure.
            sys.exit(f"{self.contender} exited with {running.returncode}. See {self.folder / 'log'}.")


def cell(counts: list[int], blocks: int) -> str:
    return f"{statistics.mean(counts) / blocks:.1%} ({', '.join(map(str, counts))})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add, path = parser.add_argument, lambda text: Path(text).absolute()
    add("--recipes", type=path, required=True, help="the folder with `prepare` and a folder for each app")
    add("--out", type=path, required=True, help="a short path; prepared apps, logs and reports stay there")
    add("--base", type=path, help="the `qaloop` program of the commit to compare with")
    add("--bombadil", type=path, help="the `bombadil` program")
    add("--apps", nargs="+", choices=APPS, default=["django", "todomvc", "datasette", "node-red"])
    add("--contenders", nargs="+", choices=CONTENDERS, default=CONTENDERS)
    add("--seconds", type=int, default=600)
    add("--seeds", nargs="+", type=int, default=[1, 2, 3])
    arguments = parser.parse_args()
    for program in {"base", "bombadil"}.intersection(arguments.contenders):
        if not getattr(arguments, program):
            parser.error(f"The contender {program} needs --{program}.")
    rows = [["App", "Blocks", *arguments.contenders], ["---"] * (len(arguments.contenders) + 2)]
    for name in arguments.apps:
        blocks = prepare(name, arguments.out / name, arguments.recipes)
        counts: dict[str, list[int]] = {contender: [] for contender in arguments.contenders}
        for seed, contender in itertools.product(arguments.seeds, arguments.contenders):
            run = Run(name, contender, seed, arguments)
            if not (reached := run.reached()):
                sys.exit(f"{contender} reached nothing, so it cannot have run. See {run.folder / 'log'}.")
            (run.folder / "reached.json").write_text(json.dumps(sorted(reached)))
            counts[contender].append(len(reached))
            took = f"{run.seconds:.0f} s, load {os.getloadavg()[0]:.1f}"
            print(f"{name}, {contender}, seed {seed}: {len(reached)} of {blocks}, {took}", file=sys.stderr)
        rows.append(
            [f"{name} {APPS[name].version}", str(blocks), *(cell(each, blocks) for each in counts.values())]
        )
    print(f"Blocks reached in {arguments.seconds} s: the mean share, and each seed's count.\n")
    print("\n".join(f"| {' | '.join(row)} |" for row in rows))


if __name__ == "__main__":
    main()
