"""A fix's commit message, and finding by it a commit that the tracker never learned of."""

import re
import textwrap

from qaloop.core.attempts import AttemptFacts, Work
from qaloop.core.nights import Night
from qaloop.core.project import Project
from qaloop.core.receipt import Receipt
from qaloop.core.text import one_line
from qaloop.core.tickets import Ticket
from qaloop.gate.diff_checks.hygiene import masked
from qaloop.sandbox.git import Commit, GitError, Repository
from qaloop.tracker.tracker import Tracker

WIDTH = 72
TRAILER = "Qaloop-Ticket"


def commit_message(summary: str, ticket: Ticket, receipt: Receipt) -> str:
    finding = ticket.finding
    about = (
        f"qaloop ticket {ticket.id}: {ticket.title}",
        f"Expected: {finding.expected}",
        f"Actual: {finding.actual}",
    )
    checks = (": ".join(filter(None, (f"- {check.name}", check.observed))) for check in receipt.checks)
    paragraphs = (
        one_line(summary, WIDTH),
        "\n".join(map(_wrapped, about)),
        "\n".join(["Receipt:", *map(_wrapped, checks)]),
        f"{TRAILER}: {ticket.id}",
    )
    return masked("\n\n".join(paragraphs)) + "\n"


def ticket_named_in(commit: Commit) -> int | None:
    named = re.search(rf"^{TRAILER}: (\d+)$", commit.message, re.M)
    return int(named[1]) if named else None


def adopt_lost_commits(project: Project, tracker: Tracker, night: Night) -> dict[int, str]:
    """Records the fixes that reached the night's branch just before a crash. Gives their commits, by ticket.

    Git and the tracker cannot be written in one step. A receipt is stored before its commit is delivered, so
    the branch and the tracker together hold all that is needed. No fix round may be running meanwhile.
    """
    if not (night.commit and night.branch):
        return {}
    git, adopted = Repository(project.root), {}
    try:
        commits = git.log(f"{night.commit}..refs/heads/{night.branch}", reverse=True)
    except GitError:  # The branch exists only once it has a fix.
        return {}
    tickets = {ticket.id: ticket for ticket in tracker.tickets.in_states()} if commits else {}
    for commit in commits:
        ticket = tickets.get(ticket_named_in(commit) or 0)
        if not (ticket and ticket.receipt) or not _is_lost(commit, ticket, tracker, night.branch):
            continue
        patch = git.patch(f"{commit.id}^", commit.id)
        is_carried = ticket.fix_branch not in (None, night.branch)
        facts = AttemptFacts(
            ticket=ticket.id,
            night=night.id,
            outcome="carried" if is_carried else "committed",
            summary=commit.subject,
            receipt=ticket.receipt,
            commit=commit.id,
            branch=night.branch,
        )
        tracker.tickets.record_fix(ticket.id, patch, ticket.receipt, commit.id, night.branch, night.id)
        tracker.attempts.record(facts, Work(patch))
        adopted[ticket.id] = commit.id
    return adopted


def _is_lost(commit: Commit, ticket: Ticket, tracker: Tracker, branch: str) -> bool:
    """False too if the receipt is a refusal, or a person has rejected the fix since."""
    attempts = tracker.attempts.of_ticket(ticket.id)
    rejections = (each for each in ticket.history if each.kind == "fix-rejected" and not each.is_undone)
    return not (
        any(each.branch == branch for each in attempts)  # Under another id, if the branch was rewritten.
        or (ticket.receipt and ticket.receipt.refusal)
        or any(each.at >= commit.committed for each in rejections)
    )


def _wrapped(text: str) -> str:
    """Further lines are indented, so that no text from an app or a model passes for a trailer or a check."""
    return textwrap.fill(
        one_line(text, 400), WIDTH, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
    )
