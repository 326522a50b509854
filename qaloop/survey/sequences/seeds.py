"""The sequences that a corpus begins with: the project's flows, and those of its tickets."""

from contextlib import suppress

from qaloop.core.errors import UsageError
from qaloop.core.flow import Flow, load_flow
from qaloop.core.project import Project
from qaloop.core.sequences import KeptSequence, seeds_from
from qaloop.engine.flow_files import json_files_in
from qaloop.tracker.tracker import Tracker

FLOWS = "qa/flows"
MOST_TICKETS = 100


def seeds_of(project: Project, tracker: Tracker) -> list[KeptSequence]:
    flows: list[Flow] = []
    for path in json_files_in(folder) if (folder := project.given / FLOWS).is_dir() else ():
        with suppress(UsageError):  # It only seeds. `qaloop replay` says what is wrong with it.
            flows.append(load_flow(path))
    tickets = tracker.tickets.in_states()[-MOST_TICKETS:]
    return seeds_from([*flows, *(ticket.finding.flow for ticket in tickets)])
