"""Builds and cache folders, kept between sandboxes and nights. Each file's content is stored once."""

import hashlib
import os
import re
import sys
import time
from collections.abc import Mapping
from pathlib import Path

from filelock import FileLock

from qaloop.core.record import Record
from qaloop.sandbox.files import FileStamp, load_record, remove, save_record, stamp_of
from qaloop.sandbox.layout import Layout

_LOCAL = (b"localhost:", b"127.0.0.1:")
_MACH_O = (b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")

BUILDS_KEPT = 16
"""Enough for a bisection of a thousand commits and a night's fixes."""


class Relocation:
    """Swaps a sandbox's folder and ports in a build for placeholders, so that it fits any sandbox."""

    def __init__(self, folder: Path, ports: Mapping[str, int]) -> None:
        """`ports` are those that the build was given. Placeholders keep each length, for binaries' sake."""
        self.width = len(os.fsencode(folder))
        self._ports = {
            b"%d" % port: b"\x00qa\x01%c" % place for place, (_, port) in enumerate(sorted(ports.items()))
        }
        self._folder = os.fsencode(folder)
        self._placeholder = b"/\x01qaloop-sandbox".ljust(self.width, b"\x01")

    def to_portable(self, content: bytes) -> tuple[bytes, frozenset[str]]:
        """The content with placeholders, and its ties: the ports or paths that could not be replaced.

        A number that is not part of an address may be the port or not, so it is left.
        """
        if sys.platform == "darwin" and content.startswith(_MACH_O):  # A change would break its signature.
            own = (self._folder, *self._ports)
            return content, frozenset(os.fsdecode(each) for each in own if each in content)
        content = content.replace(self._folder, self._placeholder)
        ties = set()
        for port, placeholder in self._ports.items():
            if port in content:
                for host in _LOCAL:
                    content = content.replace(host + port, host + placeholder)
                if re.search(rb"(?<![\w.])%s(?!\w)" % port, content):
                    ties.add(port.decode())
        return content, frozenset(ties)

    def to_local(self, content: bytes) -> bytes:
        for port, placeholder in self._ports.items():
            for host in _LOCAL:
                content = content.replace(host + placeholder, host + port)
        return content.replace(self._placeholder, self._folder)

    def fits(self, ties: frozenset[str]) -> bool:
        """Whether a file with those ties can be used in this sandbox."""
        return ties <= {os.fsdecode(each) for each in (self._folder, *self._ports)}


class CachedFile(Record):
    content: str
    """The name of its blob."""
    mode: int
    is_link: bool
    written_ns: int
    ties: frozenset[str]


class Snapshot(Record):
    files: dict[str, CachedFile]
    folders: tuple[str, ...] = ()


class _Index(Record):
    """What a sandbox's files held when last read or written, so that they need not be read again."""

    files: dict[str, tuple[FileStamp, CachedFile]] = {}


class BuildCache:
    def __init__(self, folder: Path, layout: Layout, relocation: Relocation) -> None:
        self._folder, self._top, self._relocation = folder, layout.folder, relocation
        self._index_file = layout.metadata / "known.json"
        for part in ("blobs", "build", "cache", "locks"):
            (folder / part).mkdir(parents=True, exist_ok=True)
        self._lock = FileLock(folder / "locks" / "store")

    def build_lock(self, key: str) -> FileLock:
        return FileLock(self._folder / "locks" / key[:2])

    def save(self, name: str, stamps: Mapping[str, FileStamp], folders: tuple[str, ...] = ()) -> None:
        """`name` is `build/KEY` or `cache/KEY`."""
        with self._lock:
            index = (load_record(self._index_file, _Index) or _Index()).files
            for path, stamp in stamps.items():
                if (
                    path not in index
                    or index[path][0] != stamp
                    or not self._blob(index[path][1].content).exists()
                ):
                    index[path] = stamp, self._store_file(self._top / path)
            snapshot = Snapshot(files={path: index[path][1] for path in stamps}, folders=folders)
            save_record(self._folder / name, snapshot)
            save_record(self._index_file, _Index(files=index))

    def find(self, name: str) -> Snapshot | None:
        with self._lock:
            snapshot = load_record(self._folder / name, Snapshot)
            if not snapshot or not all(self._blob(file.content).exists() for file in snapshot.files.values()):
                return None
            (self._folder / name).touch()  # The least recently used goes first.
            return snapshot

    def fits(self, snapshot: Snapshot) -> bool:
        return all(self._relocation.fits(file.ties) for file in snapshot.files.values())

    def restore(self, snapshot: Snapshot, older_than_ns: int | None = None) -> None:
        """Writes the files. Build tools go by dates: a build must look new, a cache older than sources."""
        now = time.time_ns()
        with self._lock:
            index = (load_record(self._index_file, _Index) or _Index()).files
            for folder in snapshot.folders:
                (self._top / folder).mkdir(parents=True, exist_ok=True)
            for path, file in snapshot.files.items():
                place = self._top / path
                stamp = stamp_of(place.lstat()) if os.path.lexists(place) else None
                if path in index and index[path][0] == stamp and index[path][1].content == file.content:
                    continue
                self._restore_file(
                    place, file, now if older_than_ns is None else min(file.written_ns, older_than_ns)
                )
                index[path] = stamp_of(place.lstat()), file
            save_record(self._index_file, _Index(files=index))

    def prune(self) -> None:
        with self._lock:
            builds = sorted((self._folder / "build").iterdir(), key=lambda file: file.stat().st_mtime_ns)
            for old in builds[:-BUILDS_KEPT]:
                old.unlink()
            snapshots = (
                load_record(file, Snapshot) for file in (*builds, *(self._folder / "cache").iterdir())
            )
            used = {file.content for each in snapshots if each for file in each.files.values()}
            for blob in (self._folder / "blobs").iterdir():
                if blob.name not in used:
                    blob.unlink()

    def _store_file(self, place: Path) -> CachedFile:
        stat, is_link = place.lstat(), place.is_symlink()
        content, ties = self._relocation.to_portable(
            os.fsencode(place.readlink()) if is_link else place.read_bytes()
        )
        name = hashlib.sha256(content).hexdigest()
        if not self._blob(name).exists():
            self._blob("draft").write_bytes(content)
            self._blob("draft").replace(self._blob(name))
        return CachedFile(
            content=name, mode=stat.st_mode & 0o777, is_link=is_link, written_ns=stat.st_mtime_ns, ties=ties
        )

    def _restore_file(self, place: Path, file: CachedFile, written_ns: int) -> None:
        content = self._relocation.to_local(self._blob(file.content).read_bytes())
        remove(place)
        place.parent.mkdir(parents=True, exist_ok=True)
        if file.is_link:
            place.symlink_to(os.fsdecode(content))
        else:
            place.write_bytes(content)
            place.chmod(file.mode)
            os.utime(place, ns=(written_ns, written_ns))

    def _blob(self, name: str) -> Path:
        return self._folder / "blobs" / name
