"""The SQLite file: transactions, and bringing its schema up to date."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, NullPool, create_engine, inspect, text
from sqlalchemy.exc import DatabaseError

from qaloop.core.assets import asset_folder
from qaloop.core.errors import CannotRun

BUSY_SECONDS = 30
_DAMAGED = " Restore it from a backup, or move it away to begin a new one."
ADVICE = {
    "SQLITE_CORRUPT": _DAMAGED,
    "SQLITE_NOTADB": _DAMAGED,
    "SQLITE_FULL": " Free some space; what was stored before is safe.",
    "SQLITE_BUSY": " Another program holds it open for writing. Close that, and try again.",
}


class Database:
    """It keeps SQLite's rollback journal: WAL has a corruption race in the versions that systems ship."""

    def __init__(self, path: Path, migrations: Path | None = None) -> None:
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
            advice = ADVICE.get(getattr(error.orig, "sqlite_errorname", ""), "")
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


def _version_of(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    version: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    return version
