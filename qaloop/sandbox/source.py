"""Where the app's code comes from: the user's repository. Only nights' fixes are ever written to it."""

from datetime import date
from itertools import count
from pathlib import Path

from qaloop.core.errors import UsageError
from qaloop.core.project import CONFIG_NAME, Project
from qaloop.core.record import Record
from qaloop.sandbox.git import GitError, Repository, UntrustedOwner, checked_git_version


class Source(Record):
    repository: Path
    subfolder: str
    """The project's place in the repository; empty at its top."""
    base_branch: str | None
    """None when HEAD is detached."""
    base_commit: str

    @property
    def git(self) -> Repository:
        return Repository(self.repository)

    def tip(self, branch: str) -> str | None:
        return self.git.resolve(f"refs/heads/{branch}")

    def commit_named(self, revision: str, advice: str = "") -> str:
        """Takes a revision as git knows it."""
        if commit := self.git.resolve(f"{revision}^{{commit}}"):
            return commit
        if not advice and self.git.ask("rev-parse", "--is-shallow-repository") == "true":
            advice = " This clone is shallow: `git fetch --unshallow` gets the rest."
        raise UsageError(f'{self.repository} has no commit "{revision}".{advice}')

    def free_branch(self, day: date) -> str:
        # A branch is a file to git, so nothing can be named as if it were inside one.
        first = f"qaloop-{day}" if self.tip("qaloop") else f"qaloop/{day}"
        names = (first if number == 1 else f"{first}-{number}" for number in count(1))
        return next(name for name in names if not self.tip(name))

    def uncommitted(self) -> list[str]:
        """Changes that a night will not see, which leaves out the config and `qa/`."""
        scope = (".", f":!{CONFIG_NAME}", ":!qa", ":!.qaloop", ":!.claude", ":!.mcp.json")
        return Repository(self.repository / self.subfolder).uncommitted(*scope)

    def receive(self, work_tree: Path, commit: str, branch: str, may_rewrite: bool = False) -> None:
        """Moves `branch` forward to a commit that was made in a sandbox. Git refuses if it is checked out."""
        quietly = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
        moving = f"{'+' if may_rewrite else ''}{commit}:refs/heads/{branch}"
        self.git.run("fetch", *quietly, str(work_tree), moving, no_auto_maintenance=True)


def find_source(project: Project) -> Source | None:
    """None where git has no commit of the project."""
    checked_git_version()
    checkout = Repository(project.root)
    if not _has_commit(checkout):
        return None
    branch = project.config.app.branch or checkout.current_branch()
    # The full name comes first: where a tag has a branch's name, git takes the tag.
    names = (f"refs/heads/{branch}", branch) if branch else ("HEAD",)
    commit = next(filter(None, (checkout.resolve(f"{name}^{{commit}}") for name in names)), None)
    if not commit:
        raise UsageError(f'app.branch is "{branch}", but {project.root} has no such branch.')
    return Source(
        repository=Path(checkout.run("rev-parse", "--show-toplevel").removesuffix("\n")),
        subfolder=checkout.run("rev-parse", "--show-prefix").removesuffix("\n"),
        base_branch=branch,
        base_commit=commit,
    )


def _has_commit(checkout: Repository) -> bool:
    try:
        return bool(checkout.run("ls-tree", "HEAD"))
    except UntrustedOwner:
        raise
    except GitError:
        return False
