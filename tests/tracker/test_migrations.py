import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import inspect

from qaloop.core.assets import asset_folder
from qaloop.core.errors import CannotRun
from qaloop.core.events import parse_event
from qaloop.core.plugins import plugin_names
from qaloop.tracker.database import Database
from qaloop.tracker.schema import metadata
from qaloop.tracker.search import Query
from qaloop.walkers.registry import walker_named
from tests.support.command_line import qaloop
from tests.support.tickets import file_ticket, tracker_in

RELEASED = sorted((Path(__file__).parents[1] / "released").glob("*/triaged.db"))
LATER = """
from alembic import op

revision, down_revision = "9000", "{head}"


def upgrade():
    op.execute("DELETE FROM history")
    {more}
"""


def ask(path, query):
    with closing(sqlite3.connect(path)) as database:
        return [row[0] for row in database.execute(query)]


def restored(stored, folder):
    (folder / ".qaloop").mkdir()
    return Path(shutil.copy(stored, folder / ".qaloop" / "tracker.db"))


def with_a_later_migration(folder, more=""):
    migrations = shutil.copytree(asset_folder("tracker"), folder / "migrations")
    head = max(file.name[:4] for file in migrations.glob("versions/[0-9]*.py"))
    (migrations / "versions" / "9000_later.py").write_text(LATER.format(head=head, more=more))
    return migrations


def require_the_tables_that_the_code_expects(database):
    with database.reading() as connection:
        for table in metadata.tables.values():
            stored = {column["name"] for column in inspect(connection).get_columns(table.name)}
            assert stored == set(table.c.keys()), table.name


def test_the_migrations_make_the_tables_that_the_code_expects(tracker):
    require_the_tables_that_the_code_expects(tracker.database)


@pytest.mark.parametrize("stored", RELEASED, ids=lambda path: path.parent.name)
def test_the_tracker_of_each_release_still_works(stored, tmp_path):
    path = restored(stored, tmp_path)
    tracker = tracker_in(tmp_path)
    require_the_tables_that_the_code_expects(tracker.database)
    before = json.loads(stored.with_suffix(".json").read_text())
    for then, ticket in zip(before, tracker.tickets.in_states(), strict=True):
        assert {key: ticket.public()[key] for key in then} == then
        assert tracker.tickets.with_fingerprint(ticket.finding.fingerprint) == ticket
    assert [each.title for each in tracker.search.page(Query(text="tuesday")).tickets] == ["Fixed"]
    assert [(each.title, each.state) for each in tracker.triage.undo().tickets] == [("Dismissed", "open")]
    assert tracker.nights.latest().rounds
    assert [parse_event(line) for line in ask(path, "SELECT event FROM events")]
    assert file_ticket(tracker, "New").id == len(before) + 1


def test_tickets_of_an_earlier_release_get_the_category_that_they_would_be_filed_with(tmp_path):
    restored(RELEASED[0].with_name("night.db"), tmp_path)
    stored = tracker_in(tmp_path).tickets.in_states()
    got = {each.finding.walker or each.confidence: each.category for each in stored}
    built_in = {name: walker_named(name).category for name in plugin_names("walker") if name in got}
    assert {"accessibility", "error", "layout", "behaviour"} <= set(built_in.values())
    assert got.items() >= (built_in | {"opinion": "usability", "filler": "behaviour"}).items()


def test_a_migration_backs_up_first(tmp_path):
    path = restored(RELEASED[0], tmp_path)
    history = ask(path, "SELECT text FROM history")
    Database(path, with_a_later_migration(tmp_path))
    assert ask(path, "SELECT text FROM history") == []
    assert ask(path.with_name("tracker-0001.backup.db"), "SELECT text FROM history") == history != []


def test_a_migration_that_fails_changes_nothing(tmp_path):
    path = restored(RELEASED[0], tmp_path)
    with pytest.raises(CannotRun, match="no such table"):
        Database(path, with_a_later_migration(tmp_path, 'op.execute("DROP TABLE nowhere")'))
    assert path.read_bytes() == RELEASED[0].read_bytes()


def test_a_newer_tracker_is_refused_unharmed(tmp_path):
    path = restored(RELEASED[0], tmp_path)
    Database(path, with_a_later_migration(tmp_path))
    before = path.read_bytes()
    ran = qaloop(tmp_path, "tickets")
    assert ran.exit_code == 3
    assert "newer qaloop" in ran.err
    assert path.read_bytes() == before
