"""Which code a command is to run: the base branch, a revision that the user names, or uncommitted work."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from qaloop.core.errors import UsageError
from qaloop.sandbox.context import SandboxContext
from qaloop.sandbox.scratch_repo import ScratchRepo
from qaloop.sandbox.source import Source
from qaloop.sandbox.workspace import Workspace


@dataclass(frozen=True)
class Revision:
    name: str
    """For the user, as in "main at 1a2b3c4d5e"."""
    commit: str | None = None
    """What the sandbox checks out."""
    is_uncommitted: bool = False
    """`commit` is then made for this run, and is not in the user's repository."""


def choose_revision(workspace: Workspace, sandbox: str, at: str | None, uncommitted: bool) -> Revision:
    """The sandbox of that name can check it out afterwards."""
    source, is_attached = workspace.source, not workspace.project.config.app.start
    if is_attached or not source:
        if at or (uncommitted and is_attached):
            why = "qaloop does not start this app" if is_attached else "git has no commit of this project"
            raise UsageError(f"No revision can be chosen, since {why}.")
        return Revision("the running app" if is_attached else "your files as they are")
    if at:
        return Revision(_named(at, commit := source.commit_named(at)), commit)
    if not uncommitted:
        return Revision(_named(source.base_branch or "HEAD", source.base_commit), source.base_commit)
    with TemporaryDirectory(dir=workspace.folder, prefix="scratch-") as folder:
        scratch = ScratchRepo(Path(folder), source)
        commit = scratch.commit_checkout()
        if tree := SandboxContext(workspace, sandbox).work_tree:
            tree.check_out(source.base_commit)
            scratch.copy_to(commit, tree.top)
        return Revision(f"your working tree, on top of {scratch.git.parents(commit)[0][:10]}", commit, True)


def working_tree_stamp(source: Source) -> str:
    """A text that changes with what `commit_checkout` would commit, and costs far less."""
    entries = source.git.paths("status", porcelain=True, no_renames=True, untracked_files="all")
    files = (source.repository / entry[3:] for entry in entries)
    stats = [(stat.st_mtime_ns, stat.st_size) for file in files if file.exists() and (stat := file.stat())]
    return repr((source.git.resolve("HEAD"), entries, stats))


def _named(revision: str, commit: str) -> str:
    return f"commit {commit[:10]}" if commit.startswith(revision) else f"{revision} at {commit[:10]}"
