"""Where the app's code comes from: the user's repository, which is only read, but for a night's branch."""

from datetime import date
from itertools import count
from pathlib import Path

from qaloop.core.errors import UsageError
from qaloop.core.project import CONFIG_NAME, Project
from qaloop.core.record import Record
from qaloop.sandbox.git import ask_git, git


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
        names = (f"qaloop/{day}" if number == 1 else f"qaloop/{day}-{number}" for number in count(1))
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
    if not ask_git(project.root, "ls-tree", "HEAD"):
        return None
    branch = project.config.app.branch or ask_git(project.root, "symbolic-ref", "--short", "-q", "HEAD")
    commit = ask_git(
        project.root, "rev-parse", "--verify", "-q", "--end-of-options", f"{branch or 'HEAD'}^{{commit}}"
    )
    if not commit:
        raise UsageError(f'app.branch is "{branch}", but {project.root} has no such branch.')
    return Source(
        repository=Path(git(project.root, "rev-parse", "--show-toplevel").removesuffix("\n")),
        subfolder=git(project.root, "rev-parse", "--show-prefix").removesuffix("\n"),
        base_branch=branch,
        base_commit=commit,
    )
