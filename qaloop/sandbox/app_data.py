"""The app's data, and restoring it as seeded: the data folder, and files in the work tree or in HOME."""

import os
import re
import shutil
from collections.abc import Collection, Iterable
from pathlib import Path

from qaloop.core.errors import CannotRun
from qaloop.core.record import Record
from qaloop.sandbox.files import FileStamp, copy_exactly, load_record, remove, save_record, stamps_under
from qaloop.sandbox.layout import Layout

DataStamp = frozenset[tuple[str, FileStamp]]

_LOOKS_LIKE_DATA = re.compile(
    r"^home/"
    r"|\.(?i:db|sqlite3?|duckdb|json|jsonl|ndjson|csv|tsv|txt|dat|pickle|pkl|rdb)(-wal|-shm|-journal)?$"
    r"|/(\.?data|instance|media|storage|uploads?|sessions|flask_session)/(?!.*\.(py|[cm]?[jt]sx?|rb|php|rs|go)$)"
)
_TOOL_FOLDERS = {
    "node_modules", "__pycache__", "target", "vendor", ".git", ".cache", "Caches", ".npm", ".yarn", "pnpm",
    ".bun", ".cargo", ".m2", ".gradle", "go", ".next", ".nuxt", ".svelte-kit", ".angular", ".astro",
    ".vite", ".turbo", ".parcel-cache", ".mypy_cache", ".tox",
}  # fmt: skip
"""Never restored: putting back a dev server's caches would make every start a cold one."""


class _AppWrites(Record):
    at_start: dict[str, FileStamp] | None = None
    """The stamps from when the app started. None unless it runs."""
    written: frozenset[str] = frozenset()


class AppData:
    def __init__(self, layout: Layout, cache: Collection[str], is_spare: bool = False) -> None:
        self.folder = layout.data
        self._layout = layout
        self._cache = {str(layout.folder / folder) for folder in cache}
        self._seeded = layout.metadata / "seeded"
        self._seeded_strays = layout.metadata / "seeded-beside"
        self._seed_writes_file = layout.metadata / "seeded.json"
        self._checkpoint = layout.metadata / "checkpoint"
        self._checkpoint_strays: frozenset[str] = frozenset()
        self._writes_file = layout.metadata / ("use-next.json" if is_spare else "use.json")
        self._before_seed: dict[str, FileStamp] = {}

    def empty(self) -> None:
        remove(self.folder)
        self.folder.mkdir()
        remove(self._writes_file)
        self._before_seed = self._layout.stamps(self._skips)

    def save_as_seeded(self) -> None:
        copy_exactly(self.folder, self._seeded)
        remove(self._seeded_strays)
        now = self._layout.stamps(self._skips)
        made = frozenset(path for path in now if now[path] != self._before_seed.get(path))
        _mirror({*made, *filter(_LOOKS_LIKE_DATA.search, now)}, self._layout.folder, self._seeded_strays)
        save_record(self._seed_writes_file, _AppWrites(written=made))

    def seeded_files(self) -> dict[str, Path]:
        """What the seed has written, by name."""
        made = (load_record(self._seed_writes_file, _AppWrites) or _AppWrites()).written
        return {
            **{name.removeprefix("tree/"): self._seeded_strays / name for name in made},
            **{name: self._seeded / name for name in stamps_under(self._seeded)},
        }

    def restore(self, after_checkout: bool = False) -> None:
        """Puts the data back as seeded. Outside the data folder, a fixer's edits stay."""
        if self._seeded.exists():
            copy_exactly(self._seeded, self.folder)
        reverted = stamps_under(self._seeded_strays) if after_checkout else {}
        # A copied database comes with its write-ahead log, which does not fit the database as seeded.
        logs = (f"{path}-wal" for path in reverted if path.lower().endswith((".db", ".sqlite", ".sqlite3")))
        _mirror({*self._written(), *reverted, *logs}, self._seeded_strays, self._layout.folder)
        remove(self._writes_file)

    def save_checkpoint(self) -> bool:
        """Copies the data while the app runs. False if it was written meanwhile: the copy may be torn."""
        before, self._checkpoint_strays = self.stamp(), self._written()
        remove(self._checkpoint)
        try:
            copy_exactly(self.folder, self._checkpoint / "data")
            _mirror(self._checkpoint_strays, self._layout.folder, self._checkpoint)
        except (CannotRun, OSError):
            return False
        return self.stamp() == before

    def restore_checkpoint(self) -> None:
        copy_exactly(self._checkpoint / "data", self.folder)
        _mirror(self._written() - self._checkpoint_strays, self._seeded_strays, self._layout.folder)
        _mirror(self._checkpoint_strays, self._checkpoint, self._layout.folder)
        save_record(self._writes_file, _AppWrites(written=self._checkpoint_strays))

    def note_copy_of(self, other: "AppData") -> None:
        save_record(self._writes_file, _AppWrites(written=other._written()))

    def restore_like(self, other: "AppData", from_checkpoint: bool) -> None:
        self._checkpoint_strays = other._checkpoint_strays
        if from_checkpoint:
            self.restore_checkpoint()
        else:
            self.restore()

    def swap_with(self, other: "AppData") -> None:
        """After their folders have swapped names."""
        ours, theirs = (load_record(each._writes_file, _AppWrites) or _AppWrites() for each in (self, other))
        save_record(self._writes_file, theirs)
        save_record(other._writes_file, ours)

    def start_tracking(self) -> None:
        """Until `stop_tracking`, any change to a data file counts as the app's write."""
        save_record(self._writes_file, _AppWrites(at_start=self._stray_data(), written=self._written()))

    def stop_tracking(self) -> None:
        save_record(self._writes_file, _AppWrites(written=self._written()))

    def stamp(self) -> DataStamp:
        """A value that changes whenever any of the data is written."""
        return frozenset((*stamps_under(self.folder).items(), *self._stray_data().items()))

    def _written(self) -> frozenset[str]:
        writes = load_record(self._writes_file, _AppWrites) or _AppWrites()
        if writes.at_start is None:
            return writes.written
        now = self._stray_data()
        return writes.written | {
            path for path in {*writes.at_start, *now} if writes.at_start.get(path) != now.get(path)
        }

    def _stray_data(self) -> dict[str, FileStamp]:
        """The stamps of the files outside the data folder that were seeded or look like data."""
        seeded = stamps_under(self._seeded_strays)
        return self._layout.stamps(
            self._skips, lambda path: path in seeded or bool(_LOOKS_LIKE_DATA.search(path))
        )

    def _skips(self, folder: os.DirEntry[str]) -> bool:
        return (
            folder.name in _TOOL_FOLDERS or folder.path in self._cache or Path(folder, "pyvenv.cfg").exists()
        )


def _mirror(paths: Iterable[str], origin: Path, destination: Path) -> None:
    for path in paths:
        remove(destination / path)
        if os.path.lexists(origin / path):
            (destination / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(origin / path, destination / path, follow_symlinks=False)
