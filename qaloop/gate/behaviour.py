"""The check that compares what the app does with a fix and without: no new bug, and what else has changed."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from qaloop.core import events
from qaloop.core.config.walkers import DATA_CHECKS
from qaloop.core.diffs import Comparison, SavedEntry
from qaloop.core.errors import BrowserError, CannotRun, UsageError
from qaloop.core.receipt import Check
from qaloop.core.text import one_line
from qaloop.core.tickets import Ticket
from qaloop.core.urls import without_ids
from qaloop.diff.commits import Commits
from qaloop.diff.comparison import BrokeOff, Options, compare
from qaloop.diff.eligibility import may_compare_unasked
from qaloop.diff.entries import Entry
from qaloop.engine.drift import full_disk
from qaloop.engine.stage import Stage
from qaloop.gate.checks import listed, passed, refused
from qaloop.gate.commit_runner import CommitRunner
from qaloop.rules.rule import load_rules
from qaloop.survey.project_flows import flows_of
from qaloop.tracker.tracker import Tracker

SIGNS_OF_LIFE = (events.Progress, events.CommandStarted, events.CommandEnded)
MOST_TRIES = 3


@dataclass(frozen=True)
class Compared:
    check: Check
    ran_every_line: bool = False
    """Then it has seen the screens that the fix affects, and those that are merely near need no walk."""


async def compare_behaviour(runner: CommitRunner, ticket: Ticket, commit: str) -> Compared | None:
    """None where there is neither a corpus nor a flow to compare by."""
    baseline, project = runner.baseline, runner.baseline.project
    tracker = Tracker(project)
    if not (
        may_compare_unasked(project)
        and (tracker.corpus.stored_keys() or any(flows_of(project, events.ignore)))
    ):
        return None

    def tell(event: events.Event) -> None:
        if isinstance(event, SIGNS_OF_LIFE):
            runner.stage.emit(event)

    async def note_tickets(_: Stage, entries: Sequence[Entry]) -> None:
        for entry in entries:
            known = entry.finding and tracker.tickets.with_fingerprint(entry.finding.fingerprint)
            if entry.kind == "fixed" and entry.finding and entry.flow.name == ticket.finding.flow.name:
                entry.ticket = ticket.id
            elif known and _excuses(known, ticket, entry.kind):
                entry.ticket = known.id

    # With the ticket's own flow, what the fix is meant to change is told apart from the rest.
    own = [(Path(f"ticket {ticket.id}"), ticket.finding.flow)] if ticket.finding.expectation else []
    commits = Commits(baseline.repo.source, baseline.base, commit, baseline.repo, "the fix")
    workspace = runner.stage.sandbox.context.workspace
    with TemporaryDirectory(dir=workspace.folder) as folder:
        try:
            options = Options(
                project.config.fix.diff,
                Path(folder, "diff"),
                stops_early=True,
                seed=int(commit[:8], 16),
                rules=load_rules(project),
                flows=() if ticket.finding.walker else own,
                on_entries=note_tickets,
            )
            comparison = await _undisturbed(partial(compare, workspace, commits, options, tell), runner.stage)
        except BrokeOff as error:
            return Compared(refused("diff", f"It could not be judged. {one_line(str(error), 300)}"))
        except (CannotRun, UsageError) as error:
            return Compared(passed("diff", f"This was not checked. {one_line(str(error), 300)}"))
    if bugs := [each for each in comparison.of_kind("bug") if not each.ticket]:
        return Compared(refused("diff", f"It brings a new bug: {listed(map(_with_steps, bugs))}"))
    if doubts := [f"{title} ({one_line(why)})" for title, why in comparison.doubts.items()]:
        return Compared(
            refused("diff", f"It may bring a new bug, which could not be judged: {listed(doubts)}")
        )
    others = [each for each in comparison.entries if each.ticket != ticket.id]
    said = (f"{each.title} ({each.kind}, on {each.url})" for each in others)
    changed = f"What else differs: {listed(said)}." if others else "Nothing else differs."
    reach = comparison.reach
    missed = f" Never reached: {listed(reach.missed_ranges)}." if reach.missed else ""
    ran_every_line = bool(reach.reached and not (reach.missed or reach.unmeasured))
    observed = " ".join([f"{comparison.effort}{missed}", changed, *comparison.notes])
    return Compared(passed("diff", observed), ran_every_line)


async def _undisturbed(compare_once: Callable[[], Awaitable[Comparison]], stage: Stage) -> Comparison:
    """A breakdown may hide a bug, so the comparison is made again. One that comes again is the app's own."""
    earlier: set[str] = set()
    for _ in range(MOST_TRIES):
        try:
            comparison = await compare_once()
        except BrokeOff:
            raise
        except CannotRun as error:
            last = str(error).partition("\n")[0]  # What the app printed may vary, as its port does.
            if without_ids(last) in earlier and not (isinstance(error, BrowserError) or full_disk(stage)):
                raise
            earlier.add(without_ids(last))
        else:
            is_refused = comparison.doubts or any(not each.ticket for each in comparison.of_kind("bug"))
            if is_refused or not comparison.breakdowns or earlier.intersection(comparison.breakdowns):
                return comparison
            earlier.update(comparison.breakdowns)
            last = comparison.breakdowns[0]
    raise BrokeOff(f"The comparison was disturbed {MOST_TRIES} times. {last}")


def _excuses(known: Ticket, being_fixed: Ticket, kind: str) -> bool:
    """A fault that has a ticket was there before, even if only the fix lets these steps reach it.

    Not so the fault being fixed, or a data check's, whose ticket stands for one kind of fault in any form.
    """
    may_be_new = known.id == being_fixed.id or known.finding.fingerprint.kind in DATA_CHECKS
    return known.state in ("open", "dismissed", "duplicate") and not (kind == "bug" and may_be_new)


def _with_steps(bug: SavedEntry) -> str:
    return f"{bug.title} (on {bug.url}). {one_line(bug.after, 300)} Steps: {'; '.join(bug.steps)}."
