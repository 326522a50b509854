"""The app's data and the copy of it as seeded: the data folder, and what lies beside the code or in HOME."""

import os
import re
import shutil
from collections.abc import Collection, Iterable
from pathlib import Path

from qaloop.core.record import Record
from qaloop.sandbox.files import FileStamp, copy_exactly, load_record, remove, save_record, stamps_under
from qaloop.sandbox.layout import Layout

DataStamp = frozenset[tuple[str, FileStamp]]

_LOOKS_LIKE_DATA = re.compile(
    r"^home/"
    r"|\.(db|sqlite3?|duckdb|json|jsonl|ndjson|csv|tsv|txt|dat|pickle|pkl|rdb)(-wal|-shm|-journal)?$"
    r"|/(\.?data|instance|media|storage|uploads?|sessions|flask_session)/(?!.*\.(py|[cm]?[jt]sx?|rb|php|rs|go)$)"
)
_TOOLS_OWN = frozenset(
    [
        "node_modules",
        "__pycache__",
        "target",
        "vendor",
        ".git",
        ".cache",
        "Caches",
        ".npm",
        ".yarn",
        "pnpm",
        ".bun",
        ".cargo",
        ".m2",
        ".gradle",
        "go",
        ".next",
        ".nuxt",
        ".svelte-kit",
        ".angular",
        ".astro",
        ".vite",
        ".turbo",
        ".parcel-cache",
        ".mypy_cache",
        ".tox",
    ]
)
"""Putting back a dev server's caches would make every start a cold one."""


class _Use(Record):
    at_start: dict[str, FileStamp] | None = None
    """While the app runs."""
    written: frozenset[str] = frozenset()


class AppData:
    def __init__(self, layout: Layout, cache: Collection[str]) -> None:
        self.folder = layout.data
        self._layout = layout
        self._cache = {str(layout.folder / folder) for folder in cache}
        self._seeded = layout.kept / "seeded"
        self._seeded_beside = layout.kept / "seeded-beside"
        self._use_file = layout.kept / "use.json"
        self._before_seed: dict[str, FileStamp] = {}

    def empty(self) -> None:
        remove(self.folder)
        self.folder.mkdir()
        remove(self._use_file)
        self._before_seed = self._layout.stamps(self._skips)

    def keep_as_seeded(self) -> None:
        copy_exactly(self.folder, self._seeded)
        remove(self._seeded_beside)
        now = self._layout.stamps(self._skips)
        kept = (
            path for path in now if _LOOKS_LIKE_DATA.search(path) or now[path] != self._before_seed.get(path)
        )
        _mirror(kept, self._layout.folder, self._seeded_beside)

    def restore(self, after_checkout: bool = False) -> None:
        """Outside the data folder, only what the app wrote is put back: a fixer's edits stay."""
        if self._seeded.exists():
            copy_exactly(self._seeded, self.folder)
        reverted = stamps_under(self._seeded_beside) if after_checkout else {}
        # A copied database comes with its log of late rows, which does not fit the database as seeded.
        logs = (f"{path}-wal" for path in reverted if path.endswith((".db", ".sqlite", ".sqlite3")))
        _mirror({*self._written(), *reverted, *logs}, self._seeded_beside, self._layout.folder)
        remove(self._use_file)

    def begin_use(self) -> None:
        """From here to `end_use`, what changes is the app's doing."""
        save_record(self._use_file, _Use(at_start=self._beside(), written=self._written()))

    def end_use(self) -> None:
        save_record(self._use_file, _Use(written=self._written()))

    def stamp(self) -> DataStamp:
        """Differs once any of it has been written."""
        return frozenset((*stamps_under(self.folder).items(), *self._beside().items()))

    def _written(self) -> frozenset[str]:
        use = load_record(self._use_file, _Use) or _Use()
        if use.at_start is None:
            return use.written
        now = self._beside()
        return use.written | {
            path for path in {*use.at_start, *now} if use.at_start.get(path) != now.get(path)
        }

    def _beside(self) -> dict[str, FileStamp]:
        seeded = stamps_under(self._seeded_beside)
        return self._layout.stamps(
            self._skips, lambda path: path in seeded or bool(_LOOKS_LIKE_DATA.search(path))
        )

    def _skips(self, folder: os.DirEntry[str]) -> bool:
        return folder.name in _TOOLS_OWN or folder.path in self._cache or Path(folder, "pyvenv.cfg").exists()


def _mirror(paths: Iterable[str], origin: Path, destination: Path) -> None:
    for path in paths:
        remove(destination / path)
        if os.path.lexists(origin / path):
            (destination / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(origin / path, destination / path, follow_symlinks=False)
