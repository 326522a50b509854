"""Writers in processes of their own: `python -m tests.tracker.writer together|killed FOLDER`.

They are forked from this one, since starting Python 200 times would take minutes. Each prints a ticket's
id and title once the tracker has acknowledged it. The last line tells how the writers ended.
"""

import itertools
import os
import random
import signal
import sys
import time
import traceback
from pathlib import Path

from sqlalchemy import Engine, event

from qaloop.core.evidence import Capture
from tests.support.tickets import file_ticket, tracker_in

WRITERS, TITLES, KILLS = 8, 10, 200


def file(tracker, title, url="/"):
    ticket = file_ticket(tracker, title, url=url, capture=Capture(screenshot=title.encode() * 5000))
    os.write(1, f"{ticket.id} {title}\n".encode())
    return ticket


def fork(work):
    if child := os.fork():
        return child
    try:
        work()
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def together(folder):
    """All open the new tracker at once. Each files its own faults, and the same shared ones."""

    def write(writer):
        tracker = tracker_in(folder)
        for number in range(TITLES):
            file(tracker, f"own-{writer}-{number}")
            shared = file(tracker, f"shared-{number}", f"/{writer}")
            tracker.triage.comment([shared.id], f"From {writer}")

    children = [fork(lambda writer=writer: write(writer)) for writer in range(WRITERS)]
    print(sum(os.waitpid(child, 0)[1] == 0 for child in children), flush=True)


def killed(folder):
    """Each is killed from outside, a random moment after a random one of its writes has begun."""
    tracker, chance = tracker_in(folder), random.Random(6)
    file(tracker, "first")
    journals = 0
    for life in range(KILLS):
        heard, tell = os.pipe()
        alarm, statements = chance.randrange(1, 14), itertools.count(1)

        def write(life=life, tell=tell, alarm=alarm, statements=statements):
            @event.listens_for(Engine, "after_cursor_execute")
            def on_statement(connection, cursor, statement, *more):
                if statement.startswith("INSERT") and next(statements) == alarm:
                    os.write(tell, b"!")

            for number in itertools.count():
                file(tracker, f"life-{life}-{number}")

        child = fork(write)
        os.close(tell)
        assert os.read(heard, 1)
        time.sleep(chance.choice((0, 0, 0.004)) * chance.random())
        os.kill(child, signal.SIGKILL)
        assert os.waitpid(child, 0)[1] == signal.SIGKILL
        os.close(heard)
        journals += (folder / ".qaloop" / "tracker.db-journal").exists()
    print(journals, flush=True)


if __name__ == "__main__":
    {"together": together, "killed": killed}[sys.argv[1]](Path(sys.argv[2]))
