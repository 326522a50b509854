"""The folders of one sandbox."""

import os
import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from qaloop.sandbox.files import FileStamp, stamps_under

NAME_LENGTH = 8


@dataclass(frozen=True)
class Layout:
    folder: Path
    """The only folder that its commands may write to."""
    metadata: Path
    """qaloop's own records and logs of it, which its commands cannot reach."""

    @classmethod
    def of(cls, top: Path, lane: Path, name: str) -> "Layout":
        """All sandboxes' paths are equally long, so that one can replace another, even in a binary."""
        short = re.sub(r"[^a-z0-9]", "-", name.lower())[:NAME_LENGTH].ljust(NAME_LENGTH, "-")
        unique = zlib.crc32(os.fsencode(lane.relative_to(top) / name))
        return cls(top / f"{short}-{unique:08x}", lane / "kept" / name)

    def make(self) -> None:
        self.metadata.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.logs.mkdir(parents=True, exist_ok=True)
        for folder in (self.tree, self.home, self.data, self.pending_stops):
            folder.mkdir(parents=True, exist_ok=True)
        for shared in (self.temp, self.run / "postgresql"):
            shared.mkdir(exist_ok=True)
            shared.chmod(0o1777)  # As root, a database server runs as a user of its own.

    def stamps(
        self, skips: Callable[[os.DirEntry[str]], bool], wants: Callable[[str], bool] = lambda path: True
    ) -> dict[str, FileStamp]:
        """The stamps of the files in the work tree and HOME, by their path from `folder`."""
        return stamps_under(self.folder, skips, wants, within=("tree", "home"))

    @property
    def tree(self) -> Path:
        return self.folder / "tree"

    @property
    def home(self) -> Path:
        return self.folder / "home"

    @property
    def data(self) -> Path:
        return self.folder / "data"

    @property
    def temp(self) -> Path:
        return self.folder / "tmp"

    @property
    def run(self) -> Path:
        return self.folder / "run"

    @property
    def pending_stops(self) -> Path:
        """Holds an empty file for each service whose `stop` command has yet to run."""
        return self.run / "qaloop-owed"

    @property
    def logs(self) -> Path:
        return self.metadata / "logs"
