"""`qaloop replay`"""

import asyncio
import shlex
import sys
from collections import Counter
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from qaloop.cli.options import AllowRemote, AllowWrites, AsJson, Url
from qaloop.cli.output import say, say_json, tell_notices
from qaloop.core.errors import UsageError
from qaloop.core.events import Notice
from qaloop.core.project import Project, find_project
from qaloop.core.text import counted, one_line, printable
from qaloop.engine.batch import NamedFlow, Replayed, replay_all
from qaloop.engine.flow_files import flow_schema, is_other_data, json_files_in, load_checked
from qaloop.engine.step_runner import RunOptions
from qaloop.reports.junit import replays_junit
from qaloop.reports.pages import write_whole
from qaloop.reports.replay_page import replay_page
from qaloop.sandbox.source import find_source

if TYPE_CHECKING:
    from qaloop.tracker.tracker import Tracker


def replay(
    *flows: Annotated[str, Parameter(help="Flow files, folders of them, or the numbers of tickets.")],
    name: Annotated[str, Parameter(alias="-k", help="Only flows whose name or file holds this text.")] = "",
    junit: Annotated[Path | None, Parameter(help="Write the results here as JUnit XML.")] = None,
    html: Annotated[Path | None, Parameter(help="Write a page here, with screenshots and video.")] = None,
    update: Annotated[bool, Parameter(help="Write reference images that are missing or differ.")] = False,
    schema: Annotated[bool, Parameter(help="Print the JSON Schema of flows, and run nothing.")] = False,
    at: Annotated[
        str | None, Parameter(help="On this branch or commit, in place of the base branch.")
    ] = None,
    uncommitted: Annotated[bool, Parameter(help="On the checkout's files as they are now.")] = False,
    url: Url = None,
    allow_writes: AllowWrites = False,
    allow_remote: AllowRemote = False,
    as_json: AsJson = False,
) -> int:
    if schema:
        print(flow_schema(), end="")
        return 0
    if not flows:
        raise UsageError("Name a flow's file, a folder or a ticket's number, like `qaloop replay qa/flows`.")
    if at and uncommitted:
        raise UsageError("Give either --at or --uncommitted.")
    if folders := [path for path in (junit, html) if path and path.is_dir()]:
        raise UsageError(f"{folders[0]} is a folder. Name the file to write.")
    project = find_project(Path.cwd(), url, allow_writes, allow_remote=allow_remote)
    chosen = _chosen([each for given in flows for each in _named(given, project)], name)
    results = replay_all(project, chosen, tell_notices, html is not None, update, at, uncommitted)
    replays = asyncio.run(_tell_each(results, is_quiet=as_json))
    if junit:
        write_whole(junit, replays_junit(replays))
    if html:
        write_whole(html, replay_page(replays))
    if as_json:
        say_json([each.public() for each in replays])
    elif len(replays) > 1:
        counts = Counter(each.trace.verdict.label.replace("-", " ") for each in replays)
        say(", ".join(f"{count} {result}" for result, count in counts.items()))
    tickets = [int(given) for given in flows if _is_a_ticket(given)]
    if not as_json and (revision := replays[-1].revision) and (tickets or at or uncommitted):
        say(f"It ran on {revision.name}, on {replays[-1].ended.astimezone():%a %d %b at %H:%M}.")
    if not (as_json or at or uncommitted) and any(each.trace.failed for each in replays):
        for advice in _what_it_left_out(project, tickets):
            tell_notices(Notice(text=advice))
    return max(each.trace.verdict.exit_code for each in replays)


def _is_a_ticket(given: str) -> bool:
    return given.isdecimal() and not Path(given).is_file()


def _what_it_left_out(project: Project, tickets: list[int]) -> Iterator[str]:
    """Where a fix may be that the base branch lacks."""
    if not (project.config.app.start and (source := find_source(project))):
        return
    if changes := source.uncommitted():
        yield f"It ran without {counted(len(changes), 'uncommitted change')}, which --uncommitted takes in."
    for ticket in _tracker(project).tickets.named(tickets) if tickets else ():
        fix, branch = ticket.fix_commit or "", shlex.quote(ticket.fix_branch or "")
        if ticket.waits_to_be_merged and not source.git.is_ancestor(fix, source.base_commit):
            yield f"Its fix is not merged. `qaloop replay {ticket.id} --at {branch}` tries that."


def _tracker(project: Project) -> "Tracker":
    from qaloop.tracker.tracker import Tracker  # Slow to import, and most replays need no tracker.

    return Tracker(project)


def _named(given: str, project: Project) -> Iterator[NamedFlow]:
    path = Path(given)
    if _is_a_ticket(given):
        ticket = _tracker(project).tickets.get(int(given))
        options = RunOptions("ticket", (project.root,), found_at=ticket.finding.url)
        yield NamedFlow(f"ticket {ticket.id}", ticket.finding.flow, options)
    elif not path.is_dir():
        yield NamedFlow(given, load_checked(path, project), RunOptions("test", (path.parent,)))
    else:
        for file in json_files_in(path):
            if is_other_data(file):
                tell_notices(Notice(text=f"{file} has no steps, so it is not taken for a flow."))
            else:
                yield NamedFlow(str(file), load_checked(file, project), RunOptions("test", (file.parent,)))


def _chosen(flows: list[NamedFlow], name: str) -> list[NamedFlow]:
    if not flows:
        raise UsageError("There is no flow there. A flow is a .json file with steps.")
    wanted = name.casefold()
    chosen = [each for each in flows if wanted in f"{each.flow.name}\n{Path(each.source).name}".casefold()]
    if not chosen:
        names = one_line(", ".join(f'"{each.flow.name}"' for each in flows), 400)
        raise UsageError(f'No flow\'s name holds "{name}". There are: {names}')
    return chosen


async def _tell_each(results: AsyncGenerator[Replayed], is_quiet: bool) -> list[Replayed]:
    replays = []
    async with aclosing(results):
        async for each in results:
            replays.append(each)
            trace, verdict = each.trace, each.trace.verdict
            if not is_quiet:
                say(f"{verdict.label}: {one_line(trace.flow.name)} ({each.source})")
            for card in () if is_quiet else trace.cards:
                say(f"  {card.answer}: {one_line(card.card, 80)}")
            if verdict.is_drift and not verdict.step:  # Trouble with the app, not with the flow.
                print(f"qaloop: {printable(trace.explanation)}", file=sys.stderr)
            elif trace.explanation and not is_quiet:
                say(f"  {trace.explanation}")
    return replays
