"""The one place that runs git."""

import os
import re
import subprocess
from pathlib import Path

from qaloop.core.errors import CannotRun

OLDEST = (2, 32)
"""The first whose `apply` takes `--3way` with `--cached`, by which a fix is carried over."""

_SETTINGS = (
    # Hooks, signing prompts and upkeep are for the user's own commits.
    *("core.hooksPath=/dev/null", "commit.gpgSign=false", "gc.auto=0", "core.fsmonitor=false"),
    # A user's own value for these would change what is printed,
    *("core.quotePath=false", "color.ui=never", "color.grep=never", "diff.context=3"),
    *("grep.column=false", "grep.fullName=false", "grep.lineNumber=false"),
    *("i18n.commitEncoding=UTF-8", "i18n.logOutputEncoding=UTF-8"),
    # or what is found and done.
    *("grep.patternType=basic", "status.showUntrackedFiles=normal", "core.ignoreStat=false"),
    *("submodule.recurse=false", "protocol.file.allow=user"),
)
_KEPT_OF_GITS = ("GIT_CONFIG_", "GIT_EXEC_PATH", "GIT_CEILING_", "GIT_DISCOVERY_", "GIT_LFS_")
"""Its other variables name another repository, or outrank flags: `GIT_DIFF_OPTS` wins over `-U0`."""
AS_QALOOP = tuple(
    word
    for role in ("author", "committer")  # These outrank `user`.
    for word in ("-c", f"{role}.name=qaloop", "-c", f"{role}.email=qaloop@localhost")
)


class GitError(CannotRun):
    pass


def git(folder: Path, *arguments: str, stdin: str = "", index: Path | None = None) -> str:
    """Standard output, exactly: bytes that are not UTF-8 survive a round trip."""
    environment = {
        name: value
        for name, value in os.environ.items()
        if name.startswith(_KEPT_OF_GITS) or not name.startswith("GIT_")
    }
    environment |= {"GIT_INDEX_FILE": str(index)} if index else {}
    settings = [word for context in _SETTINGS for word in ("-c", context)]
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


def checked_git_version() -> str | None:
    """None where there is no git. Raises `GitError` for one that is too old."""
    if not (found := re.search(r"(\d+)\.(\d+)[.\d]*", ask_git(Path("/"), "version") or "")):
        return None
    if (int(found[1]), int(found[2])) < OLDEST:
        raise GitError(f"git is at {found[0]}, and qaloop needs {OLDEST[0]}.{OLDEST[1]} or newer.")
    return found[0]
