"""Compares tonight's commit with the last night's, and files the new bugs."""

from dataclasses import replace

from qaloop.core import events
from qaloop.core.errors import CannotRun, UsageError
from qaloop.core.events import Emit, Event, RoundEnded
from qaloop.core.record import now
from qaloop.core.text import one_line
from qaloop.diff.commits import Commits
from qaloop.diff.comparison import Options, compare
from qaloop.diff.eligibility import commit_to_compare_with
from qaloop.diff.entries import Entry
from qaloop.diff.saving import folder_for
from qaloop.engine.stage import Stage
from qaloop.proof.filing import Filer
from qaloop.proof.flow_findings import finding_of_flow
from qaloop.reports.diff_page import diff_page
from qaloop.reports.pages import write_whole
from qaloop.rounds.job import Job
from qaloop.rules.rule import load_rules
from qaloop.tracker.tracker import Tracker

SHARE = 1 / 5
"""Of the night, at most."""
OF_TONIGHT = (events.AppReached, events.ScreenWalked, events.NotChecked)
"""These would credit tonight's commit with what was seen on the last night's."""


async def run(job: Job, emit: Emit) -> RoundEnded:
    workspace, project = job.workspace, job.workspace.project
    tracker = Tracker(project)
    night = tracker.nights.get(job.night)
    base = commit_to_compare_with(workspace, tracker, night)
    if not (workspace.source and night.commit and base):
        return RoundEnded(outcome="done", summary="There was no earlier commit to compare with.")

    def tell(event: Event) -> None:
        if not isinstance(event, OF_TONIGHT):
            emit(event)

    async def on_entries(head: Stage, entries: list[Entry]) -> None:
        emit(events.AppReached(url=head.sandbox.url))
        await _file_bugs(tracker, job.night, head, entries)

    length = min(project.config.night.diff, (job.deadline - now()) * SHARE, job.limit / 2)
    folder = folder_for(project, f"night-{job.night}")
    options = Options(length, folder, True, job.seed, on_entries=on_entries)
    try:
        options = replace(options, rules=load_rules(project))
    except UsageError as error:
        emit(events.Notice(text=f"The commits were compared without rules. {error}"))
    try:
        comparison = await compare(workspace, Commits(workspace.source, base, night.commit), options, tell)
    except CannotRun as error:  # That an old commit no longer builds is no trouble with the night.
        emit(events.Notice(text=one_line(str(error), 500)))
        return RoundEnded(outcome="done", summary=one_line(str(error), 500))
    page = write_whole(folder / "index.html", diff_page(comparison, project.root))
    emit(events.CommitsCompared(comparison=comparison, page=page))
    return RoundEnded(outcome="done", summary=f"Since {base[:10]}: {comparison.sentence}")


async def _file_bugs(tracker: Tracker, night: int, head: Stage, entries: list[Entry]) -> None:
    filer = Filer(head, tracker, night)
    for entry in (each for each in entries if each.kind == "bug"):
        if entry.finding:
            [filing] = await filer.file([entry.finding], is_shrunk=True)
        else:  # A step that cannot be made fails no expectation, so no replay could prove or close it.
            way = entry.flow.model_copy(update={"steps": entry.flow.steps[:-1] or (head.home,)})
            told = {"title": entry.title, "expected": entry.before, "actual": entry.after, "url": entry.url}
            finding = finding_of_flow(way, **told, targets=())
            filing = filer.file_opinion(finding, entry.pictures[1])
        entry.ticket = filing.ticket.id if filing.ticket else None
