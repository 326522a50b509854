"""Makes sure that both commits start on the same data. With other data, every screen would differ."""

import hashlib
import json
import re
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from qaloop.core.errors import CannotRun
from qaloop.core.text import one_line
from qaloop.diff.sides import Side, Sides
from qaloop.sandbox.file_kinds import FileKinds
from qaloop.sandbox.script_finder import DATA_FILES, programs_of, seed_files

MOST_ROWS = 5000
LARGEST_FILE = 5_000_000
UNREADABLE = "unreadable "
_NAMED_AS_SEED = re.compile(r"(^|[/_.-])(seeds?|seeders?|fixtures?)([/_.-]|$)", re.I)

Data = dict[str, list[str]]
"""The values of each column, key or file."""


async def require_same_seed(sides: Sides) -> None:
    """Only a seed that was itself edited is to blame. What edited app code makes of it is a change."""
    if not (edited := _edited_parts(sides)):
        return
    what = f"{', '.join(edited[:5])} changed"
    if any(side.stage.project.config.app.seed for side in (sides.base, sides.head)):
        old, new = _data_of(sides.base), _data_of(sides.head)
        if old == new or not (differing := differing_data(old, new, _data_of(await sides.twin()))):
            return
        what += f", and with it the data ({one_line(', '.join(differing), 200)})"
    raise CannotRun(
        f"Nothing was compared, since the seed differs between the two commits: {what}. "
        "Change the seed in a commit of its own, and compare from that one."
    )


def differing_data(old: Data, new: Data, again: Data) -> list[str]:
    """`again` is from a second run of the old seed. A column that only one has is the schema's doing."""
    differing = []
    for name in sorted(old.keys() | new.keys()):
        file = name.partition(": ")[0]
        if name in old and name in new:
            ours, theirs = old[name], new[name]
            is_steady = ours == again.get(name)
            is_unknown = not is_steady and any(each.startswith(UNREADABLE) for each in ours)
            if ours != theirs and (
                is_steady or is_unknown or len(theirs) != len(ours) == len(again.get(name, ()))
            ):
                differing.append(name)
        elif name == file and (name in again) == (name in old) and again.keys() == old.keys():
            differing.append(name)
    return differing


def _edited_parts(sides: Sides) -> list[str]:
    commits, parts, commands = sides.commits, set[str](), set[str]()
    kinds = FileKinds(sides.head.stage.project.config.fix)
    named = [
        path for path in commits.changed if _NAMED_AS_SEED.search(path) and not kinds.is_among_tests(path)
    ]
    for side, commit in ((sides.base, commits.base), (sides.head, commits.head)):
        app, files, read = side.stage.project.config.app, commits.files(commit), partial(commits.read, commit)
        # Another place for its interpreter is no other seed.
        commands.add(re.sub(r"(?<!\S)/\S*/", "", app.seed or ""))
        programs = programs_of(app, files, read)
        # With no seed command, the app may load such a file as it starts.
        scripts = seed_files(app, files, read) if app.seed else programs
        texts = "\n".join(map(read, scripts))
        loaded = {path for path in commits.changed if path.endswith(DATA_FILES) and Path(path).name in texts}
        parts |= (
            {*(scripts & commits.changed.keys()), *loaded, *named} - programs
            if app.seed
            else loaded & {*named}
        )
    return sorted(parts) + ["app.seed"] * (len(commands) > 1)


def _data_of(side: Side) -> Data:
    data: Data = {}
    for name, path in side.stage.sandbox.data.seeded_files().items():
        if path.is_file() and not (path.is_symlink() or name.endswith(("-wal", "-shm", "-journal"))):
            for part, value in _values_in(path):
                data.setdefault(f"{name}: {part}" if part else name, []).append(side.player.portable(value))
    return data


def _values_in(path: Path) -> Iterator[tuple[str, str]]:
    with path.open("rb") as file:
        content = file.read(LARGEST_FILE)
    yield "", "a file"
    if content.startswith(b"SQLite format 3"):
        with suppress(sqlite3.Error):
            yield from _cells(path)
            return
    with suppress(ValueError, RecursionError):
        yield from list(_leaves(json.loads(content), "$"))
        return
    try:
        lines = content.decode().splitlines()
    except UnicodeDecodeError:
        yield "", UNREADABLE + hashlib.sha256(content).hexdigest()
    else:
        yield from ((f"line {number}", line) for number, line in enumerate(lines[:MOST_ROWS], 1))
        yield "lines", str(len(lines))


def _cells(path: Path) -> list[tuple[str, str]]:
    with TemporaryDirectory() as folder:  # Opening a database may write to it.
        for part in (path, Path(f"{path}-wal")):
            if part.exists():
                shutil.copyfile(part, Path(folder, part.name))
        with closing(sqlite3.connect(Path(folder, path.name))) as database:
            database.text_factory, cells = partial(bytes.decode, errors="replace"), []
            for [table] in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
                quoted = table.replace('"', '""')
                cursor = database.execute(f'SELECT * FROM "{quoted}" LIMIT {MOST_ROWS}')
                columns, rows = [f"{table}.{each[0]}" for each in cursor.description], cursor.fetchall()
                cells += [(table, str(len(rows)))]
                cells += [cell for row in rows for cell in zip(columns, map(str, row), strict=True)]
            return cells


def _leaves(value: object, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        yield f"{path} keys", str(len(value))
        for key, each in value.items():
            yield from _leaves(each, f"{path}.{key}")
    elif isinstance(value, list):
        yield path, str(len(value))
        for each in value:
            yield from _leaves(each, f"{path}[]")
    else:
        yield path, str(value)
