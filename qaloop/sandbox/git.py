"""The one place that runs git."""

import os
import subprocess
from pathlib import Path

from qaloop.core.errors import CannotRun

# The user's hooks and signing prompts are for the user's own commits.
_SETTINGS = (
    "core.hooksPath=/dev/null",
    "commit.gpgSign=false",
    "core.quotePath=false",
    "gc.auto=0",
    "core.fsmonitor=false",
)
_REDIRECTING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")
AS_QALOOP = ("-c", "user.name=qaloop", "-c", "user.email=qaloop@localhost")


class GitError(CannotRun):
    pass


def git(folder: Path, *arguments: str, stdin: str = "", index: Path | None = None) -> str:
    """Standard output, exactly: bytes that are not UTF-8 survive a round trip."""
    environment = {name: value for name, value in os.environ.items() if name not in _REDIRECTING}
    environment |= {"GIT_INDEX_FILE": str(index)} if index else {}
    settings = [word for setting in _SETTINGS for word in ("-c", setting)]
    try:
        done = subprocess.run(
            ["git", "-C", str(folder), "--no-optional-locks", *settings, *arguments],
            input=stdin.encode(errors="surrogateescape"),
            capture_output=True,
            env=environment | {"GIT_TERMINAL_PROMPT": "0"},
        )
    except FileNotFoundError as error:
        raise GitError("git is not installed.") from error
    if done.returncode:
        raise GitError(
            f"git {' '.join(arguments)[:200]} failed: {done.stderr.decode(errors='replace').strip()}"
        )
    return done.stdout.decode(errors="surrogateescape")


def ask_git(folder: Path, *arguments: str) -> str | None:
    """For questions whose answer may be "there is none"."""
    try:
        return git(folder, *arguments).strip()
    except GitError:
        return None
