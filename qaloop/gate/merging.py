"""Keeps the tracker and the nights' branches in step, and says how to merge the fixes that stand.

A person may reject a fix, undo that or merge at any time, and git and the tracker cannot be written in one
step. So nothing here follows an event: each call compares the two, and mends what differs.
"""

import shlex
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from qaloop.core.attempts import Attempt
from qaloop.core.errors import QaloopError
from qaloop.core.project import Project
from qaloop.core.text import one_line
from qaloop.core.tickets import Ticket, numbered
from qaloop.gate.night_branch import Fix, NightBranch, Rewrite
from qaloop.sandbox.scratch_repo import ScratchRepo
from qaloop.sandbox.source import Source, find_source
from qaloop.tracker.tracker import Tracker


@dataclass(frozen=True)
class Offer:
    branch: str
    tickets: tuple[int, ...]
    """Those whose fixes the command brings."""
    command: str
    """Empty where the commits are gone."""
    warning: str = ""
    """Why the branch is not to be merged as it is."""


@dataclass
class Merging:
    offers: list[Offer] = field(default_factory=list)
    news: list[str] = field(default_factory=list)
    """What this call did or found, in sentences."""

    def offer_for(self, ticket: Ticket) -> Offer | None:
        own = (each for each in self.offers if each.branch == ticket.fix_branch)
        return next(own, None) if ticket.waits_to_be_merged else None


def update_branches(project: Project, tracker: Tracker, is_between_fixes: bool = False) -> Merging:
    """A running night's branch is rewritten only by that night, when no fix is being built on it."""
    if not (deliveries := tracker.attempts.delivered()):
        return _unchecked(tracker)
    try:
        if not (source := find_source(project)):
            return _unchecked(tracker)
        with FileLock(project.state_folder / "branches.lock"), TemporaryDirectory(prefix="qaloop-") as folder:
            return _Update(source, tracker, Path(folder), is_between_fixes).run(deliveries)
    except QaloopError as error:
        warning = f"Its commits could not be checked, so it may hold a rejected fix. {one_line(str(error))}"
        return _unchecked(tracker, warning)


def _unchecked(tracker: Tracker, warning: str = "") -> Merging:
    waiting = defaultdict(list)
    for ticket in tracker.tickets.in_states("fixed"):
        if ticket.waits_to_be_merged and ticket.fix_branch:
            waiting[ticket.fix_branch].append(ticket.id)
    offers = [Offer(name, tuple(each), _merge(name), warning) for name, each in sorted(waiting.items())]
    return Merging(offers, [f"{each.branch}: {warning}" for each in offers if warning])


def _merge(branch: str) -> str:
    return f"git merge {shlex.quote(branch)}"


def _cause(needed: list[int]) -> str:
    return f"depends on that of {numbered(needed)}" if needed else "conflicts with later changes"


class _Update:
    def __init__(self, source: Source, tracker: Tracker, folder: Path, is_between_fixes: bool) -> None:
        self._source, self._tracker, self._folder = source, tracker, folder
        night = tracker.nights.latest()
        self._busy = night.branch if night and night.state == "running" and not is_between_fixes else None
        self._base: str | None = None
        self._merging = Merging()

    @cached_property
    def _repo(self) -> ScratchRepo:
        return ScratchRepo(self._folder, self._source)

    def run(self, deliveries: list[Attempt]) -> Merging:
        # Whoever checks out a night's branch or one of its commits to try it has merged nothing.
        if self._source.base_branch not in (None, *(each.branch for each in deliveries)):
            self._base = self._source.base_commit
            self._note_merges()
        for name, fixes in sorted(self._fixes(deliveries).items()):
            if any(fix.is_offered or fix.is_refused for fix in fixes):
                self._update(name, fixes)
        return self._merging

    def _fixes(self, deliveries: list[Attempt]) -> dict[str, list[Fix]]:
        tickets = {
            each.id: each for each in self._tracker.tickets.named({each.ticket for each in deliveries})
        }
        originals: dict[int, Attempt] = {}
        by_branch: dict[str, dict[int, Fix]] = defaultdict(dict)
        for each in deliveries:
            if each.outcome == "committed" or each.ticket not in originals:
                originals[each.ticket] = each
            by_branch[each.branch or ""][each.ticket] = Fix(
                tickets[each.ticket], each, originals[each.ticket]
            )
        return {name: list(fixes.values()) for name, fixes in by_branch.items()}

    def _note_merges(self) -> None:
        base, lifecycle = self._source.base_branch, self._tracker.lifecycle
        for ticket in self._tracker.tickets.fixed_or_merged():
            is_merged = ticket.state == "fixed" and self._is_merged(ticket)
            if is_merged and "merged" not in ticket.flags:
                lifecycle.fix_merged(
                    ticket.id, f"Its fix is on {base}. The next recheck closes it if it passes."
                )
            elif "merged" in ticket.flags and not is_merged:
                lifecycle.fix_not_merged(ticket.id)
                if ticket.state not in ("fixed", "closed") and ticket.history[-1].actor == "person":
                    self._merging.news.append(
                        f"The fix of #{ticket.id} is on {base} already. Only `git revert` takes it off."
                    )

    def _is_merged(self, ticket: Ticket) -> bool:
        """Also by a cherry-pick, a rebase or a squash."""
        git, base, commit = self._source.git, self._source.base_commit, ticket.fix_commit or ""
        if not git.parents(commit):
            return "merged" in ticket.flags  # It was squashed, and git has pruned it since.
        if git.is_ancestor(commit, base):
            return True
        if git.is_ancestor(base, commit):
            return False
        if git.has_copy_on(commit, self._source.base_branch or ""):
            return True
        was_squashed = "merged" in ticket.flags  # Later work on the same lines does not take that back.
        return self._repo.cherry_pick(commit, base) in ((base, None) if was_squashed else (base,))

    def _branch(self, name: str, fixes: list[Fix]) -> NightBranch:
        night = fixes[0].delivery.night
        start = self._tracker.nights.get(night).commit if night else None
        return NightBranch(self._source, name, fixes, [each for each in (start, self._base) if each])

    def _update(self, name: str, fixes: list[Fix]) -> None:
        branch = self._branch(name, fixes)
        commits, obstacle = branch.commits, ""
        if branch.refused or branch.lacking:
            obstacle = "a night is at work on it" if name == self._busy else branch.why_untouchable()
            if not obstacle:
                self._record(branch, rewrite := branch.rewrite(self._repo))
                commits = rewrite.commits
        for fix in branch.fixes:
            if fix.is_offered and commits.get(fix.ticket.id) not in (None, fix.ticket.fix_commit):
                self._tracker.lifecycle.fix_moved(fix.ticket.id, commits[fix.ticket.id])
        tickets = self._tracker.tickets.named({fix.ticket.id for fix in fixes})
        is_wanted = any(each.waits_to_be_merged and each.fix_branch == name for each in tickets)
        if obstacle:
            offer = self._offer_of_commits(branch, obstacle)
            last = self._tracker.triage.last_action()
            changes = (each for fix in branch.refused for each in fix.ticket.history)
            if branch.lacking or any(each.action == last for each in changes):
                self._merging.news.append(offer.warning)
        elif self._source.tip(name):
            merged = {each.id for each in tickets if "merged" in each.flags}
            offer = Offer(name, tuple(each for each in commits if each not in merged), _merge(name))
        else:
            offer = Offer(name, (), "", f"The branch {name} is gone. The next recheck reopens its tickets.")
        self._merging.offers += [offer] if is_wanted else []

    def _offer_of_commits(self, branch: NightBranch, obstacle: str) -> Offer:
        planned = branch.plan(self._repo)
        standing = {
            fix.ticket.id: branch.commits.get(fix.ticket.id) or branch.dropped_commit(fix)
            for fix in branch.fixes
            if fix.ticket.id in planned.commits and "merged" not in fix.ticket.flags
        }
        commits = {number: commit[:10] for number, commit in standing.items() if commit}
        wrong = "still holds the refused" if branch.refused else "still lacks the"
        named = numbered(fix.ticket.id for fix in branch.refused or branch.lacking)
        warning = f"Do not merge {branch.name} yet: it {wrong} fix of {named}, since {obstacle}."
        for fix, needed in planned.held_back:
            warning += f" The fix of #{fix.ticket.id} {_cause(needed)}, and is left out."
        command = f"git cherry-pick {' '.join(commits.values())}" if commits else ""
        return Offer(branch.name, tuple(commits), command, warning)

    def _record(self, branch: NightBranch, rewrite: Rewrite) -> None:
        lifecycle, name = self._tracker.lifecycle, branch.name
        said = self._merging.news
        for fix in rewrite.dropped:
            lifecycle.note_on_fix(fix.ticket.id, f"Its fix is taken off {name}, and kept as {fix.ref}.")
            said.append(f"The fix of #{fix.ticket.id} is taken off {name}.")
        for fix, needed in rewrite.held_back:
            cause = _cause(needed)
            if fix.is_offered:
                lifecycle.hold_fix(
                    fix.ticket.id, f"Its fix {cause}, so it is off {name}, and kept as {fix.ref}."
                )
                said.append(f"The fix of #{fix.ticket.id} {cause}, so it is off too, and its ticket is open.")
            elif fix.is_closed and fix.ticket.id in branch.commits:
                lifecycle.note_on_fix(
                    fix.ticket.id, f"Its fix {cause}, so it is off {name}, and kept as {fix.ref}."
                )
                said.append(f"The fix of #{fix.ticket.id} {cause}, so it is off too.")
        for fix in branch.fixes:
            if not (commit := rewrite.commits.get(number := fix.ticket.id)):
                continue
            if number not in branch.commits:
                lifecycle.restore_fix(number, commit, name)
                said.append(f"The fix of #{number} is back on {name}.")
            elif fix.is_offered and rewrite.dropped and commit != branch.commits[number]:
                without = numbered(each.ticket.id for each in rewrite.dropped)
                text = (
                    f"Its fix is now {commit[:10]}. Its receipt was made with the fix of {without} in place."
                )
                lifecycle.note_on_fix(number, text)
