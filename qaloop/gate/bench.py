"""The fixer's work tree, as the harness sees it: its files, whatever was staged or committed there."""

from pathlib import Path

from qaloop.gate.diff import Change, changes_between, tree_changed
from qaloop.gate.ledger import Ledger


class Bench:
    def __init__(self, ledger: Ledger, top: Path, base: str) -> None:
        """`top` holds `base`, set up and built. What that made or changed is no part of a fix."""
        self.top, self.base = top, base
        self.folder = top / ledger.source.subfolder
        self._ledger = ledger
        self._git("read-tree", base)
        ledger.ignore([])
        ledger.ignore(self._untracked())
        self._start = self.snapshot()
        self._ignored_at_start = set(self._untracked("--ignored"))

    def snapshot(self) -> str:
        self._git("add", "--all")
        return self._git("write-tree").strip()

    def changes(self, since: str | None = None) -> list[Change]:
        return changes_between(self._ledger, since or self._start, self.snapshot())

    def tree(self) -> str:
        """The base with the fixer's changes."""
        return tree_changed(self._ledger, self.base, self.changes())

    def left_out(self) -> list[str]:
        """New files that git ignores, and that a clean checkout therefore lacks."""
        return [path for path in self._untracked("--ignored") if path not in self._ignored_at_start]

    def restore(self, paths: list[Path], snapshot: str | None = None) -> None:
        """Puts those files back as they were then, or else at the start."""
        names = [str(path.relative_to(self.top)) for path in paths]
        self.snapshot()
        self._git("restore", "--staged", "--worktree", f"--source={snapshot or self._start}", "--", *names)

    def files(self, folder: Path) -> list[str]:
        """From the project's folder."""
        listing = ("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", str(folder))
        return [
            path for path in self._in_folder(*listing).split("\0") if path and (self.folder / path).exists()
        ]

    def search(self, text: str, folder: Path) -> str:
        """Raises `GitError` where nothing matches."""
        return self._in_folder("grep", "-nIiF", "--no-color", "--untracked", "-e", text, "--", str(folder))

    def _untracked(self, *options: str) -> list[str]:
        listing = ("--others", "--exclude-standard", "--directory", "--no-empty-directory", "-z")
        return self._git("ls-files", *listing, *options).split("\0")[:-1]

    def _in_folder(self, *arguments: str) -> str:
        return self._git("-C", str(self.folder), *arguments)

    def _git(self, *arguments: str) -> str:
        return self._ledger.git(*arguments, work_tree=self.top)
