"""Questions about the user's history. Nothing here writes to the repository."""

from qaloop.sandbox.git import ask_git
from qaloop.sandbox.source import Source

LONGEST_HISTORY = 1000


def is_within(source: Source, commit: str, tip: str) -> bool:
    return ask_git(source.repository, "merge-base", "--is-ancestor", commit, tip) is not None


def fork_point(source: Source, commit: str) -> str | None:
    return ask_git(source.repository, "merge-base", commit, source.base_commit)


def is_on_a_branch(source: Source, commit: str) -> bool:
    """A branch that was pushed and then deleted here still counts."""
    holding = ("for-each-ref", "--count=1", "--contains", commit, "refs/heads", "refs/remotes")
    return bool(ask_git(source.repository, *holding))


def has_copy_on(source: Source, commit: str, branch: str) -> bool:
    """As after a rebase."""
    told = ask_git(source.repository, "cherry", f"refs/heads/{branch}", commit, f"{commit}^")
    return (told or "").startswith("-")


def lineage(source: Source, tip: str, *without: str) -> list[str]:
    """`tip` and its first parents, newest first."""
    limits = (f"--max-count={LONGEST_HISTORY}", *(f"^{commit}" for commit in without))
    return (ask_git(source.repository, "rev-list", "--first-parent", tip, *limits, "--") or "").split()


def parents(source: Source, commit: str) -> list[str]:
    return (ask_git(source.repository, "rev-parse", f"{commit}^@") or "").split()


def describe(source: Source, commit: str) -> str:
    plain = ("--no-show-signature", "--date=short", "--abbrev=10", '--format=%h "%s" (%ad)')
    return ask_git(source.repository, "log", "-1", *plain, commit, "--") or commit[:10]
