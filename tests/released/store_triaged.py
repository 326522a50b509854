"""Stores a tracker with tickets in every state: `python -m tests.released.store_triaged`.

Run it for each release. The files of earlier releases are never made again.
"""

import json
import sqlite3
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from qaloop.core.flow import Flow
from tests.support.command_line import qaloop
from tests.support.fixing import FEW_WALKERS
from tests.support.projects import FAULTY_PAGE, STATIC, commit, make_project
from tests.support.tickets import RECEIPT, file_ticket, tracker_in

STORED = Path(__file__).parent / version("qaloop") / "triaged"
FLOW = Flow(steps=[{"do": "goto", "url": "/"}, {"expect": "visible", "target": {"text": "Total"}}])


def live(folder):
    """Two real nights, then tickets in every state."""
    mended = FAULTY_PAGE.replace('id="buy"', 'id="buy" aria-label="Buy"')
    make_project(folder, {"index.html": mended}, FEW_WALKERS + STATIC)
    for page, rounds in ((FAULTY_PAGE, "survey,recheck"), (mended, "recheck")):
        commit(folder, {"index.html": page})
        assert qaloop(folder, "run", "10m", "--only", rounds).exit_code == 0
    tracker = tracker_in(folder)
    titles = ("Fixed", "Dismissed", "Duplicate")
    fixed, dismissed, duplicate = (file_ticket(tracker, title).id for title in titles)
    file_ticket(tracker, "Flaky café", replays=10, failures=4)
    tracker.tickets.record_fix(fixed, "A patch", RECEIPT, "a" * 40, "qaloop/night")
    tracker.triage.file("No total", flow=FLOW)
    tracker.triage.comment([fixed], "Seen on Tuesday")
    tracker.triage.mark_duplicate([duplicate], of=fixed)
    tracker.triage.dismiss([dismissed], "By design")
    return tracker


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        tracker = live(Path(name) / "shop")
        listed = [ticket.public() for ticket in tracker.tickets.in_states()]
        for ticket in listed:
            del ticket["flow"]
        STORED.parent.mkdir(exist_ok=True)
        Path(f"{STORED}.json").write_text(json.dumps(listed, indent=1) + "\n")
        Path(f"{STORED}.db").unlink(missing_ok=True)
        with closing(sqlite3.connect(tracker.database.path)) as database:
            database.execute("UPDATE events SET event = replace(event, ?, '')", (name,))
            database.commit()
            database.execute("PRAGMA page_size = 1024")
            database.execute("VACUUM INTO ?", (f"{STORED}.db",))
