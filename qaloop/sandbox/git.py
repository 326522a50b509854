"""The one module that runs git and reads its output.

It uses GitPython's command wrapper, one short-lived object a call. `git.Repo` and its commits and diffs will
not do: they know only SHA-1, follow `GIT_DIR`, and keep `cat-file` processes running.
"""

import os
import re
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from qaloop.core.errors import CannotRun

os.environ.setdefault("GIT_PYTHON_REFRESH", "quiet")  # Or the import fails where git is not installed.
from git import Git, GitCommandNotFound

OLDEST = (2, 32)
"""The first version whose `apply` takes `--3way` with `--cached`, which carrying a fix over needs."""
LONGEST_HISTORY = 1000
ABSENT, SYMLINK, SUBMODULE = "000000", "120000", "160000"
"""File modes."""

_SETTINGS = (
    # These outrank `user.name` and `user.email`.
    *("author.name=qaloop", "author.email=qaloop@localhost"),
    *("committer.name=qaloop", "committer.email=qaloop@localhost"),
    # Hooks, signing prompts and upkeep are for the user's own commits.
    *("core.hooksPath=/dev/null", "commit.gpgSign=false", "gc.auto=0", "core.fsmonitor=false"),
    # A user's own value for these would change what is printed,
    *("core.quotePath=false", "color.ui=never", "color.grep=never", "diff.context=3"),
    *("grep.column=false", "grep.fullName=false", "grep.lineNumber=false", "log.showSignature=false"),
    *("i18n.commitEncoding=UTF-8", "i18n.logOutputEncoding=UTF-8"),
    # or what is found and done.
    *("grep.patternType=basic", "status.showUntrackedFiles=normal", "core.ignoreStat=false"),
    *("submodule.recurse=false", "protocol.file.allow=user"),
    *("clone.rejectShallow=false", "core.safecrlf=false"),
)
_OFFLINE = {"GIT_TERMINAL_PROMPT": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "file"}
"""A partial clone would fetch what it lacks. A git that is too old for the second obeys the third."""
_KEPT_VARIABLES = (
    "GIT_CONFIG_",
    "GIT_EXEC_PATH",
    "GIT_CEILING_",
    "GIT_DISCOVERY_",
    "GIT_LFS_",
    "GIT_PYTHON_",
)
"""Git's other variables name another repository, or outrank flags: `GIT_DIFF_OPTS` wins over `-U0`."""
_EXACTLY = {"with_extended_output": True, "with_exceptions": False, "strip_newline_in_stdout": False}
_PLAIN_DIFF = ("--binary", "--no-ext-diff", "--no-textconv", "--no-color", "--no-renames", "--no-relative")
_HUNK = re.compile(r"^@@ -(\d+)(?:,\d+)? \+(\d+)(?:,(\d+))? @@", re.M)


class GitError(CannotRun):
    pass


class UntrustedOwner(GitError):
    """The repository is another user's, as often in a container. Git's message names the remedy."""


@dataclass(frozen=True)
class Commit:
    id: str
    committed: datetime
    subject: str
    message: str


@dataclass(frozen=True)
class FileDiff:
    path: str
    """From the top of the repository."""
    old_mode: str
    new_mode: str
    old_blob: str
    new_blob: str
    lines_changed: int | None
    """None for a binary file."""


class _Git(Git):
    def execute(self, command: Any, **options: Any) -> Any:  # type: ignore[override]
        """GitPython can add variables but not drop any, so `env` drops them."""
        ours = self.environment()
        unwanted = [
            f"-u{name}"
            for name in os.environ
            if name.startswith("GIT_") and not name.startswith(_KEPT_VARIABLES) and name not in ours
        ]
        return super().execute(["env", *unwanted, *command] if unwanted else command, **options)


@dataclass(frozen=True)
class Repository:
    folder: Path
    git_folder: Path | None = None
    """For a work tree whose git folder lies elsewhere. Paths are then never patterns."""
    index: Path | None = None
    inside: Path | None = None
    """Where commands run, if not in `folder` itself."""
    settings: tuple[str, ...] = ()
    """More config, each as `name=value`."""

    def run(self, *arguments: str, stdin: str = "", **flags: Any) -> str:
        """Git's exact output: bytes that are not UTF-8 survive a round trip. `max_count=1` is a flag."""
        command = _Git()
        apart = {"git_dir": self.git_folder, "work_tree": self.folder, "literal_pathspecs": True}
        command.set_persistent_git_options(
            C=self.inside or self.folder,
            c=(*_SETTINGS, *self.settings),
            no_optional_locks=True,
            **apart if self.git_folder else {},
        )
        # GitPython would set LC_ALL=C, under which `grep -i` knows only ASCII.
        command.update_environment(**_OFFLINE, LC_ALL=os.environ.get("LC_ALL", ""))
        if self.index:
            command.update_environment(GIT_INDEX_FILE=str(self.index))
        try:
            with _as_file(stdin) if stdin else nullcontext() as file:
                call = getattr(command, arguments[0])
                status, output, complaint = call(*arguments[1:], istream=file, **_EXACTLY, **flags)
        except GitCommandNotFound as error:
            raise GitError("git is not installed.") from error
        if status:
            kind = UntrustedOwner if "safe.directory" in complaint else GitError
            raise kind(f"git {' '.join(arguments)[:200]} failed: {complaint.strip()}")
        return str(output)

    def ask(self, *arguments: str, **flags: Any) -> str | None:
        """Like `run`, but None if git fails, as it does when the answer is "there is none"."""
        try:
            return self.run(*arguments, **flags).strip()
        except GitError:
            return None

    def paths(self, *arguments: str, **flags: Any) -> list[str]:
        """The entries that a command lists."""
        return self.run(*arguments, z=True, **flags).split("\0")[:-1]

    def has(self, name: str) -> bool:
        """Whether it holds that object. A repository that git will not open raises instead."""
        try:
            self.run("cat-file", "-e", name)
        except UntrustedOwner:
            raise
        except GitError:
            return False
        return True

    def config(self, pattern: str) -> dict[str, str]:
        """The settings whose names match."""
        entries = (self.ask("config", "--null", "--get-regexp", pattern) or "").split("\0")[:-1]
        return dict(entry.partition("\n")[::2] if "\n" in entry else (entry, "true") for entry in entries)

    def git_path(self, name: str) -> Path:
        """Where a file of the git folder is, which differs for a linked work tree."""
        return (self.folder / self.run("rev-parse", "--git-path", name).removesuffix("\n")).resolve()

    # Refs

    def resolve(self, revision: str) -> str | None:
        return self.ask("rev-parse", "--end-of-options", revision, verify=True, quiet=True)

    def tree_of(self, commit: str) -> str:
        return self.run("rev-parse", f"{commit}^{{tree}}").strip()

    def current_branch(self) -> str | None:
        """None when HEAD is detached."""
        return (self.ask("symbolic-ref", "HEAD", quiet=True) or "").removeprefix("refs/heads/") or None

    def is_on_a_branch(self, commit: str) -> bool:
        """A branch that was pushed and then deleted here still counts."""
        return bool(self.ask("for-each-ref", "refs/heads", "refs/remotes", count=1, contains=commit))

    def is_checked_out(self, branch: str) -> bool:
        """In any of the repository's work trees."""
        return bool(self.ask("for-each-ref", f"refs/heads/{branch}", format="%(worktreepath)"))

    def branch_tips(self) -> str:
        """A text that changes whenever a branch moves, or another one is checked out."""
        return self.ask("for-each-ref", "refs/heads", format="%(objectname) %(refname) %(worktreepath)") or ""

    # History

    def log(self, *revisions: str, **flags: Any) -> list[Commit]:
        entries = self.paths("log", *revisions, "--", format="%H%n%ct%n%s%n%B", **flags)
        return [
            Commit(commit, datetime.fromtimestamp(int(seconds), UTC), subject, message)
            for commit, seconds, subject, message in (entry.split("\n", 3) for entry in entries)
        ]

    def describe(self, commit: str) -> str:
        """Its short id, subject and date."""
        line = '%h "%s" (%ad)'
        return self.ask("log", commit, "--", max_count=1, format=line, date="short", abbrev=10) or commit[:10]

    def parents(self, commit: str) -> list[str]:
        return (self.ask("rev-parse", f"{commit}^@") or "").split()

    def first_parents(self, tip: str, *without: str) -> list[str]:
        """`tip` and its first parents, newest first."""
        ends = (f"^{commit}" for commit in without)
        return (
            self.ask("rev-list", tip, *ends, "--", first_parent=True, max_count=LONGEST_HISTORY) or ""
        ).split()

    def is_ancestor(self, commit: str, tip: str) -> bool:
        """A commit is its own ancestor."""
        return self.ask("merge-base", commit, tip, is_ancestor=True) is not None

    def merge_base(self, one: str, other: str) -> str | None:
        return self.ask("merge-base", one, other)

    def has_copy_on(self, commit: str, branch: str) -> bool:
        """Whether the branch has the same change under another id, as after a rebase."""
        return (self.ask("cherry", f"refs/heads/{branch}", commit, f"{commit}^") or "").startswith("-")

    # Files

    def files(self, commit: str) -> list[str]:
        return self.paths("ls-tree", commit, r=True, name_only=True)

    def read(self, blob: str) -> str:
        """Takes an id, or `commit:path`."""
        return self.run("cat-file", "blob", blob)

    def size(self, blob: str) -> int:
        return int(self.run("cat-file", blob, s=True))

    def mentions(self, commit: str, text: str) -> bool:
        """Whether a file holds it as a whole word."""
        return self.ask("grep", "-qIwF", "-e", text, commit) is not None

    def untracked(self, **flags: bool) -> list[str]:
        """A folder with nothing tracked in it is one entry."""
        return self.paths("ls-files", others=True, exclude_standard=True, directory=True, **flags)

    def uncommitted(self, *patterns: str) -> list[str]:
        return [entry[3:] for entry in self.paths("status", "--", *patterns, porcelain=True, no_renames=True)]

    def submodules(self) -> dict[str, str]:
        """The commit that each is pinned to, by its path."""
        if not (self.folder / ".gitmodules").exists():
            return {}
        entries = (entry.partition("\t") for entry in self.paths("ls-files", stage=True))
        return {path: staged.split()[1] for staged, _, path in entries if staged.startswith(SUBMODULE)}

    # Diffs

    def patch(self, old: str, new: str, *paths: str, **flags: Any) -> str:
        """One that `git apply` takes."""
        return self.run(
            "diff", *_PLAIN_DIFF, old, new, "--", *paths, src_prefix="a/", dst_prefix="b/", **flags
        )

    def changed_files(self, old: str, new: str) -> list[FileDiff]:
        """A renamed file is one deleted and one new."""
        raw = self.paths("diff-tree", old, new, r=True, no_renames=True)
        counts = self.paths("diff-tree", old, new, r=True, no_renames=True, numstat=True)
        changed = []
        for facts, path, count in zip(raw[::2], raw[1::2], counts, strict=True):
            old_mode, new_mode, old_blob, new_blob, _ = facts.lstrip(":").split()
            added, removed, _ = count.split("\t", 2)
            lines = None if added == "-" else int(added) + int(removed)
            changed.append(FileDiff(path, old_mode, new_mode, old_blob, new_blob, lines))
        return changed

    def hunks(self, old_blob: str, new_blob: str) -> list[tuple[int, slice]]:
        """For each run of changed lines: its line number in the old text, and its lines in the new."""
        found = _HUNK.findall(self.patch(old_blob, new_blob, unified="0", inter_hunk_context="0"))
        return [(int(old), slice(int(new) - 1, int(new) - 1 + int(count or 1))) for old, new, count in found]

    def changed_lines(self, file: FileDiff) -> set[int]:
        """Those of the new text that are new or edited, counted from 1."""
        if not (file.lines_changed and file.new_blob.strip("0")):
            return set()
        if not file.old_blob.strip("0"):
            return set(range(1, file.lines_changed + 1))
        # Where lines were only removed, the two that now meet stand for them.
        return {
            line + 1
            for _, span in self.hunks(file.old_blob, file.new_blob)
            for line in range(span.start, span.stop if span.stop > span.start else span.start + 2)
        }


def git(folder: Path, *arguments: str) -> str:
    return Repository(folder).run(*arguments)


def ask_git(folder: Path, *arguments: str) -> str | None:
    return Repository(folder).ask(*arguments)


def ignore_pattern(path: str) -> str:
    """The line of an ignore file that matches only this path."""
    return "/" + re.sub(r"[*?[\\ ]", r"\\\g<0>", path)


def checked_git_version() -> str | None:
    """None where there is no git. Raises `GitError` for one that is too old."""
    if not (found := re.search(r"(\d+)\.(\d+)[.\d]*", ask_git(Path("/"), "version") or "")):
        return None
    if (int(found[1]), int(found[2])) < OLDEST:
        raise GitError(f"git is at {found[0]}, and qaloop needs {OLDEST[0]}.{OLDEST[1]} or newer.")
    return found[0]


def _as_file(text: str) -> IO[bytes]:
    file = TemporaryFile()  # noqa: SIM115 - the caller closes it
    file.write(text.encode(errors="surrogateescape"))
    file.seek(0)
    return file
