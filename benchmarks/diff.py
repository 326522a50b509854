"""`qaloop diff` on published apps: from a fixed release to the faulty one, and a commit against itself.

APPS holds projects that qaloop can test. For `pairs`, each pair of `diff_pairs.toml` is there as NAME-fixed
and NAME-faulty. For `same` and `history`, the names are those of any projects in it.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import time
import tomllib
from pathlib import Path
from typing import Any

from qaloop.sandbox.git import Repository

QALOOP = Path(sys.executable).with_name("qaloop")
PAIRS = tomllib.loads(Path(__file__).with_name("diff_pairs.toml").read_text())
COMMITS = 10

Entry = dict[str, Any]


def copy_of(project: Path, folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    return shutil.copytree(project, folder, symlinks=True, ignore=shutil.ignore_patterns(".qaloop"))


def diff(folder: Path, base: str, head: str, arguments: argparse.Namespace) -> list[Entry] | None:
    """None if it could not compare."""
    command = [str(QALOOP), "diff", base, head, "--for", arguments.length, "--seed", "1", "--json"]
    began, before = time.monotonic(), os.times()
    ran = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    cpu = sum(os.times()[2:4]) - sum(before[2:4])
    entries: list[Entry] | None = json.loads(ran.stdout) if ran.stdout else None
    timing = f"{time.monotonic() - began:.0f} s, {cpu:.0f} s of CPU, load {os.getloadavg()[0]:.1f}"
    print(f"\n{folder.name} {base} {head}: exit {ran.returncode}, {timing}\n{ran.stderr.strip()}")
    for entry in entries or ():
        print(f"  {entry['kind']:<7}{entry['url']}  {entry['title']}", flush=True)
    return entries


def shows(entry: Entry, patterns: dict[str, str]) -> bool:
    words = "\n".join([entry["title"], entry["before"], entry["after"], *entry["also"]])
    facts = {"words": words, "url": "\n".join(entry["urls"]), "flow": Path(entry["flow"]).read_text()}
    return entry["kind"] != "fixed" and all(re.search(each, facts[key]) for key, each in patterns.items())


def pairs(arguments: argparse.Namespace) -> None:
    rows = []
    for name in arguments.names or PAIRS:
        folder = copy_of(arguments.apps / f"{name}-fixed", arguments.out / name)
        git = Repository(folder)
        git.run("fetch", "--quiet", str(arguments.apps.resolve() / f"{name}-faulty"), "HEAD")
        faulty = git.run("commit-tree", "FETCH_HEAD^{tree}", "-p", "HEAD", "-m", "The faulty release").strip()
        git.run("reset", "--quiet", "--hard", faulty)
        entries = diff(folder, "HEAD~", "HEAD", arguments)
        found = next((each["kind"] for each in entries or () if shows(each, PAIRS[name])), "missed")
        rows.append(
            f"| {name} | {found} | {len(entries)} |" if entries is not None else f"| {name} | no run | |"
        )
    print("\n| Pair | The fault | Entries |\n| --- | --- | --- |", *rows, sep="\n")


def same(arguments: argparse.Namespace) -> None:
    """Every list should be empty."""
    for name in arguments.names:
        diff(copy_of(arguments.apps / name, arguments.out / name), "HEAD", "HEAD", arguments)


def history(arguments: argparse.Namespace) -> None:
    """The last commits, each against its parent. A reader must say whether each `bug` is true."""
    for name in arguments.names:
        folder = copy_of(arguments.apps / name, arguments.out / name)
        for back in reversed(range(COMMITS)):
            diff(folder, f"HEAD~{back + 1}", f"HEAD~{back}", arguments)


if __name__ == "__main__":
    measures = {each.__name__: each for each in (pairs, same, history)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("apps", type=Path, metavar="APPS")
    parser.add_argument("out", type=Path, help="a folder for the copies, with their pages")
    parser.add_argument("names", nargs="*")
    parser.add_argument("--for", dest="length", default="5m")
    given = parser.parse_args()
    measures[given.measure](given)
