"""A sandbox's files. It is a clone that borrows the user's objects, not a `git worktree`:
those share config, hooks, refs and the stash with the checkout, and stay registered there after a crash."""

import os
import zlib
from pathlib import Path

from qaloop.core.errors import AppError
from qaloop.sandbox.clones import ALTERNATES, clone, filters_of, is_partial
from qaloop.sandbox.files import copy_exactly, remove
from qaloop.sandbox.git import GitError, Repository, git, ignore_pattern
from qaloop.sandbox.source import Source


class WorkTree:
    def __init__(self, top: Path, source: Source, kept: Path) -> None:
        """`kept` is a folder that the sandbox's commands cannot write to."""
        self._kept = kept
        self.top = top
        self.folder = top / source.subfolder
        self.missing_submodules: list[Path] = []
        """Those that the last commit checked out needs, and the user's checkout does not have."""
        self._source = source

    def check_out(self, commit: str) -> None:
        """Leaves exactly that commit's files, and the ignored ones that set-up and builds made."""
        repository = self._source.repository
        try:
            self.missing_submodules = _check_out(self.top, repository, commit, self._kept)
        except GitError as error:
            if is_partial(repository):
                raise AppError(
                    f"{repository} is a partial clone, and may lack files of commit {commit[:10]}, "
                    f"which qaloop does not download. {error}"
                ) from error
            raise

    def tracked(self) -> set[str]:
        """From the top of the repository, with the files of submodules."""
        return {
            str((each / path).relative_to(self.top))
            for each in _clones(self.top)
            for path in Repository(each).paths("ls-files")
        }

    def borrowed(self) -> list[Path]:
        """The user's object folders, without which git does not work in here."""
        return [
            Path(line) for each in _clones(self.top) for line in _alternates(each).read_text().splitlines()
        ]

    def content_of(self, commit: str) -> str:
        """The same for commits with the same files."""
        return Repository(self.top).tree_of(commit)

    def ignore_untracked(self) -> None:
        """What set-up and builds made is no part of a fix, even where .gitignore forgets it."""
        self.ignore([self.top / path for path in Repository(self.top).untracked()])

    def ignore(self, paths: list[Path]) -> None:
        exclude = self.top / ".git" / "info" / "exclude"
        exclude.parent.mkdir(exist_ok=True)
        with exclude.open("a", errors="surrogateescape") as file:
            file.writelines(f"{ignore_pattern(str(path.relative_to(self.top)))}\n" for path in paths)


def _check_out(top: Path, origin: Path, commit: str, kept: Path) -> list[Path]:
    """Submodules come from the user's checkout too, never from the network.

    Returns those that are not there.
    """
    config = kept / f"git-config-{zlib.crc32(os.fsencode(top))}"
    if not (config.exists() and _alternates(top).exists()):
        remove(top)
        clone(origin, top, "--origin=origin")
        git(top, "remote", "remove", "origin")  # Nothing in here can push.
        copy_exactly(top / ".git" / "config", config)
    copy_exactly(
        config, top / ".git" / "config"
    )  # A command may have set a filter there, which git would run.
    (top / ".git" / "index.lock").unlink(missing_ok=True)  # A killed round leaves it.
    filtered = Repository(top, settings=filters_of(origin))
    filtered.run("checkout", "--quiet", "--force", "--detach", "--no-recurse-submodules", commit)
    git(top, "clean", "--quiet", "--force", "--force", "-d")
    missing = []
    for path, pinned in Repository(top).submodules().items():
        if (origin / path / ".git").exists() and Repository(origin / path).has(pinned):
            missing += _check_out(top / path, origin / path, pinned, kept)
        else:
            missing.append(origin / path)
    return missing


def _clones(top: Path) -> list[Path]:
    if not _alternates(top).exists():
        return []
    return [top, *(each for path in Repository(top).submodules() for each in _clones(top / path))]


def _alternates(top: Path) -> Path:
    return top / ".git" / ALTERNATES
