"""The harness's own git folder, where diffs are taken and commits are made.

No sandbox can write to it, so nothing that a fixer does to the `.git` of its work tree counts.
"""

from pathlib import Path

from qaloop.sandbox.git import AS_QALOOP, GitError, git
from qaloop.sandbox.source import Source
from qaloop.sandbox.work_tree import share_stores

ABSENT = "000000"
"""The mode of a file that is not there."""

_LITTER = (
    *("__pycache__/", "*.pyc", ".pytest_cache/", ".mypy_cache/", ".ruff_cache/", ".hypothesis/", ".coverage"),
    *(".eslintcache", "*.tsbuildinfo", ".DS_Store", "*.swp", ".aider*", ".claude/", ".codex/", ".gemini/"),
)
"""Left by running tests and agents, where .gitignore forgets them."""
_PLAIN = ("--no-ext-diff", "--no-textconv", "--no-color", "--no-renames", "--no-relative")
_HANDED_OVER = "refs/qaloop/handed-over"


class Ledger:
    def __init__(self, folder: Path, source: Source) -> None:
        """`folder` is empty. Paths are from the top of the repository."""
        self.source = source
        self._folder = folder
        self._git_folder = folder / "git"
        git(folder, "clone", "--quiet", "--bare", "--shared", "--template=", str(source.repository), "git")
        share_stores(self._git_folder, source.repository)

    def git(self, *arguments: str, stdin: str = "", work_tree: Path | None = None) -> str:
        """A work tree has an index of its own, so that making commits does not disturb watching it."""
        place = work_tree or self._folder
        index = self._folder / ("watched" if work_tree else "index")
        where = (f"--git-dir={self._git_folder}", f"--work-tree={place}", "--literal-pathspecs")
        return git(place, *where, *arguments, stdin=stdin, index=index)

    def ignore(self, paths: list[str]) -> None:
        escaped = (
            "/" + "".join(f"\\{each}" if each in "*?[\\ " else each for each in path) for path in paths
        )
        (self._git_folder / "info").mkdir(exist_ok=True)
        (self._git_folder / "info" / "exclude").write_text(
            "\n".join([*_LITTER, *escaped, ""]), errors="surrogateescape"
        )

    def files(self, commit: str) -> list[str]:
        return self.git("ls-tree", "-r", "--name-only", "-z", commit).split("\0")[:-1]

    def read(self, blob: str) -> str:
        """Takes an id, or `commit:path`."""
        return self.git("cat-file", "blob", blob)

    def mentions(self, commit: str, text: str) -> bool:
        """Whether a file holds it as a whole word."""
        try:
            self.git("grep", "-qIwF", "-e", text, commit)
        except GitError:
            return False
        return True

    def diff(self, *arguments: str) -> str:
        return self.git("diff", *_PLAIN, "--src-prefix=a/", "--dst-prefix=b/", *arguments)

    def tree_with(self, start: str, entries: dict[str, tuple[str, str]]) -> str:
        """The files of `start`, with each of these paths given a mode and a blob."""
        self.git("read-tree", start)
        lines = "".join(f"{mode} {blob}\t{path}\0" for path, (mode, blob) in entries.items())
        self.git("update-index", "-z", "--index-info", stdin=lines)
        return self.git("write-tree").strip()

    def tree_with_file(self, start: str, path: str, text: str) -> str:
        blob = self.git("hash-object", "-w", "--stdin", stdin=text).strip()
        return self.tree_with(start, {path: ("100644", blob)})

    def commit(self, tree: str, parent: str, message: str = "Candidate\n") -> str:
        return self.git(*AS_QALOOP, "commit-tree", tree, "-p", parent, stdin=message).strip()

    def picked(self, commit: str, onto: str) -> str | None:
        """That commit's change on another parent: None if they conflict, `onto` if it is there already."""
        if self.git("rev-parse", f"{commit}^").strip() == onto:
            return commit
        changed, differing = (
            set(self.diff("--name-only", "-z", other, commit).split("\0")[:-1])
            for other in (f"{commit}^", onto)
        )
        if not (lacking := sorted(changed & differing)):
            return onto
        self.git("read-tree", onto)
        try:
            patch = self.diff("--binary", "--full-index", f"{commit}^", commit, "--", *lacking)
            self.git("apply", "--cached", "--3way", "--whitespace=nowarn", stdin=patch)
            tree = self.git("write-tree").strip()
        except GitError:
            return None
        if tree == self.git("rev-parse", f"{onto}^{{tree}}").strip():
            return onto
        return self.commit(tree, onto, self.git("cat-file", "commit", commit).partition("\n\n")[2])

    def lend(self, commit: str, work_tree: Path) -> None:
        """So that a sandbox can check it out."""
        self.git("update-ref", _HANDED_OVER, commit)
        quietly = ("--quiet", "--no-tags", "--no-recurse-submodules", "--no-auto-maintenance")
        git(work_tree, "fetch", *quietly, str(self._git_folder), _HANDED_OVER)

    def deliver(self, commit: str, branch: str) -> None:
        self.git("update-ref", _HANDED_OVER, commit)
        self.source.receive(self._git_folder, commit, branch)
