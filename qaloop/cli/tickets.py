"""`qaloop tickets`"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from qaloop.cli.options import AsJson
from qaloop.cli.output import say, say_json, say_table
from qaloop.core.project import find_state
from qaloop.tracker.tracker import Tracker


def tickets(
    *,
    every_state: Annotated[bool, Parameter(name="--all", help="In every state, not only open.")] = False,
    as_json: AsJson = False,
) -> None:
    store = Tracker(find_state(Path.cwd())).tickets
    found = store.in_states() if every_state else store.in_states("open")
    if as_json:
        say_json([ticket.public() for ticket in found])
    elif not found:
        say("There are no tickets." if every_state else "There are no open tickets.")
    else:
        rows = [(t.id, t.state, t.confidence, t.finding.severity, t.finding.title) for t in found]
        say_table(("ID", "State", "Confidence", "Severity", "Title"), rows)
