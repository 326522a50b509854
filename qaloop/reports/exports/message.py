"""The morning message, through apprise: mail, Slack, ntfy and a hundred others."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from qaloop.core.errors import CannotRun, UsageError
from qaloop.core.project import Project
from qaloop.core.text import one_line
from qaloop.core.tickets import Ticket
from qaloop.reports.summary import Summary

if TYPE_CHECKING:
    from apprise import Apprise

SETTING = "QALOOP_NOTIFY"
"""For addresses that hold a secret, and so cannot stand in a config that is committed."""
MOST_LISTED = 5


def recipients_of(project: Project) -> "Apprise | None":
    """None where no message is wanted. An address is never shown, since most hold a token."""
    places = [*project.config.report.notify, *os.environ.get(SETTING, "").split()]
    if not places:
        return None
    try:
        from apprise import Apprise, AppriseConfig
    except ImportError as error:
        raise UsageError(
            "The morning message needs apprise. Install qaloop with its `notify` extra."
        ) from error
    recipients = Apprise()
    for number, place in enumerate(places, 1):
        before = len(recipients)
        recipients.add(
            place if "://" in place else AppriseConfig(str(project.root / Path(place).expanduser()))
        )
        if len(recipients) == before:
            raise UsageError(
                f"Entry {number} of report.notify and {SETTING} is neither an address that apprise knows "
                "nor a file of such addresses."
            )
    return recipients


def send_message(recipients: "Apprise", summary: Summary, report: Path, attach: bool) -> None:
    title = f"qaloop: {one_line(summary.name, 60)}"
    body = _body(summary, report)
    if not recipients.notify(body, title, body_format="text", attach=str(report) if attach else None):
        raise CannotRun(
            "The morning message did not reach every address. `qaloop report --send` tries again."
        )


def _body(summary: Summary, report: Path) -> str:
    backlog = summary.backlog
    lists = {
        "What matters most": backlog.serious,
        "Needs a decision": [work.ticket for work in backlog.decisions],
        "Fixed, ready to merge": [work.ticket for work in backlog.fixes],
        "Accessibility and polish": [ticket for cause in backlog.polish for ticket in cause.tickets],
    }
    trouble = [one_line(summary.night.reason, 300)] if summary.night and summary.tone == "bad" else []
    listed = [_listed(heading, tickets) for heading, tickets in lists.items() if tickets]
    return "\n\n".join([summary.sentence, *trouble, *listed, f"Report: {report}"])


def _listed(heading: str, tickets: list[Ticket]) -> str:
    # A word joiner keeps a page's "@everyone" from calling a whole channel.
    titles = (one_line(each.title, 120).replace("@", "@\u2060") for each in tickets)
    lines = [f"{each.id}. {title}" for each, title in zip(tickets[:MOST_LISTED], titles, strict=False)]
    more = [f"and {len(tickets) - MOST_LISTED} more"] if len(tickets) > MOST_LISTED else []
    return "\n".join([f"{heading}:", *lines, *more])
