"""What a clean start costs, up to the settled first page, beside another checkout of qaloop in the same run.

The two take turns, so that a busy machine slows both alike. "After a write" has the page send a POST and
puts a file in the data folder first, which makes the app restart.
"""

import argparse
import asyncio
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

KINDS = ("after reading", "after a write")
WARM_UPS = 5
WARM_UP_SECONDS = 15


async def serve(folder: Path) -> None:
    """Makes one clean start for each line of input. It runs in the peer's Python too."""
    from qaloop.core.conditions import DESKTOP
    from qaloop.core.project import find_project
    from qaloop.sandbox.workspace import open_workspace

    try:
        from qaloop.engine.stage import open_stage
    except ImportError:
        from qaloop.stage.stage import open_stage

    with open_workspace(find_project(folder)) as workspace:
        async with open_stage(workspace, lambda event: None) as stage:
            await stage.clean_start(DESKTOP)
            await stage.perform(stage.home)
            while kind := (await asyncio.to_thread(sys.stdin.readline)).strip():
                if kind == "after a write":
                    (stage.sandbox.data.folder / "written").touch()
                    await stage.driver.evaluate(Path(__file__).with_name("clean_start_write.js"))
                began = time.monotonic()
                await stage.clean_start(DESKTOP)
                started = time.monotonic()
                await stage.perform(stage.home)
                ended, nodes = time.monotonic(), len(list((await stage.driver.tree()).walk()))
                print(json.dumps({"all": ended - began, "page": ended - started, "nodes": nodes}), flush=True)


def measure(project: Path, pythons: list[str], runs: int, pause: float) -> None:
    with ExitStack() as stack:
        workers = []
        for python in pythons:
            copy = Path(stack.enter_context(tempfile.TemporaryDirectory())) / project.name
            shutil.copytree(project, copy, symlinks=True, ignore=shutil.ignore_patterns(".qaloop"))
            command, pipe = [python, __file__, "--serve", str(copy)], subprocess.PIPE
            workers.append(stack.enter_context(subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True)))
        for kind in KINDS:
            began, count = time.monotonic(), 0
            while count < WARM_UPS or time.monotonic() - began < WARM_UP_SECONDS:
                count += bool(ask(workers[0], kind))
            ask(workers[-1], kind)
            turns = [[turn(worker, kind, pause) for worker in workers] for _ in range(runs)]
            medians = [
                {key: statistics.median(each[key] for each in own) for key in own[0]}
                for own in zip(*turns, strict=True)
            ]
            told = [f"{m['all']:.2f} s (page {m['page']:.2f} s, {m['nodes']:.0f} nodes)" for m in medians]
            ratio = f"; ratio {medians[0]['all'] / medians[1]['all']:.2f}" if medians[1:] else ""
            print(f"{project.name}, {kind}: {'; peer '.join(told)}{ratio}", flush=True)


def turn(worker: subprocess.Popen[str], kind: str, pause: float) -> dict[str, float]:
    """The first start is not counted, since it may have been made ready during the other's turn."""
    ask(worker, kind)
    time.sleep(pause)
    return ask(worker, kind)


def ask(worker: subprocess.Popen[str], kind: str) -> dict[str, float]:
    print(kind, file=worker.stdin, flush=True)
    return json.loads(worker.stdout.readline())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", type=Path, nargs="+", help="git projects with a qaloop.toml")
    parser.add_argument("--peer", type=Path, help="another checkout of qaloop, with its own .venv")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--pause", type=float, default=0, help="seconds between starts, as a flow takes")
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.serve:
        return asyncio.run(serve(arguments.projects[0]))
    pythons = [sys.executable, *([str(arguments.peer / ".venv/bin/python")] if arguments.peer else [])]
    for project in arguments.projects:
        measure(project.resolve(), pythons, arguments.runs, arguments.pause)
    return None


if __name__ == "__main__":
    main()
