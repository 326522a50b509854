"""The sequences that a corpus begins with: the project's flows, and those of its tickets."""

from qaloop.core.events import ignore
from qaloop.core.project import Project
from qaloop.core.sequences import KeptSequence, seeds_from
from qaloop.survey.project_flows import flows_of
from qaloop.tracker.tracker import Tracker

MOST_TICKETS = 100


def seeds_of(project: Project, tracker: Tracker) -> list[KeptSequence]:
    flows = [flow for _, flow in flows_of(project, ignore)]
    tickets = tracker.tickets.in_states()[-MOST_TICKETS:]
    return seeds_from([*flows, *(ticket.finding.flow for ticket in tickets)])
