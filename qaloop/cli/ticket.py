"""`qaloop ticket`"""

from pathlib import Path

from qaloop.cli.options import AsJson, TicketId
from qaloop.cli.output import say, say_json
from qaloop.core.project import find_state
from qaloop.core.tickets import Ticket
from qaloop.tracker.tracker import Tracker


def ticket(number: TicketId, /, *, as_json: AsJson = False) -> None:
    found = Tracker(find_state(Path.cwd())).tickets.get(number)
    if as_json:
        say_json(found.public())
    else:
        say("\n".join(_lines(found)))


def _lines(ticket: Ticket) -> list[str]:
    finding = ticket.finding
    lines = [
        f"#{ticket.id} {finding.title}",
        f"{ticket.state}, {finding.severity}, {ticket.confidence} "
        f"(failed in {ticket.failures} of {ticket.replays} replays)",
        "",
        f"Expected: {finding.expected}",
        f"Actual:   {finding.actual}",
        f"When:     {finding.when}",
        f"Pages:    {', '.join(ticket.urls)}",
        "",
        f"From a clean start, at {finding.flow.condition}:",
        *(f"  {number}. {step}" for number, step in enumerate(finding.flow.steps, 1)),
        "",
        f"Screenshot: {ticket.screenshot or 'none'}",
        f"Flow:       {ticket.flow_file}",
        f"Replay:     qaloop replay {ticket.id}",
    ]
    if ticket.receipt:
        fix = f"Fixed by {ticket.fix_commit} on {ticket.fix_branch}:"
        lines += ["", fix if ticket.fix_commit else "The last fix was refused:"]
        lines += [f"  {'✓' if c.passed else '✗'} {c.name}. {c.observed}" for c in ticket.receipt.checks]
    return lines
