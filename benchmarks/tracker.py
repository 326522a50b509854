"""Filing and searching at 1,000 and 10,000 tickets: `python -m benchmarks.tracker`.

The peer is bare SQLite in the same run: one committed insert for a write, one FTS5 query for a read.
"""

import random
import sqlite3
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from itertools import count
from pathlib import Path

from qaloop.core.findings import SEVERITIES, Finding
from qaloop.core.tickets import Proof
from qaloop.tracker import schema
from qaloop.tracker.search import Query
from qaloop.tracker.tracker import Tracker
from tests.support.tickets import finding, tracker_in

SIZES = (1_000, 10_000)
ORIGINALS = 100
REPEATS = 21
THINGS = ("save", "cancel", "menu", "search", "footer", "banner", "title", "price", "avatar", "filter")
FAULTS = ("is cut off", "has no name", "is hard to read", "is hidden behind the footer", "does nothing")
chance, serial = random.Random(6), count()


def made_up() -> Finding:
    title = f"The {' '.join(chance.sample(THINGS, 2))} {next(serial)} {chance.choice(FAULTS)}"
    return finding(title, severity=chance.choice(SEVERITIES), url=f"/page/{chance.randrange(200)}")


def bare(tracker: Tracker, statement: str) -> None:
    with closing(sqlite3.connect(tracker.database.path)) as database, database:
        database.execute(statement).fetchall()


def median_ms(*works: Callable[[], object]) -> list[float]:
    """CPU time, in turns. Waiting for the disk is the same for both: one commit for each write."""
    took: list[list[float]] = [[] for _ in works]
    for _ in range(REPEATS):
        for times, work in zip(took, works, strict=True):
            began = time.process_time()
            work()
            times.append((time.process_time() - began) * 1000)
    return [statistics.median(times) for times in took]


def measure(tracker: Tracker) -> None:
    write = partial(bare, tracker, "INSERT INTO peer VALUES ('A title')")
    read = partial(bare, tracker, "SELECT * FROM ticket_words('footer') ORDER BY rank LIMIT 50")
    cases = {
        "file a ticket": (lambda: tracker.tickets.file(made_up(), Proof(3, 3), None), write),
        "comment": (lambda: tracker.triage.comment([1 + chance.randrange(1000)], "Seen"), write),
        "search, first 50": (
            lambda: tracker.search.page(Query(text="footer", order="relevance", limit=50)),
            read,
        ),
        "list, first 50": (lambda: tracker.search.page(Query(states=("open",), limit=50)), read),
        "similar tickets": (lambda: tracker.search.similar(made_up()), read),
    }
    for name, works in cases.items():
        own, peer = median_ms(*works)
        print(f"  {name:18} {own:7.1f} ms of CPU   {own / peer:5.1f} × bare SQLite")


def grow(tracker: Tracker, size: int) -> None:
    """Files the first tickets and copies their rows: filing 10,000 one by one would take minutes."""
    for _ in range(min(size, ORIGINALS) - sum(tracker.search.counts().values())):
        tracker.tickets.file(made_up(), Proof(3, 3), None)
    copied = {
        schema.tickets: ("id", {}),
        schema.ticket_words: ("rowid", {}),
        schema.occurrences: ("ticket", {}),
        schema.history: ("ticket", {"id": "NULL"}),
        schema.fingerprints: ("ticket", {"digest": "digest || :shift"}),
    }
    with closing(sqlite3.connect(tracker.database.path)) as database, database:
        for shift in range(database.execute("SELECT max(id) FROM tickets").fetchone()[0], size, ORIGINALS):
            for table, (key, fresh) in copied.items():
                columns = {each.name: f'"{each.name}"' for each in table.c}
                values = columns | fresh | {key: f"{key} + :shift"}
                database.execute(
                    f"INSERT INTO {table.name} ({', '.join(columns.values())}) "
                    f"SELECT {', '.join(values.values())} FROM {table.name} WHERE {key} <= :count",
                    {"shift": shift, "count": min(ORIGINALS, size - shift)},
                )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        tracker = tracker_in(Path(folder))
        bare(tracker, "CREATE TABLE peer (title)")
        for size in SIZES:
            grow(tracker, size)
            print(f"{sum(tracker.search.counts().values()):,} tickets")
            measure(tracker)


if __name__ == "__main__":
    main()
