"""Builds bake in their own folder and ports. Stored without them, a build fits any sandbox."""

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
    def __init__(self, folder: Path, ports: Mapping[str, int]) -> None:
        """`ports` are those that the build was told of.

        Stand-ins keep each length, so binaries stay whole.
        """
        self.width = len(os.fsencode(folder))
        self._ports = {
            b"%d" % port: b"\x00qa\x01%c" % place for place, (_, port) in enumerate(sorted(ports.items()))
        }
        self._folder = os.fsencode(folder)
        self._stand_in = b"/\x01qaloop-sandbox".ljust(self.width, b"\x01")

    def general(self, content: bytes) -> tuple[bytes, frozenset[str]]:
        """With what it is still tied to: a port that is not part of an address may be any number."""
        if sys.platform == "darwin" and content.startswith(_MACH_O):  # A change would break its signature.
            own = (self._folder, *self._ports)
            return content, frozenset(os.fsdecode(each) for each in own if each in content)
        content = content.replace(self._folder, self._stand_in)
        ties = set()
        for port, stand_in in self._ports.items():
            if port in content:
                for host in _LOCAL:
                    content = content.replace(host + port, host + stand_in)
                if re.search(rb"(?<![\w.])%s(?!\w)" % port, content):
                    ties.add(port.decode())
        return content, frozenset(ties)

    def particular(self, content: bytes) -> bytes:
        for port, stand_in in self._ports.items():
            for host in _LOCAL:
                content = content.replace(host + stand_in, host + port)
        return content.replace(self._stand_in, self._folder)

    def fits(self, ties: frozenset[str]) -> bool:
        return ties <= {os.fsdecode(each) for each in (self._folder, *self._ports)}


class File(Record):
    content: str
    """The name of its blob."""
    mode: int
    is_link: bool
    written_ns: int
    ties: frozenset[str]


class Snapshot(Record):
    files: dict[str, File]
    folders: tuple[str, ...] = ()


class _Known(Record):
    """What a sandbox's files held when last read or written, so that they need not be read again."""

    files: dict[str, tuple[FileStamp, File]] = {}


class Store:
    def __init__(self, folder: Path, layout: Layout, relocation: Relocation) -> None:
        self._folder, self._top, self._relocation = folder, layout.folder, relocation
        self._known_file = layout.kept / "known.json"
        for part in ("blobs", "build", "cache", "locks"):
            (folder / part).mkdir(parents=True, exist_ok=True)
        self._lock = FileLock(folder / "locks" / "store")

    def building(self, key: str) -> FileLock:
        return FileLock(self._folder / "locks" / key[:2])

    def save(self, name: str, stamps: Mapping[str, FileStamp], folders: tuple[str, ...] = ()) -> None:
        """`name` is `build/KEY` or `cache/KEY`."""
        with self._lock:
            known = (load_record(self._known_file, _Known) or _Known()).files
            for path, stamp in stamps.items():
                if (
                    path not in known
                    or known[path][0] != stamp
                    or not self._blob(known[path][1].content).exists()
                ):
                    known[path] = stamp, self._take(self._top / path)
            snapshot = Snapshot(files={path: known[path][1] for path in stamps}, folders=folders)
            save_record(self._folder / name, snapshot)
            save_record(self._known_file, _Known(files=known))

    def find(self, name: str) -> Snapshot | None:
        with self._lock:
            snapshot = load_record(self._folder / name, Snapshot)
            if not snapshot or not all(self._blob(file.content).exists() for file in snapshot.files.values()):
                return None
            (self._folder / name).touch()  # The least recently used goes first.
            return snapshot

    def restore(self, snapshot: Snapshot, older_than_ns: int | None = None) -> None:
        """Build tools go by dates. A build must look as new as its sources, a cache older than them."""
        now = time.time_ns()
        with self._lock:
            known = (load_record(self._known_file, _Known) or _Known()).files
            for folder in snapshot.folders:
                (self._top / folder).mkdir(parents=True, exist_ok=True)
            for path, file in snapshot.files.items():
                place = self._top / path
                stamp = stamp_of(place.lstat()) if os.path.lexists(place) else None
                if path in known and known[path][0] == stamp and known[path][1].content == file.content:
                    continue
                self._put(place, file, now if older_than_ns is None else min(file.written_ns, older_than_ns))
                known[path] = stamp_of(place.lstat()), file
            save_record(self._known_file, _Known(files=known))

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

    def _take(self, place: Path) -> File:
        stat, is_link = place.lstat(), place.is_symlink()
        content, ties = self._relocation.general(
            os.fsencode(place.readlink()) if is_link else place.read_bytes()
        )
        name = hashlib.sha256(content).hexdigest()
        if not self._blob(name).exists():
            self._blob("draft").write_bytes(content)
            self._blob("draft").replace(self._blob(name))
        return File(
            content=name, mode=stat.st_mode & 0o777, is_link=is_link, written_ns=stat.st_mtime_ns, ties=ties
        )

    def _put(self, place: Path, file: File, written_ns: int) -> None:
        content = self._relocation.particular(self._blob(file.content).read_bytes())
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
