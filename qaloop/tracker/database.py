"""The SQLite file: transactions, and bringing its schema up to date."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, NullPool, create_engine, inspect, text
from sqlalchemy.exc import DatabaseError

from qaloop.core.assets import asset_folder
from qaloop.core.errors import CannotRun

MIN_SQLITE_VERSION = (3, 27)
"""The first with `VACUUM INTO`, and with FTS5's `remove_diacritics 2`. `RETURNING` would take 3.35."""
_EXTENSIONS = {"FTS5": "CREATE VIRTUAL TABLE words USING fts5(word)", "JSON": "SELECT * FROM json_each('[]')"}
BUSY_SECONDS = 30
_DAMAGED = " Restore it from a backup, or move it away to begin a new one."
ADVICE = {
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
    sqlite3.SQLITE_FULL: " Free some space; what was stored before is safe.",
    sqlite3.SQLITE_BUSY: " Another program holds it open for writing. Close that, and try again.",
}


class Database:
    """It keeps SQLite's rollback journal: WAL has a corruption race in the versions that systems ship."""

    def __init__(self, path: Path, migrations: Path | None = None) -> None:
        checked_sqlite_version()
        self.path = path
        self._engine = create_engine(
            URL.create("sqlite", database=str(path)),
            poolclass=NullPool,
            connect_args={"timeout": BUSY_SECONDS, "isolation_level": None},
        )
        self._migrate(migrations or asset_folder("tracker"))

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self._transaction("BEGIN") as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """Takes the lock at once: a reader that later writes would fail without waiting."""
        with self._transaction("BEGIN IMMEDIATE") as connection:
            yield connection

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        try:
            with self._engine.begin() as connection:
                connection.exec_driver_sql(begin)
                yield connection
        except DatabaseError as error:
            # The code's upper bits only narrow it down, as to damage in the index of words.
            advice = ADVICE.get(getattr(error.orig, "sqlite_errorcode", 0) & 0xFF, "")
            raise CannotRun(f"The tracker {self.path} cannot be used: {error.orig}.{advice}") from error

    def _migrate(self, migrations: Path) -> None:
        known = sorted(file.name.partition("_")[0] for file in migrations.glob("versions/[0-9]*.py"))
        with self.reading() as connection:
            version = _version_of(connection)
        if version == known[-1]:
            return
        if version and version not in known:
            raise CannotRun(f"The tracker {self.path} was written by a newer qaloop. Upgrade qaloop.")
        from alembic import command, config  # Slow to import, and seldom needed.

        settings = config.Config()
        settings.set_main_option("script_location", str(migrations).replace("%", "%%"))
        with self.writing() as connection:
            if (version := _version_of(connection)) and version != known[-1]:  # Another may have come first.
                self._back_up(self.path.with_name(f"{self.path.stem}-{version}.backup.db"))
            settings.attributes["connection"] = connection
            command.upgrade(settings, "head")

    def _back_up(self, backup: Path) -> None:
        """Through SQLite: closing another handle on the file would let go of this process's lock."""
        draft = backup.with_suffix(".new")
        draft.unlink(missing_ok=True)
        with self._engine.connect() as connection:
            connection.exec_driver_sql("VACUUM INTO ?", (str(draft),))
        draft.replace(backup)


def checked_sqlite_version() -> str:
    """Raises `CannotRun` where Python's SQLite lacks something that the tracker uses."""
    lacking = (
        [f"version {MIN_SQLITE_VERSION[0]}.{MIN_SQLITE_VERSION[1]} or newer"]
        if sqlite3.sqlite_version_info < MIN_SQLITE_VERSION
        else []
    )
    with closing(sqlite3.connect(":memory:")) as scratch:
        for name, use in _EXTENSIONS.items():
            try:
                scratch.execute(use)
            except sqlite3.OperationalError:
                lacking.append(f"the {name} extension")
    if lacking:
        raise CannotRun(
            f"Python has SQLite {sqlite3.sqlite_version}, and the tracker needs {' and '.join(lacking)}. "
            "Install qaloop with another Python, as by `uv tool install --managed-python`."
        )
    return sqlite3.sqlite_version


def _version_of(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    version: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    return version
