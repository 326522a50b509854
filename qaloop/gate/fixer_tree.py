"""The changes in the fixer's work tree. Only its files count, whatever was staged or committed there."""

from dataclasses import replace
from pathlib import Path

from qaloop.gate.diff import Change, changes_between, tree_changed
from qaloop.sandbox.scratch_repo import ScratchRepo


class FixerTree:
    def __init__(self, repo: ScratchRepo, top: Path, base: str) -> None:
        """`top` holds `base`, set up and built. What that made or changed is no part of a fix."""
        self.top, self.base = top, base
        self.folder = top / repo.source.subfolder
        self._repo, self._git = repo, repo.over(top)
        self._git.run("read-tree", base)
        repo.ignore([])
        repo.ignore(self._git.untracked(no_empty_directory=True))
        self._start = self.snapshot()
        self._ignored_at_start = set(self._ignored())

    def snapshot(self) -> str:
        """The id of a tree with the files as they are now."""
        self._git.run("add", "--all")
        return self._git.run("write-tree").strip()

    def changes(self, since: str | None = None) -> list[Change]:
        return changes_between(self._repo, since or self._start, self.snapshot())

    def tree(self) -> str:
        """The base with the fixer's changes."""
        return tree_changed(self._repo, self.base, self.changes())

    def newly_ignored(self) -> list[str]:
        """New files that git ignores, and that a clean checkout therefore lacks."""
        return [path for path in self._ignored() if path not in self._ignored_at_start]

    def restore(self, paths: list[Path], snapshot: str | None = None) -> None:
        """Puts those files back as they were in that snapshot, or else at the start."""
        names = [str(path.relative_to(self.top)) for path in paths]
        self.snapshot()
        self._git.run("restore", "--", *names, staged=True, worktree=True, source=snapshot or self._start)

    def files(self, folder: Path) -> list[str]:
        """Their paths are from the project's folder."""
        listed = replace(self._git, inside=self.folder).paths(
            "ls-files", "--", str(folder), cached=True, others=True, exclude_standard=True
        )
        return [path for path in listed if (self.folder / path).exists()]

    def search(self, text: str, folder: Path) -> str:
        """Raises `GitError` where nothing matches."""
        return replace(self._git, inside=self.folder).run(
            "grep", "-nIiF", "--no-color", "--untracked", "-e", text, "--", str(folder)
        )

    def _ignored(self) -> list[str]:
        return self._git.untracked(no_empty_directory=True, ignored=True)
