"""`qaloop export`"""

import os
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from qaloop.cli.output import say, tell_notices
from qaloop.core.errors import UsageError
from qaloop.core.project import find_state
from qaloop.reports.exports.github import send_tickets
from qaloop.reports.exports.github_api import GitHubIssues
from qaloop.reports.exports.markdown import as_text, ticket_markdown
from qaloop.reports.exports.playwright import playwright_test
from qaloop.reports.pages import write_whole
from qaloop.tracker.tracker import Tracker

Number = Annotated[int, Parameter(name="ID", help="The numbers of tickets.")]

export = App(name="export", help="Hand tickets to other tools.")


@export.command
def markdown(first: Number, /, *more: Annotated[int, Parameter(show=False)]) -> None:
    """Print tickets as Markdown."""
    project = find_state(Path.cwd())
    tickets = list(map(Tracker(project).tickets.get, (first, *more)))
    say(
        "\n\n".join(
            f"## {as_text(each.title)}\n\n{ticket_markdown(each, project.config.app)}" for each in tickets
        )
    )


@export.command
def playwright(
    first: Number,
    /,
    *more: Annotated[int, Parameter(show=False)],
    output: Annotated[Path, Parameter(help="The folder to write to; this one unless given.")] = Path(),
    replay: Annotated[bool, Parameter(help="Have the test call `qaloop replay`, as a popup needs.")] = False,
) -> None:
    """Write tickets as tests for Playwright's own runner."""
    project = find_state(Path.cwd())
    tickets = map(Tracker(project).tickets.get, (first, *more))
    tests = [playwright_test(ticket, project.login(), replay, project.logins()) for ticket in tickets]
    files = {output / name: text for test in tests for name, text in test.files.items()}
    for path, text in files.items():
        if path.exists() and path.read_bytes() != text.encode():
            raise UsageError(f"{path} is there already, and differs. Remove it, or give another --output.")
    for path, text in files.items():
        write_whole(path, text)
    for test in tests:
        note = f" (calls qaloop, for: {test.needs_qaloop_for})" if test.needs_qaloop_for else ""
        say(f"{output / next(iter(test.files))}{note}")


@export.command
def github(
    *numbers: Annotated[
        int, Parameter(name="ID", help="These tickets; else all open proved or accepted ones.")
    ],
    repo: Annotated[str, Parameter(help="As owner/name.", env_var="GITHUB_REPOSITORY")],
    api_url: Annotated[
        str, Parameter(help="For GitHub Enterprise.", env_var="GITHUB_API_URL")
    ] = "https://api.github.com",
) -> None:
    """Open a GitHub issue for each ticket that has none, with the token in GITHUB_TOKEN."""
    tracker = Tracker(project := find_state(Path.cwd()))
    token = os.environ.get("GITHUB_TOKEN") or os.environ.get("GH_TOKEN", "")
    issues = GitHubIssues(api_url, repo, token.strip(), tell_notices)
    tickets = list(map(tracker.tickets.get, dict.fromkeys(numbers))) or [
        each for each in tracker.tickets.in_states("open") if each.confidence == "proved" or each.accepted
    ]
    if not tickets:
        say("There is no ticket to send.")
        return
    for sent in send_tickets(tickets, tracker, issues, project.config.app):
        say(f"#{sent.ticket.id} {'opened' if sent.is_new else 'was sent before'}: {sent.url}")
