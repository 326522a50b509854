"""Where the app's code comes from: the user's repository, which is only read, but for a night's branch."""

from datetime import date
from itertools import count
from pathlib import Path

from qaloop.core.errors import UsageError
from qaloop.core.project import CONFIG_NAME, Project
from qaloop.core.record import Record
from qaloop.sandbox.git import GitError, ask_git, checked_git_version, git


class Source(Record):
    repository: Path
    subfolder: str
    """The project's place in the repository; empty at its top."""
    base_branch: str | None
    """None when HEAD is detached."""
    base_commit: str

    def tip(self, branch: str) -> str | None:
        return ask_git(self.repository, "rev-parse", "--verify", "-q", f"refs/heads/{branch}")

    def free_branch(self, day: date) -> str:
        # A branch is a file to git, so nothing can be named as if it were inside one.
        first = f"qaloop-{day}" if self.tip("qaloop") else f"qaloop/{day}"
        names = (first if number == 1 else f"{first}-{number}" for number in count(1))
        return next(name for name in names if not self.tip(name))

    def uncommitted(self) -> list[str]:
        """Changes that a night will not see, which leaves out the config and `qa/`."""
        scope = (".", f":!{CONFIG_NAME}", ":!qa", ":!.qaloop", ":!.claude", ":!.mcp.json")
        status = git(
            self.repository / self.subfolder, "status", "--porcelain", "--no-renames", "-z", "--", *scope
        )
        return [entry[3:] for entry in status.split("\0") if entry]

    def receive(self, work_tree: Path, commit: str, branch: str) -> None:
        """Moves `branch` forward to a commit that was made in a sandbox. Git refuses if it is checked out."""
        quietly = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
        git(
            self.repository,
            "fetch",
            *quietly,
            "--no-auto-maintenance",
            str(work_tree),
            f"{commit}:refs/heads/{branch}",
        )


def find_source(project: Project) -> Source | None:
    """None where git has no commit of the project."""
    checked_git_version()
    if not _has_commit(project.root):
        return None
    # Short names will not do: where a tag has a branch's name, git takes the tag.
    checked_out = (ask_git(project.root, "symbolic-ref", "-q", "HEAD") or "").removeprefix("refs/heads/")
    branch = project.config.app.branch or checked_out or None
    names = (f"refs/heads/{branch}", branch) if branch else ("HEAD",)
    verify = ("rev-parse", "--verify", "-q", "--end-of-options")
    commit = next(
        filter(None, (ask_git(project.root, *verify, f"{name}^{{commit}}") for name in names)), None
    )
    if not commit:
        raise UsageError(f'app.branch is "{branch}", but {project.root} has no such branch.')
    return Source(
        repository=Path(git(project.root, "rev-parse", "--show-toplevel").removesuffix("\n")),
        subfolder=git(project.root, "rev-parse", "--show-prefix").removesuffix("\n"),
        base_branch=branch,
        base_commit=commit,
    )


def _has_commit(folder: Path) -> bool:
    try:
        return bool(git(folder, "ls-tree", "HEAD"))
    except GitError as error:
        # It is another user's, as often in a container. Git names the remedy.
        if "safe.directory" in str(error):
            raise
        return False
