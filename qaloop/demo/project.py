"""The notes app as a git project of its own."""

import shutil
from pathlib import Path

from qaloop.core.errors import UsageError
from qaloop.sandbox.git import git

HERE = Path(__file__).parent


def make_demo(folder: Path, mended: bool = False, canvas: bool = False, with_rules: bool = True) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise UsageError(f"{folder} is not empty. Give the demo a new folder.")
    app, mends = ("canvas", "canvas_mends") if canvas else ("notes", "mends")
    left_out = shutil.ignore_patterns("__pycache__", *([] if with_rules else ["rules"]))
    shutil.copytree(HERE / app, folder, dirs_exist_ok=True, ignore=left_out)
    git(folder, "init", "--quiet", "--initial-branch=main")
    for mend in sorted(HERE.glob(f"{mends}/*.patch")) if mended else ():
        git(folder, "apply", str(mend))
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--message=Add the notes app")
