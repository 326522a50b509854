"""The same rules on each implementation of TodoMVC, with no model.

python -m benchmarks.todomvc SOURCE LABELS RULES OUT [--seconds 120] [--only NAME ...]

SOURCE is tastejs/todomvc at commit 41ba86d. LABELS lists each implementation's `name`, its `page`, and
whether `quickstrom` found it faulty. One that has a result in OUT is not run again.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

CONFIG = """[app]
start = "python3 -m http.server {{port}} --bind 127.0.0.1"
url = "http://127.0.0.1:{{port}}/{page}"
[fix]
requirements = "requirements"
"""


def make_project(source, label, folder):
    example = Path("examples", label["name"])
    shutil.copytree(source / example, folder / example, symlinks=True)
    (folder / "requirements").mkdir()
    shutil.copy(source / "app-spec.md", folder / "requirements")
    (folder / "qaloop.toml").write_text(CONFIG.format(page=label["page"]))
    git = ["git", "-C", folder, "-c", "user.name=Example", "-c", "user.email=dev@example.test"]
    for step in (["init", "-q", "-b", "main"], ["add", "-A", "-f"], ["commit", "-q", "-m", "Begin"]):
        subprocess.run(git + step, check=True)


def run(options, label):
    folder = options.out / label["name"]
    if not (result := folder / "result.json").exists():
        shutil.rmtree(folder, ignore_errors=True)
        make_project(options.source, label, folder)
        program = Path(sys.executable).with_name("qaloop")
        command = [
            program,
            "rules",
            options.rules.resolve(),
            f"--for={options.seconds}s",
            "--seed=1",
            "--json",
        ]
        variables = {name: os.environ[name] for name in ("PATH", "HOME")}
        ran = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
        (folder / "log.txt").write_text(ran.stderr)
        result.write_text(ran.stdout or "[]")
    return json.loads(result.read_text())


def actions_in(flow):
    return sum("do" in step for step in json.loads(Path(flow).read_text())["steps"])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("source", "labels", "rules", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--seconds", type=int, default=120)
    parser.add_argument("--only", nargs="*")
    options = parser.parse_args()
    for label in json.loads(options.labels.read_text()):
        if not options.only or label["name"] in options.only:
            results = run(options, label)
            broken = [
                f"{each['rule']} ({actions_in(each['flow'])} actions)" for each in results if each["flow"]
            ]
            cases = sum(each["cases"] for each in results)
            told = "; ".join(broken) or ("nothing broke" if cases else "no rule could run")
            print(f"{label['name']} ({label['quickstrom']}), {cases} cases: {told}", flush=True)


if __name__ == "__main__":
    main()
