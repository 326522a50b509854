"""Hands what `doctor` has just set up and seeded to the night that follows, which then need not repeat it."""

import os
import time
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Literal

from qaloop.core.record import Record
from qaloop.sandbox.build_cache import BuildCache
from qaloop.sandbox.context import SandboxContext
from qaloop.sandbox.files import FileStamp, copy_exactly, load_record, remove, save_record, stamps_under

FRESH_SECONDS = 3600
"""A seed may write today's date, and a set-up may take the newest packages."""

Step = Literal["setup", "seed"]


class Kept(Record):
    key: str
    """A hash of all that the step depends on."""
    at: float
    folder: str
    """That of the sandbox in which it ran."""
    removed: tuple[str, ...]
    changed_caches: tuple[str, ...]


class Handover:
    """Files in the work tree and HOME go through the build cache. The data is copied, to keep its owners."""

    def __init__(self, context: SandboxContext, cache: BuildCache) -> None:
        self._layout, self._cache = context.layout, cache
        self._folder = context.project.state_folder / "builds" / "doctor"

    def stamps(self) -> dict[str, FileStamp]:
        """Download caches too: a later command has no network to fill them again."""
        return stamps_under(
            self._layout.folder, lambda folder: folder.name == ".git", within=("tree", "home", "tmp")
        )

    def keep(
        self,
        step: Step,
        key: str,
        before: dict[str, FileStamp],
        empty_folders: tuple[str, ...],
        changed_caches: Collection[str] = (),
    ) -> None:
        """`before` are the stamps from when the step began."""
        self._folder.mkdir(exist_ok=True)
        remove(self._folder / step)
        if step == "seed":
            if any(b"\0" in content for _, content in self._data_with(self._layout.folder)):
                return  # A database may hold checksums, so its files cannot be rewritten.
            copy_exactly(self._layout.data, self._folder / "data")
        after = self.stamps()
        made = {path: stamp for path, stamp in after.items() if stamp != before.get(path)}
        self._cache.save(f"cache/doctor-{step}", made, empty_folders)
        self._cache.prune()
        kept = Kept(
            key=key,
            at=time.time(),
            folder=str(self._layout.folder),
            removed=tuple(before.keys() - after.keys()),
            changed_caches=tuple(changed_caches),
        )
        save_record(self._folder / step, kept)

    def find(self, step: Step) -> Kept | None:
        kept = load_record(self._folder / step, Kept)
        return kept if kept and 0 <= time.time() - kept.at < FRESH_SECONDS else None

    def restore(self, step: Step, kept: Kept, older_than_ns: int | None = None) -> bool:
        """False if the files are gone, or do not fit this sandbox."""
        snapshot = self._cache.find(f"cache/doctor-{step}")
        if not (snapshot and self._cache.fits(snapshot)):
            return False
        for path in kept.removed:
            remove(self._layout.folder / path)
        self._cache.restore(snapshot, older_than_ns)
        if step == "seed":
            copy_exactly(self._folder / "data", self._layout.data)
            old, new = os.fsencode(kept.folder), os.fsencode(self._layout.folder)
            for file, content in self._data_with(Path(kept.folder)):
                if file.is_symlink():
                    file.unlink()
                    file.symlink_to(os.fsdecode(content.replace(old, new)))
                else:
                    file.write_bytes(content.replace(old, new))
        return True

    def _data_with(self, folder: Path) -> Iterator[tuple[Path, bytes]]:
        """The files and links of the data folder that name that folder, with their content."""
        for file in (self._layout.data / path for path in stamps_under(self._layout.data)):
            content = os.fsencode(file.readlink()) if file.is_symlink() else file.read_bytes()
            if os.fsencode(folder) in content:
                yield file, content
