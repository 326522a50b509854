"""`qaloop fix`"""

from datetime import timedelta
from pathlib import Path

from qaloop.cli.options import Backend, TicketId
from qaloop.cli.run import run_and_show
from qaloop.core.errors import UsageError
from qaloop.core.project import find_project
from qaloop.core.record import now
from qaloop.scheduler.plan import Plan
from qaloop.tracker.tracker import Tracker

LONGEST = timedelta(hours=8)
"""The round's own limit, and those of the build and the gate, end it long before."""


def fix(number: TicketId, /, *, backend: Backend = None) -> int:
    project = find_project(Path.cwd())
    ticket = Tracker(project).tickets.get(number)
    if ticket.state != "open":
        raise UsageError(f"Ticket {number} is {ticket.state}; only an open ticket can be fixed.")
    plan = Plan(deadline=now() + LONGEST, only=("fix",), ticket=number, backend=backend)
    outcomes = {each.outcome for each in run_and_show(project, plan).rounds}
    return 0 if "committed" in outcomes else 1 if "refused" in outcomes else 3
