"""Tickets as GitHub issues, once each."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from filelock import FileLock

from qaloop.core.config import AppConfig
from qaloop.core.text import one_line
from qaloop.core.tickets import Ticket
from qaloop.reports.exports.github_api import GitHubIssues
from qaloop.reports.exports.markdown import fenced, ticket_markdown
from qaloop.tracker.tracker import Tracker

LONGEST_TITLE = 256
LONGEST_BODY = 65_536
LONGEST_LABEL = 50
_MARK = re.compile(r"^<!-- qaloop:(\w+) -->", re.M)


@dataclass(frozen=True)
class SentIssue:
    ticket: Ticket
    url: str
    is_new: bool


def send_tickets(
    tickets: Sequence[Ticket], tracker: Tracker, issues: GitHubIssues, app: AppConfig
) -> Iterator[SentIssue]:
    """Marks both the issue and the ticket, so that none is sent twice even if one mark is lost."""
    opening = f"Sent to {issues.repository.lower()} as "
    with FileLock(tracker.database.path.with_name("github.lock")):
        marked = {
            digest: str(issue["html_url"])
            for issue in issues.every_issue()
            for digest in _MARK.findall(issue.get("body") or "")
        }
        for ticket in (tracker.tickets.get(each.id) for each in tickets):
            noted = [each.text for each in ticket.comments if each.text.startswith(opening)]
            known = noted[0].removeprefix(opening) if noted else marked.get(ticket.finding.fingerprint.digest)
            labels = [label[:LONGEST_LABEL] for label in ("qaloop", *ticket.labels)]
            url = known or issues.create(one_line(ticket.title, LONGEST_TITLE), _body(ticket, app), labels)
            if not noted:
                tracker.triage.comment([ticket.id], opening + url)
            yield SentIssue(ticket, url, not known)


def _body(ticket: Ticket, app: AppConfig) -> str:
    text = f"<!-- qaloop:{ticket.finding.fingerprint.digest} -->\n\n{ticket_markdown(ticket, app)}"
    flow = fenced(ticket.finding.flow.to_json(), "json")
    whole = f"{text}\n\n<details><summary>The flow</summary>\n\n{flow}\n\n</details>"
    return whole if len(whole) <= LONGEST_BODY else text[:LONGEST_BODY]
