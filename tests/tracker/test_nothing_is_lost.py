import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from qaloop.core.errors import CannotRun
from qaloop.core.evidence import Capture
from qaloop.core.flow import load_flow
from qaloop.tracker.search import Query
from tests.support.command_line import environment
from tests.support.tickets import RECEIPT, file_ticket, tracker_in
from tests.tracker.writer import KILLS, TITLES, WRITERS


def run_writers(how, folder):
    command = [sys.executable, "-m", "tests.tracker.writer", how, folder]
    out = subprocess.check_output(command, cwd=Path(__file__).parents[2], env=environment(), text=True)
    *lines, last = out.splitlines()
    return {(int(number), title) for number, title in map(str.split, lines)}, int(last)


def sound_tickets(folder):
    tracker = tracker_in(folder)
    tickets = tracker.tickets.in_states()
    with closing(sqlite3.connect(tracker.database.path)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert not database.execute("PRAGMA foreign_key_check").fetchall()
        database.execute("INSERT INTO ticket_words(ticket_words) VALUES ('integrity-check')")
    assert tracker.search.numbers(Query(text="broken")) == [ticket.id for ticket in tickets]
    for ticket in tickets:
        assert load_flow(ticket.flow_file) == ticket.finding.flow
        assert ticket.screenshot.read_bytes() == ticket.title.encode() * 5000
        assert ticket.urls and ticket.history[0].kind == "filed"
    return tickets


@pytest.mark.slow
def test_eight_writers_at_once_lose_nothing_and_file_nothing_twice(tmp_path):
    acknowledged, finished = run_writers("together", tmp_path)
    tickets = sound_tickets(tmp_path)
    assert finished == WRITERS
    assert {(ticket.id, ticket.title) for ticket in tickets} == acknowledged
    assert len(tickets) == (WRITERS + 1) * TITLES
    shared = [ticket for ticket in tickets if ticket.title.startswith("shared")]
    assert {(ticket.occurrences, len(ticket.comments)) for ticket in shared} == {(WRITERS, WRITERS)}


@pytest.mark.slow
def test_every_acknowledged_ticket_outlives_two_hundred_kills_in_mid_write(tmp_path):
    acknowledged, kills_that_left_a_journal = run_writers("killed", tmp_path)
    assert kills_that_left_a_journal >= KILLS / 10, "The kills did not fall inside transactions."
    assert len(acknowledged) >= KILLS / 2
    assert acknowledged <= {(ticket.id, ticket.title) for ticket in sound_tickets(tmp_path)}


def test_a_ticket_whose_files_cannot_be_written_is_not_half_filed(tracker, tmp_path):
    (tmp_path / ".qaloop" / "tickets").write_text("in the way")
    with pytest.raises(OSError):
        file_ticket(tracker)
    (tmp_path / ".qaloop" / "tickets").unlink()
    assert tracker.tickets.in_states() == []
    assert file_ticket(tracker).flow_file.exists()


def test_a_damaged_tracker_is_refused_with_advice_and_left_as_it_is(tracker, tmp_path):
    tracker.database.path.write_text("Not a database. " * 100)
    with pytest.raises(CannotRun, match="Restore it from a backup"):
        tracker_in(tmp_path)
    assert tracker.database.path.read_text() == "Not a database. " * 100


def test_damage_to_the_index_of_words_gets_the_same_advice(tracker):
    file_ticket(tracker)
    with closing(sqlite3.connect(tracker.database.path)) as database, database:
        database.execute("UPDATE ticket_words_data SET block = x'ffffffffff' WHERE id = 10")
    with pytest.raises(CannotRun, match="Restore it from a backup"):
        tracker.search.numbers(Query(text="broken"))


def test_an_sqlite_that_is_too_old_is_named_before_anything_is_written(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 26, 0))
    with pytest.raises(CannotRun, match=r"needs version 3\.27 or newer"):
        tracker_in(tmp_path)
    assert not list(tmp_path.glob(".qaloop/*.db"))


def test_pruning_takes_the_oldest_evidence_first_and_never_that_of_open_tickets(tracker):
    for title in ("open", "fixed", "closed long ago", "dismissed", "closed just now"):
        file_ticket(tracker, title, capture=Capture(video=b"x" * 1000))
    tracker.tickets.record_fix(2, "patch", RECEIPT, "a" * 40, "qaloop/night")
    tracker.triage.close([3])
    tracker.triage.dismiss([4])
    tracker.triage.close([5])
    for most_bytes, left in ((5000, [1, 2, 3, 4, 5]), (3500, [1, 2, 5]), (0, [1, 2])):
        tracker.tickets.prune_evidence(most_bytes)
        assert [ticket.id for ticket in tracker.tickets.in_states() if ticket.evidence.video] == left
    assert all(ticket.flow_file.exists() for ticket in tracker.tickets.in_states())
