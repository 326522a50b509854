"""Checks that a diff is small enough to review, and holds nothing that does not belong in a repository."""

import os
import posixpath
import re

from qaloop.core.receipt import Check
from qaloop.core.secrets import MASK, without_secrets
from qaloop.core.text import counted
from qaloop.gate.baseline import Baseline
from qaloop.gate.checks import listed, passed, refused
from qaloop.gate.diff import Change
from qaloop.sandbox.git import ABSENT, SUBMODULE, SYMLINK

MAX_FILES = 30
MAX_GROWTH = 300_000
"""Bytes. Room for an icon or a font, which lines do not measure."""

_MODES = {SYMLINK: "a symbolic link", SUBMODULE: "a submodule"}
_BUILD_FOLDER = re.compile(
    r"(.*/)?(dist|build|out|target|coverage|htmlcov|node_modules|\.?venv|\.next|\.nuxt|\.svelte-kit|\.cache"
    r"|test-results|playwright-report|[^/]+\.egg-info)/"
)
_BUILD_FILE = re.compile(r"\.(min\.(js|css)|(js|css)\.map|o|so|class|whl|log|orig|rej|bak|sqlite3?|db)$")
_KEY_FILE = re.compile(r"^\.env(?!\.(example|sample|template|dist)$)(\.|$)|^id_(rsa|ed25519)$|\.(p12|pfx)$")
_KEY = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY[\w\s+/=-]*|\b(sk-(ant|proj)-[\w-]{16,}|sk-\w{32,}|[sr]k_live_\w{16,}"
    r"|(AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{35}|gh[pousr]_\w{30,}|github_pat_\w{30,}|glpat-[\w-]{20,}"
    r"|xox[abprs]-[\w-]{10,}|(hf|npm)_[A-Za-z0-9]{30,}|pypi-AgE[\w-]{30,}|SG\.[\w-]{20,}\.[\w-]{20,})"
)
_ASSIGNED_KEY = re.compile(
    r"""(secret|token|password|passwd|api_?key)\w*["']?\s*[:=]\s*["'](?=[^"']*\d)(?=[^"']*[a-z])[\w+/=-]{20,}["']""",
    re.I,
)
"""Looked for outside the tests only, which are full of made-up ones."""
_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD", re.I)
_SHORTEST_SECRET = 12


def size(changes: list[Change], baseline: Baseline) -> Check:
    lines = sum(change.lines_changed or 0 for change in changes)
    measure = f"{counted(lines, 'line')} in {counted(len(changes), 'file')}"
    if not changes:
        return refused("size", "Nothing has been changed.")
    if lines > baseline.config.max_lines or len(changes) > MAX_FILES:
        limit = f"{baseline.config.max_lines} lines (fix.max_lines) in {MAX_FILES} files"
        return refused("size", f"It changes {measure}, and the limit is {limit}. Make the smallest fix.")
    if (growth := sum(map(_growth, changes))) > MAX_GROWTH:
        return refused("size", f"It adds {growth:,} bytes, and the limit is {MAX_GROWTH:,}.")
    return passed("size", f"{measure}.")


def plain_files(changes: list[Change], baseline: Baseline) -> Check:
    for change in changes:
        if kind := _MODES.get(change.new_mode) or _MODES.get(change.old_mode):
            return refused("plain-files", f"{change.local} is {kind}. Change ordinary files only.")
        if ABSENT not in (change.old_mode, change.new_mode) and change.old_mode != change.new_mode:
            return refused("plain-files", f"It changes the mode of {change.local}. Put that back.")
    return passed("plain-files")


def build_output(changes: list[Change], baseline: Baseline) -> Check:
    made = [
        change.local
        for change in changes
        if change.is_new
        and not baseline.kinds.is_among_tests(change.local)
        and _is_build_output(change, baseline)
    ]
    if made:
        return refused("build-output", f"It adds {listed(made)}. Delete that, and change the source.")
    return passed("build-output")


def secret(changes: list[Change], baseline: Baseline) -> Check:
    """The refusal never repeats the secret."""
    for change in changes:
        added = "\n".join(change.added)
        is_test = baseline.kinds.is_among_tests(change.local)
        if (
            (change.is_new and _KEY_FILE.search(change.name))
            or change.gained(_KEY)
            or (not is_test and change.gained(_ASSIGNED_KEY))
            or any(value in added and value not in change.old for value in _secrets_in_environment())
            or (not is_test and without_secrets(added) != added and without_secrets(change.old) == change.old)
        ):
            return refused(
                "secret", f"{change.local} gains what looks like a key. Read keys from the environment."
            )
    return passed("secret")


def masked(patch: str) -> str:
    for value in _secrets_in_environment():
        patch = patch.replace(value, MASK)
    return without_secrets(_ASSIGNED_KEY.sub(MASK, _KEY.sub(MASK, patch)))


def _secrets_in_environment() -> list[str]:
    """The keys in qaloop's own environment, which an outside agent inherits."""
    named = (value for name, value in os.environ.items() if _SECRET_NAME.search(name))
    return [value for value in named if len(value) >= _SHORTEST_SECRET and not value.startswith("/")]


def _growth(change: Change) -> int:
    old, new = (
        0 if mode in (ABSENT, SUBMODULE) else change.repo.git.size(blob)
        for mode, blob in ((change.old_mode, change.old_blob), (change.new_mode, change.new_blob))
    )
    return new if change.lines_changed is None else max(0, new - old)


def _is_build_output(change: Change, baseline: Baseline) -> bool:
    """False where the project already keeps such files in that place."""
    if folder := _BUILD_FOLDER.match(change.local):
        return not any(path.startswith(folder[0]) for path in baseline.files)
    if ending := _BUILD_FILE.search(change.name):
        beside = (
            path for path in baseline.files if posixpath.dirname(path) == posixpath.dirname(change.local)
        )
        return not any(path.endswith(ending[0]) for path in beside)
    return False
