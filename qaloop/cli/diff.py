"""`qaloop diff`"""

import asyncio
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter
from rich.console import Console
from rich.text import Text

from qaloop.cli.options import AsJson, Seed
from qaloop.cli.output import say, say_json, tell_notices
from qaloop.core.durations import parse_duration
from qaloop.core.errors import CannotRun, UsageError
from qaloop.core.events import Event, Notice, Progress
from qaloop.core.project import find_project
from qaloop.core.text import one_line
from qaloop.reports.diff_text import diff_text, remarks
from qaloop.reports.exports.markdown import diff_markdown, failed_diff_markdown
from qaloop.reports.junit import diff_junit, failed_diff_junit
from qaloop.reports.pages import write_whole
from qaloop.rounds.diff_on_request import diff_commits

FOR = "How long to compare, once both are built. If not given, until the change is judged, and 5m at most."


def diff(
    base: Annotated[str | None, Parameter(help="The commit, branch or tag to compare with.")] = None,
    head: Annotated[str | None, Parameter(help="The one to judge; the checkout's if not given.")] = None,
    /,
    *,
    length: Annotated[str | None, Parameter(name="--for", help=FOR)] = None,
    uncommitted: Annotated[bool, Parameter(help="Judge the checkout's files as they are now.")] = False,
    html: Annotated[Path | None, Parameter(help="Also write the page here.")] = None,
    junit: Annotated[Path | None, Parameter(help="Write the results here as JUnit XML.")] = None,
    markdown: Annotated[Path | None, Parameter(help="Write a summary here as Markdown.")] = None,
    seed: Seed = None,
    as_json: AsJson = False,
) -> int:
    if not (base or uncommitted):
        raise UsageError("Name the commit to compare with, like `qaloop diff main`, or give --uncommitted.")
    if head and uncommitted:
        raise UsageError(f"--uncommitted takes the place of HEAD, so leave out {head}.")
    if folders := [path for path in (html, junit, markdown) if path and path.is_dir()]:
        raise UsageError(f"{folders[0]} is a folder. Name the file to write.")
    try:
        duration = None if length is None else parse_duration(length)
    except ValueError as error:
        raise UsageError(f"--for: {error}") from error
    project, judged = find_project(Path.cwd()), None if uncommitted else head or "HEAD"
    try:
        with Console(stderr=True).status("") if sys.stderr.isatty() else nullcontext() as status:
            told: set[str] = set()

            def emit(event: Event) -> None:
                if isinstance(event, Progress) and status:
                    status.update(Text(one_line(event.doing, 70)))
                elif isinstance(event, Notice) and event.text not in told:  # Each copy of the app tells it.
                    told.add(event.text)
                    tell_notices(event)

            comparison, page = asyncio.run(
                diff_commits(project, base or "HEAD", judged, duration, seed, emit)
            )
    except CannotRun as error:
        _write({junit: failed_diff_junit(str(error)), markdown: failed_diff_markdown(str(error))})
        raise
    if as_json:
        say_json([each.public() for each in comparison.entries])
        doubts = (f"Not judged: {title}. {why}" for title, why in comparison.doubts.items())
        for text in (comparison.effort, *doubts, *remarks(comparison)):
            tell_notices(Notice(text=text))
    else:
        say(f"{diff_text(comparison)}\n{html or page}")
    _write({html: page.read_text(encoding="utf-8")})
    _write({junit: diff_junit(comparison), markdown: diff_markdown(comparison)})
    return comparison.exit_code


def _write(texts: dict[Path | None, str]) -> None:
    for path, text in texts.items():
        if path:
            write_whole(path, text)
