"""Which of the app's code each night reached."""

from collections.abc import Iterable

from sqlalchemy import delete, func, insert, select, update

from qaloop.core.code import FileReach, NightReach
from qaloop.tracker.database import Database
from qaloop.tracker.schema import code_files, nights

NIGHTS_IN_DETAIL = 7
"""Of earlier nights only the counts are kept."""


class Code:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, night: int, files: Iterable[FileReach]) -> None:
        """Joins them with what other rounds of that night have stored."""
        with self._database.writing() as connection:
            for file in files:
                key = (code_files.c.night == night, code_files.c.file == file.outline.file)
                outline, reached = file.outline, file.reached
                if stored := connection.scalar(select(code_files.c.detail).where(*key)):
                    earlier = FileReach.model_validate_json(stored)
                    outline, reached = earlier.outline.joined(outline), earlier.reached | reached
                connection.execute(delete(code_files).where(*key))
                row = insert(code_files).values(
                    night=night,
                    file=outline.file,
                    pieces=len(outline.positions),
                    reached=len(reached),
                    detail=FileReach(outline=outline, reached=reached).model_dump_json(),
                )
                connection.execute(row)

    def files(self, night: int) -> list[FileReach]:
        query = select(code_files.c.detail).where(code_files.c.night == night).order_by(code_files.c.file)
        with self._database.reading() as connection:
            return [FileReach.model_validate_json(each) for each in connection.scalars(query) if each]

    def names(self, night: int) -> set[str]:
        with self._database.reading() as connection:
            return set(connection.scalars(select(code_files.c.file).where(code_files.c.night == night)))

    def by_night(self) -> list[NightReach]:
        """Oldest first, and only those that measured anything."""
        query = select(code_files.c.night, func.sum(code_files.c.pieces), func.sum(code_files.c.reached))
        with self._database.reading() as connection:
            rows = connection.execute(query.group_by(code_files.c.night).order_by(code_files.c.night)).all()
        return [NightReach(night=night, pieces=pieces, reached=reached) for night, pieces, reached in rows]

    def commit_before(self, night: int) -> str | None:
        """That of the last night that measured anything."""
        query = select(nights.c.commit).where(
            nights.c.id < night, nights.c.id.in_(select(code_files.c.night))
        )
        with self._database.reading() as connection:
            commit: str | None = connection.scalar(query.order_by(nights.c.id.desc()).limit(1))
        return commit

    def forget_old_details(self) -> None:
        recent = select(code_files.c.night).distinct().order_by(code_files.c.night.desc())
        is_old = code_files.c.night.not_in(recent.limit(NIGHTS_IN_DETAIL))
        with self._database.writing() as connection:
            connection.execute(update(code_files).where(is_old, code_files.c.detail != "").values(detail=""))
