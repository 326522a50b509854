"""The app's data folder, and the copy of it as seeded."""

import shutil
from pathlib import Path

Stamp = frozenset[tuple[Path, int, int]]


class Data:
    def __init__(self, folder: Path, seeded: Path) -> None:
        self.folder = folder
        self._seeded = seeded

    def empty(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir()

    def keep_as_seeded(self) -> None:
        shutil.rmtree(self._seeded, ignore_errors=True)
        shutil.copytree(self.folder, self._seeded, symlinks=True)

    def restore(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        shutil.copytree(self._seeded, self.folder, symlinks=True)

    def stamp(self) -> Stamp:
        """Differs once anything in the folder has been written."""
        stats = ((path, path.lstat()) for path in self.folder.rglob("*"))
        return frozenset((path, stat.st_size, stat.st_mtime_ns) for path, stat in stats)
