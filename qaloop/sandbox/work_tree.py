"""A sandbox's files. It is a clone that borrows the user's objects, not a `git worktree`:
those share config, hooks, refs and the stash with the checkout, and stay registered there after a crash."""

import shutil
from pathlib import Path

from qaloop.sandbox.git import AS_QALOOP, git
from qaloop.sandbox.source import Source


class WorkTree:
    def __init__(self, top: Path, source: Source) -> None:
        self.top = top
        self.folder = top / source.subfolder
        self._source = source

    def check_out(self, commit: str) -> None:
        """Leaves exactly that commit's files, and the ignored ones that set-up and builds made."""
        if not (self.top / ".git" / "HEAD").exists():
            shutil.rmtree(self.top, ignore_errors=True)
            clone = ("clone", "--quiet", "--shared", "--no-checkout", "--origin", "origin")
            git(self.top.parent, *clone, str(self._source.repository), self.top.name)
            git(self.top, "remote", "remove", "origin")  # Nothing in here can push.
        (self.top / ".git" / "index.lock").unlink(missing_ok=True)  # A killed round leaves it.
        git(self.top, "checkout", "--quiet", "--force", "--detach", commit)
        git(self.top, "clean", "--quiet", "--force", "-d")

    def ignore_untracked(self) -> None:
        """What set-up and builds made is no part of a fix, even where .gitignore forgets it."""
        made = git(self.top, "ls-files", "--others", "--exclude-standard", "--directory", "-z").split("\0")
        exclude = self.top / ".git" / "info" / "exclude"
        exclude.parent.mkdir(exist_ok=True)
        with exclude.open("a", errors="surrogateescape") as file:
            file.writelines(f"/{_escaped(path)}\n" for path in made if path)

    def patch_since(self, commit: str) -> str:
        git(self.top, "add", "--all")
        plain = ("--no-ext-diff", "--no-textconv", "--no-color", "--src-prefix=a/", "--dst-prefix=b/")
        return git(self.top, "diff", "--cached", "--binary", "--no-renames", "--no-relative", *plain, commit)

    def commit_patch(self, patch: str, message: str) -> str:
        git(self.top, "apply", "--index", "--whitespace=nowarn", stdin=patch)
        git(self.top, *AS_QALOOP, "commit", "--quiet", "--cleanup=whitespace", "--file=-", stdin=message)
        return git(self.top, "rev-parse", "HEAD").strip()

    def reworded(self, commit: str, message: str) -> str:
        """A commit with the same files and parent."""
        made = git(
            self.top, *AS_QALOOP, "commit-tree", f"{commit}^{{tree}}", "-p", f"{commit}^", stdin=message
        )
        git(self.top, "update-ref", "refs/heads/qaloop-fix", made.strip())  # A fetch needs a ref to it.
        return made.strip()

    def changed_by(self, commit: str) -> list[str]:
        """Relative to the project's folder; a path outside it begins with `../`."""
        names = git(self.top, "diff-tree", "-r", "--name-only", "--no-renames", "-z", f"{commit}^", commit)
        inside, up = self._source.subfolder, "../" * self._source.subfolder.count("/")
        return [
            name[len(inside) :] if name.startswith(inside) else up + name
            for name in names.split("\0")
            if name
        ]

    def take_files(self, commit: str, paths: list[str]) -> None:
        git(self.folder, "--literal-pathspecs", "restore", "--source", commit, "--", *paths)


def _escaped(path: str) -> str:
    return "".join(f"\\{letter}" if letter in "*?[\\ " else letter for letter in path)
