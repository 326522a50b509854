"""One night's branch: which fixes it holds, and rewriting it so that it holds those that stand."""

import re
from dataclasses import dataclass
from functools import cached_property

from qaloop.core.attempts import Attempt
from qaloop.core.tickets import Ticket
from qaloop.gate.fix_commits import ticket_named_in
from qaloop.sandbox.git import Commit
from qaloop.sandbox.scratch_repo import ScratchRepo
from qaloop.sandbox.source import Source

DROPPED, REPLACED = "refs/qaloop/dropped", "refs/qaloop/replaced"
"""Commits that have left a branch, and the tips that a branch has had. They keep git from pruning them."""
FILE = "100644"
PROSE = (".md", ".rst", ".txt")
_NEW_BLOCK = re.compile(r"\n+\S")
"""Code that begins so does not go on with what stands before it."""
_DEFINITION = re.compile(r"\b(?:def|class|function|const|let|var|func|fn)\s+(\w{3,})|(--[\w-]{3,})\s*:")


@dataclass(frozen=True)
class Fix:
    """A ticket's commit on one branch."""

    ticket: Ticket
    delivery: Attempt
    """The attempt that put it on that branch."""
    original: Attempt
    """The one that made it: the same, unless it was carried over."""

    @property
    def is_refused(self) -> bool:
        """By a person. A fix whose ticket was only closed still stands."""
        return self.ticket.state in ("dismissed", "duplicate") or any(
            each.kind in ("fix-rejected", "reopened") and each.actor == "person" and not each.is_undone
            for each in self.ticket.history
            if each.at >= self.original.made
        )

    @property
    def is_offered(self) -> bool:
        """Whether this is the fix, and the branch, that the ticket names."""
        return self.ticket.state == "fixed" and self.ticket.fix_branch == self.delivery.branch

    @property
    def is_closed(self) -> bool:
        return self.ticket.state == "closed" and self.ticket.fix_branch == self.delivery.branch

    @property
    def is_held_back(self) -> bool:
        """Whether its ticket was reopened only because it builds on a refused fix."""
        since = (each.kind for each in self.ticket.history if each.at >= self.delivery.made)
        return self.ticket.state == "open" and "fix-held" in since and not self.is_refused

    @property
    def ref(self) -> str:
        return f"{DROPPED}/{self.ticket.id}-{(self.delivery.commit or '')[:10]}"


@dataclass(frozen=True)
class Rewrite:
    tip: str
    commits: dict[int, str]
    """What the branch holds afterwards, by ticket."""
    dropped: list[Fix]
    held_back: list[tuple[Fix, list[int]]]
    """Each that cannot stay, with the tickets whose fixes it builds on, as far as they are known."""


class NightBranch:
    def __init__(self, source: Source, name: str, fixes: list[Fix], merged: list[str]) -> None:
        """`merged` are commits whose ancestors are not the branch's own."""
        self.name = name
        self.fixes = sorted(fixes, key=lambda fix: fix.delivery.id)
        self._source, self._git, self._merged = source, source.git, merged
        self._tip = source.tip(name)

    @cached_property
    def _log(self) -> list[Commit]:
        ends = (f"^{commit}" for commit in self._merged)
        return self._git.log("--ignore-missing", self._tip, *ends, reverse=True) if self._tip else []

    @cached_property
    def commits(self) -> dict[int, str]:
        """Those that are not merged, by ticket and oldest first."""
        known = {fix.ticket.id for fix in self.fixes}
        return {number: each.id for each in self._log if (number := ticket_named_in(each) or 0) in known}

    @property
    def refused(self) -> list[Fix]:
        """Those that it should not hold."""
        return [fix for fix in self.fixes if fix.is_refused and fix.ticket.id in self.commits]

    @property
    def lacking(self) -> list[Fix]:
        """Those that were dropped, and stand again."""
        absent = (fix for fix in self.fixes if fix.is_offered and fix.ticket.id not in self.commits)
        return [fix for fix in absent if fix.ticket.waits_to_be_merged and self.dropped_commit(fix)]

    def dropped_commit(self, fix: Fix) -> str | None:
        return self._git.resolve(fix.ref)

    def why_untouchable(self) -> str:
        if self._git.is_checked_out(self.name):
            return "it is checked out"
        if len(self._log) > len(self.commits):
            return "it holds commits that are no fixes of qaloop's"
        return ""

    def rewrite(self, repo: ScratchRepo) -> Rewrite:
        planned = self.plan(repo)
        self._move(repo, planned.tip, planned.commits)
        return planned

    def plan(self, repo: ScratchRepo) -> Rewrite:
        """Commits before the first change keep their ids, and so do all once nothing is left out."""
        tip = self._git.parents(self._log[0].id)[0] if self._log else self._tip or self._source.base_commit
        commits: dict[int, str] = {}
        left_out: dict[int, str] = {}
        held_back = []
        for fix in self.fixes:
            number, is_on_it = fix.ticket.id, fix.ticket.id in self.commits
            if not (commit := self.commits.get(number) or self.dropped_commit(fix)):
                continue
            if fix.is_refused or not (is_on_it or fix.is_offered or fix.is_held_back or fix.is_closed):
                left_out[number] = commit
                continue
            as_made = fix.delivery.commit or ""
            # A person may have amended it since.
            is_in_its_place = self._git.parents(as_made) == [tip] and self._edits(as_made) == self._edits(
                commit
            )
            needed = [each for each, other in left_out.items() if self._uses_names_of(commit, other, tip)]
            if picked := None if needed else as_made if is_in_its_place else _moved(repo, commit, tip):
                commits |= {number: picked} if picked != tip else {}
                tip = picked
                continue
            touching = [each for each, other in left_out.items() if self._paths(commit) & self._paths(other)]
            held_back.append((fix, needed or touching))
            left_out[number] = commit
        return Rewrite(tip, commits, self.refused, held_back)

    def _move(self, repo: ScratchRepo, tip: str, commits: dict[int, str]) -> None:
        """No commit is without a ref at any moment."""
        for fix in self.fixes:
            if fix.ticket.id in self.commits.keys() - commits.keys():
                self._git.run("update-ref", fix.ref, self.commits[fix.ticket.id])
        if self._tip:
            self._git.run("update-ref", f"{REPLACED}/{self._tip[:10]}", self._tip)
        repo.deliver(tip, self.name, may_rewrite=True)
        for fix in self.fixes:
            if fix.ticket.id in commits.keys() - self.commits.keys():
                self._git.run("update-ref", "-d", fix.ref)

    def _uses_names_of(self, commit: str, other: str, without_it: str) -> bool:
        """Whether it uses something that only the other defines. Git sees no conflict in that."""
        added = self._added(commit)
        return any(
            re.search(rf"(?<![\w-]){re.escape(name)}(?!\w)", added)
            and not self._git.mentions(without_it, name)
            for name in _defined_in(self._added(other)) - _defined_in(added)
        )

    def _edits(self, commit: str) -> list[str]:
        lines = self._git.patch(f"{commit}^", commit).splitlines()
        return [line for line in lines if line.startswith(("+", "-"))]

    def _added(self, commit: str) -> str:
        return "\n".join(
            line[1:] for line in self._edits(commit) if line[0] == "+" and not line.startswith("+++ ")
        )

    def _paths(self, commit: str) -> set[str]:
        return {each.path for each in self._git.changed_files(f"{commit}^", commit)}


def _moved(repo: ScratchRepo, commit: str, onto: str) -> str | None:
    """None if it conflicts. Git also calls it a conflict when two fixes each add to the end of a file."""
    if picked := repo.cherry_pick(commit, onto):
        return picked
    git, parent = repo.git, f"{commit}^"
    dropped = {each.path: each for each in git.changed_files(onto, parent)}
    before, after = {}, {}
    for own in git.changed_files(parent, commit):
        if not (other := dropped.get(own.path)) or {other.old_mode, own.old_mode, own.new_mode} != {FILE}:
            continue
        kept, between, last = map(git.read, (other.old_blob, own.old_blob, own.new_blob))
        added = last[len(between) :]
        stands_alone = own.path.endswith(PROSE) or _NEW_BLOCK.match(added)
        if stands_alone and between.startswith(kept) and last.startswith(between) and kept.endswith("\n"):
            before[own.path] = FILE, other.old_blob
            after[own.path] = FILE, git.run("hash-object", "-w", "--stdin", stdin=kept + added).strip()
    if not after:
        return None
    start = repo.commit(repo.tree_with(parent, before), onto)
    message = git.log(commit, max_count=1)[0].message
    return repo.cherry_pick(repo.commit(repo.tree_with(commit, after), start, message), onto)


def _defined_in(code: str) -> set[str]:
    return {"".join(groups) for groups in _DEFINITION.findall(code)}
