"""`qaloop replay`"""

import asyncio
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import aclosing
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from qaloop.cli.options import AllowRemote, AllowWrites, AsJson, Url
from qaloop.cli.output import say, say_json, tell_notices
from qaloop.core.errors import UsageError
from qaloop.core.events import Notice
from qaloop.core.project import Project, find_project
from qaloop.core.text import one_line, printable
from qaloop.engine.batch import NamedFlow, Replayed, replay_all
from qaloop.engine.flow_files import flow_schema, is_other_data, json_files_in, load_checked
from qaloop.engine.step_runner import RunOptions
from qaloop.reports.junit import replays_junit
from qaloop.reports.pages import write_whole
from qaloop.reports.replay_page import replay_page


def replay(
    *flows: Annotated[str, Parameter(help="Flow files, folders of them, or the numbers of tickets.")],
    name: Annotated[str, Parameter(alias="-k", help="Only flows whose name or file holds this text.")] = "",
    junit: Annotated[Path | None, Parameter(help="Write the results here as JUnit XML.")] = None,
    html: Annotated[Path | None, Parameter(help="Write a page here, with screenshots and video.")] = None,
    update: Annotated[bool, Parameter(help="Write reference images that are missing or differ.")] = False,
    schema: Annotated[bool, Parameter(help="Print the JSON Schema of flows, and run nothing.")] = False,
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
    if folders := [path for path in (junit, html) if path and path.is_dir()]:
        raise UsageError(f"{folders[0]} is a folder. Name the file to write.")
    project = find_project(Path.cwd(), url, allow_writes, allow_remote=allow_remote)
    chosen = _chosen([each for given in flows for each in _named(given, project)], name)
    replays = asyncio.run(_replay(project, chosen, html is not None, update, is_quiet=as_json))
    if junit:
        write_whole(junit, replays_junit(replays))
    if html:
        write_whole(html, replay_page(replays))
    if as_json:
        say_json([each.public() for each in replays])
    elif len(replays) > 1:
        results = Counter(each.trace.verdict.label.replace("-", " ") for each in replays)
        say(", ".join(f"{count} {result}" for result, count in results.items()))
    return max(each.trace.verdict.exit_code for each in replays)


def _named(given: str, project: Project) -> Iterator[NamedFlow]:
    path = Path(given)
    if given.isdecimal() and not path.is_file():
        from qaloop.tracker.tracker import Tracker  # Slow to import, and most replays need no tracker.

        ticket = Tracker(project).tickets.get(int(given))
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


async def _replay(
    project: Project, flows: Sequence[NamedFlow], records: bool, updates: bool, is_quiet: bool
) -> list[Replayed]:
    replays = []
    async with aclosing(replay_all(project, flows, tell_notices, records, updates)) as results:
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
