"""Says where a traceback's exception was raised, in words that outlast sandboxes, edits and values."""

import re
from collections.abc import Collection
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path, PurePosixPath

from qaloop.core.signals import Raised
from qaloop.core.text import one_line
from qaloop.engine.tracebacks import Frame, Traceback

LONGEST_CODE = 200
"""A longer line is minified, and changes with each build."""
_PACKAGES = re.compile(r".*(?:^|/)(?:site-packages|dist-packages|node_modules|gems|vendor|pkg/mod)/")
_RUNTIME = re.compile(r"^(?:node:|<|java/|jdk/|sun/|$)|/lib/(?:python|ruby/)\d|/go[\d.-]*/src/")
_VERSION = re.compile(r"[-@]v?\d+\.\d[^/]*(?=/)")
_SCHEME = re.compile(r"^(?:file://|webpack(?:-internal)?://.*?/\./)|\?.*")
_HASH = re.compile(r"[.-](?=[\w-]*\d)\w{8,}(?=\.[cm]?js$)")
_COUNTER = re.compile(r"(?<=\$)\d+|(?<=\.func)\d+|(?<=__)\d+(?:_\d+)?|(?<=\|)\d+_\d+| \[as \w+\]")
"""Compilers number closures, so a new one renames those after it."""


class Sources:
    """The project's files. `tracked` are their paths from `top`."""

    def __init__(self, top: Path, tracked: Collection[str]) -> None:
        self._top, self._tracked = top.resolve(), tracked

    def raised(self, traceback: Traceback) -> Raised:
        """In the innermost frame of the project's own code, or else of a package. The first cause wins."""
        frames = [(stack, frame) for stack in traceback.chain for frame in stack.frames]
        for stack, frame in frames:
            if file := self._own(frame):
                code = self._code(file, frame.line)
                return Raised(
                    type=stack.type, message=stack.message, file=file, function=_function(frame), code=code
                )
        outside = (each for each in frames if not _RUNTIME.search(each[1].file))
        stack, frame = next(outside, frames[0])
        return Raised(type=stack.type, message=stack.message, file=_foreign(frame), function=_function(frame))

    def _own(self, frame: Frame) -> str | None:
        path = PurePosixPath(_SCHEME.sub("", frame.file))
        if path.is_absolute():
            path = PurePosixPath(Path(path).resolve())
            inside = str(path.relative_to(self._top)) if path.is_relative_to(self._top) else None
        else:  # From the server's own folder, or from a JVM's source root.
            fits = (each for each in self._by_name.get(path.name, ()) if f"/{each}".endswith(f"/{path}"))
            inside = min(fits, key=lambda each: (len(each), each), default=None)
        return _HASH.sub("", inside) if inside and not _PACKAGES.match(inside) else None

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for path in self._tracked:
            names.setdefault(path.rpartition("/")[2], []).append(path)
        return names

    def _code(self, file: str, number: int) -> str:
        """Tells apart two faults of one function, and handlers that have no name."""
        path = (self._top / file).resolve()
        with suppress(OSError):
            if number and path.is_relative_to(self._top) and path.is_file():  # The app may have made a link.
                with path.open(errors="replace") as lines:
                    line = next(islice(lines, number - 1, None), "")
                return one_line(line) if len(line) <= LONGEST_CODE else ""
        return ""


def _function(frame: Frame) -> str:
    return _COUNTER.sub("", frame.function).strip()


def _foreign(frame: Frame) -> str:
    """Without the folder that it is installed in, or its version."""
    path, count = _PACKAGES.subn("", _SCHEME.sub("", frame.file))
    return _VERSION.sub("", path if count or not path.startswith("/") else "/".join(path.split("/")[-2:]))
