"""qaloop's own git folder, where commits are made of a fix or of uncommitted work.

No sandbox can write to it, so nothing that a fixer does to the `.git` of its work tree counts.
"""

from pathlib import Path

from qaloop.sandbox.clones import clone, filters_of
from qaloop.sandbox.git import GitError, Repository, git, ignore_pattern
from qaloop.sandbox.source import Source

_ALWAYS_IGNORED = (
    *("__pycache__/", "*.pyc", ".pytest_cache/", ".mypy_cache/", ".ruff_cache/", ".hypothesis/", ".coverage"),
    *(".eslintcache", "*.tsbuildinfo", ".DS_Store", "*.swp", ".aider*", ".claude/", ".codex/", ".gemini/"),
)
"""What tests and agents leave behind, and a .gitignore may forget."""
_EXPORTED = "refs/qaloop/exported"
"""A commit can be fetched only while a ref points to it."""


class ScratchRepo:
    """Paths are from the top of the repository."""

    def __init__(self, folder: Path, source: Source) -> None:
        """`folder` is empty."""
        self.source = source
        self._folder, self._git_folder = folder, folder / "git"
        clone(source.repository, self._git_folder, "--bare", "--template=")
        self.git = Repository(folder, self._git_folder, folder / "index")

    def over(self, work_tree: Path) -> Repository:
        """This repository with that work tree, and an index that making commits does not disturb."""
        index, filters = self._folder / "work-tree-index", filters_of(self.source.repository)
        return Repository(work_tree, self._git_folder, index, settings=filters)

    def ignore(self, paths: list[str]) -> None:
        """Replaces the paths given before."""
        lines = [*_ALWAYS_IGNORED, *map(ignore_pattern, paths), ""]
        (self._git_folder / "info").mkdir(exist_ok=True)
        (self._git_folder / "info" / "exclude").write_text("\n".join(lines), errors="surrogateescape")

    def tree_with(self, start: str, entries: dict[str, tuple[str, str]]) -> str:
        """The files of `start`, with each of these paths given a mode and a blob."""
        self.git.run("read-tree", start)
        lines = "".join(f"{mode} {blob}\t{path}\0" for path, (mode, blob) in entries.items())
        self.git.run("update-index", "-z", "--index-info", stdin=lines)
        return self.git.run("write-tree").strip()

    def tree_with_file(self, start: str, path: str, text: str) -> str:
        blob = self.git.run("hash-object", "-w", "--stdin", stdin=text).strip()
        return self.tree_with(start, {path: ("100644", blob)})

    def commit(self, tree: str, parent: str, message: str = "Candidate\n") -> str:
        return self.git.run("commit-tree", tree, "-p", parent, stdin=message).strip()

    def commit_checkout(self) -> str:
        """A commit of the user's files as they are now, new ones included, but none that git ignores."""
        users, ours = self.source.git, self.over(self.source.repository)
        head = users.run("rev-parse", "HEAD").strip()
        ours.run("read-tree", head)
        # The user's git names them, since only it knows what it ignores, and what a sparse checkout lacks.
        entries = users.paths("status", porcelain=True, no_renames=True, untracked_files="all")
        paths = "".join(f"{entry[3:]}\0" for entry in entries if not entry.endswith("/"))
        if paths:
            ours.run("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=paths)
        return self.commit(ours.run("write-tree").strip(), head, "Uncommitted work\n")

    def cherry_pick(self, commit: str, onto: str) -> str | None:
        """That commit's change on another parent: None if they conflict, `onto` if it is there already."""
        parent = self.git.parents(commit)[0]
        if parent == onto:
            return commit
        changed, differing = (
            {each.path for each in self.git.changed_files(other, commit)} for other in (parent, onto)
        )
        if not (lacking := sorted(changed & differing)):
            return onto
        self.git.run("read-tree", onto)
        try:
            patch = self.git.patch(parent, commit, *lacking, full_index=True)
            self.git.run("apply", "--cached", "--3way", "--whitespace=nowarn", stdin=patch)
            tree = self.git.run("write-tree").strip()
        except GitError:
            return None
        if tree == self.git.tree_of(onto):
            return onto
        return self.commit(tree, onto, self.git.log(commit, max_count=1)[0].message)

    def copy_to(self, commit: str, work_tree: Path) -> None:
        """Lets a sandbox check that commit out."""
        self.git.run("update-ref", _EXPORTED, commit)
        quietly = ("--quiet", "--no-tags", "--no-recurse-submodules", "--no-auto-maintenance")
        git(work_tree, "fetch", *quietly, str(self._git_folder), _EXPORTED)

    def deliver(self, commit: str, branch: str, may_rewrite: bool = False) -> None:
        """Moves that branch of the user's repository forward to the commit."""
        self.git.run("update-ref", _EXPORTED, commit)
        self.source.receive(self._git_folder, commit, branch, may_rewrite)
