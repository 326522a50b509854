"""`qaloop review`"""

import asyncio
import re
import signal
import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from qaloop.cli.options import AllowRemote, AllowWrites, Backend, Url
from qaloop.cli.output import say, tell_notices
from qaloop.core.errors import CannotRun, UsageError
from qaloop.core.events import Event, ToolCalled
from qaloop.core.personas import load_persona
from qaloop.core.project import find_project
from qaloop.core.record import now
from qaloop.core.text import one_line
from qaloop.reports.pages import render_page, write_whole
from qaloop.rounds.review import hold_review


def review(
    *,
    persona: Annotated[str, Parameter(help="A persona's name, or a line that describes one.")],
    goal: Annotated[str | None, Parameter(help="What it should try to get done.")] = None,
    backend: Backend = None,
    url: Url = None,
    allow_writes: AllowWrites = False,
    allow_remote: AllowRemote = False,
) -> None:
    project = find_project(Path.cwd(), url, allow_writes, allow_remote=allow_remote).with_backend(backend)
    who = load_persona(persona, project.given)
    if project.config.model.backend == "none":
        raise UsageError(
            "A review needs a model. Set backend under [model] in qaloop.toml, or give --backend."
        )
    name = f"{now().astimezone():%Y-%m-%d-%H%M%S}-{re.sub(r'[^a-z0-9]+', '-', who.name.lower())}".rstrip("-")
    page = project.make_state_folder() / "reviews" / f"{name}.html"
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))  # Both end the app in order.
    held = asyncio.run(hold_review(project, who, goal, page.with_suffix(".txt"), _show))
    write_whole(page, render_page("review.html", review=held))
    if held.conclusion:
        say(f"{held.conclusion.score} of 5; goal {held.conclusion.goal}. {held.conclusion.verdict}")
    say(f"Review: {page}")
    if not held.conclusion:
        raise CannotRun(f"The review has no verdict. {held.unfinished_because}")


def _show(event: Event) -> None:
    tell_notices(event)
    if isinstance(event, ToolCalled):
        print(one_line(f"{event.tool} {event.arguments}", 100), file=sys.stderr)
