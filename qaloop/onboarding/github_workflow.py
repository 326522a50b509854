"""Writes the GitHub Actions workflow that runs `qaloop diff` on pull requests."""

import json
import os
from importlib.resources import files
from pathlib import Path

from qaloop.core.errors import UsageError
from qaloop.sandbox.git import Repository

WORKFLOW = ".github/workflows/qaloop-diff.yml"


def workflow_path(root: Path) -> Path | None:
    """At the top of the repository, of which the project may be one folder. None without git."""
    top = Repository(root).ask("rev-parse", "--show-toplevel")
    return Path(top, WORKFLOW) if top else None


def write_workflow(root: Path) -> bool:
    """False if there is one already, which is kept."""
    if not (path := workflow_path(root)):
        raise UsageError(f"--github needs a git repository, and {root} is in none.")
    if os.path.lexists(path):
        return False
    git = Repository(root)
    folder = (git.ask("rev-parse", "--show-prefix") or ".").rstrip("/")
    remote = git.ask("symbolic-ref", "--short", "refs/remotes/origin/HEAD")
    branch = remote.removeprefix("origin/") if remote else git.current_branch() or "main"
    text = (files(__package__) / "github_workflow.yml").read_text()
    text = text.replace('["main"]', json.dumps([branch])).replace(
        'PROJECT: "."', f"PROJECT: {json.dumps(folder)}"
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("x", encoding="utf-8") as file:
        file.write(text)
    return True
