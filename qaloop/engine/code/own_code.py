"""Which files are the project's own code, and what each is called."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from pathlib import Path

INSTALLED = frozenset({"node_modules", "site-packages", "dist-packages", "bower_components"})
VENDORED = frozenset({"vendor", "vendors", "vendored", "_vendor", "third_party", "third-party", ".yarn"})
SCRIPTS = (".js", ".mjs", ".cjs", ".jsx")
SOURCES = (*SCRIPTS, ".ts", ".mts", ".tsx", ".vue", ".svelte", ".py")
TEMPLATES = (
    *(".html", ".htm", ".jinja", ".jinja2", ".j2", ".njk", ".ejs", ".hbs", ".mustache"),
    *(".erb", ".php", ".twig", ".tmpl", ".liquid", ".cshtml", ".astro"),
)
LARGEST_TEMPLATE = 500_000
ANCHORS = 5
SHORTEST_ANCHOR = 20


@dataclass(frozen=True)
class Origin:
    """Where a script's text is kept."""

    path: Path
    lines_before: int = 0


class OwnCode:
    def __init__(
        self,
        root: Path,
        tracked: Iterable[str] | None,
        packages: Sequence[str],
        installations: Sequence[Path],
    ) -> None:
        """`tracked` is None without git. `installations` may hold packages that the app uses."""
        self.root = root.resolve()
        self._tracked = None if tracked is None else frozenset(tracked)
        self._installations = installations
        spellings = (each for name in packages for each in (name, name.replace(".", "/").replace("-", "_")))
        self.packages = tuple(dict.fromkeys(each.strip("/").lower() for each in spellings))
        """As paths from the folder in which they are installed."""

    def name_of(self, path: Path) -> str | None:
        """Its path from the project's root, or from where its package is installed. None if it is not own."""
        is_inside = path.is_relative_to(self.root)
        parts = path.relative_to(self.root).parts if is_inside else path.parts
        return self.name_of_parts(parts) if is_inside or INSTALLED.intersection(parts) else None

    def name_of_parts(self, parts: Sequence[str]) -> str | None:
        within = list(takewhile(lambda part: part not in INSTALLED, reversed(parts)))[::-1]
        name = "/".join(within)
        if len(within) == len(parts):
            is_a_copy = name.endswith(".min.js") and self.is_tracked(name)
            return None if is_a_copy or VENDORED.intersection(parts) else name
        if name.endswith(".min.js") and "node_modules" not in parts:  # Only on npm is that a package's build.
            return None
        for package in self.packages:
            is_in_it = f"{name.lower()}/".startswith((f"{package}/", f"{package}.py/"))
            if is_in_it and not VENDORED.intersection(within[package.count("/") + 1 :]):
                return name
        return None

    def is_tracked(self, name: str) -> bool:
        return name in self._tracked if self._tracked is not None else (self.root / name).is_file()

    def is_source(self, name: str) -> bool:
        """As against what a build made."""
        return self.is_tracked(name) or (name in self.files and not (self.root / name).exists())

    @cached_property
    def files(self) -> dict[str, Path]:
        """Own sources and templates, built ones too, by name."""
        places = [
            folder / each for folder in self._package_folders if self.packages for each in self.packages
        ]
        modules = [module for place in places if (module := Path(f"{place}.py")).is_file()]
        paths = (*self._project[0], *modules, *(path for place in places for path in _walk(place)[0]))
        return {name: path for path in paths if (name := self.name_of(path))}

    def source_named(self, parts: Sequence[str]) -> str | None:
        """The own file whose path ends most like that."""
        candidates = self._by_base_name.get(parts[-1], ())
        best = max(candidates, key=lambda name: _overlap(name.split("/"), parts), default=None)
        # In `webpack/runtime/index.js`, the base name alone says nothing.
        is_alike = best and _overlap(best.split("/"), parts) >= min(2, len(parts), best.count("/") + 1)
        return best if is_alike else None

    def find_script(self, text: str, address: Sequence[str]) -> Origin | None:
        """The file that a server sent, own or not. `address` is the parts of its URL's path."""
        content = text.encode(errors="replace")

        def among(by_size: dict[int, list[Path]]) -> Origin | None:
            same = [path for path in by_size.get(len(content), ()) if read(path) == content]
            return Origin(max(same, key=lambda path: _overlap(path.parts, address))) if same else None

        return among(self._own_scripts) or among(self._installed_scripts)

    def find_inline(self, text: str) -> Origin | None:
        """The template that holds a script. The server may have filled in parts, so it goes by long lines."""
        return _search(text, self._own_texts) or _search(text, self._installed_texts)

    def find_generated(self, text: str) -> Origin | None:
        """The template from which an installed package made a whole script."""
        texts = self._installed_texts
        return _search(text, {path: texts[path] for path in texts if path.suffix in SCRIPTS})

    @cached_property
    def _project(self) -> tuple[list[Path], list[Path]]:
        return _walk(self.root)

    @cached_property
    def _package_folders(self) -> list[Path]:
        folders = list(self._project[1])
        for path in self._installations:
            folders += [each for each in (path, *path.parents) if each.name in INSTALLED][-1:]
            folders += [*path.glob("lib/python*/*-packages"), *path.glob("node_modules")]
        return list(dict.fromkeys(folder.resolve() for folder in folders))

    @cached_property
    def _installed(self) -> list[Path]:
        folders, files = list(self._package_folders), []
        for folder in folders:
            found, nested = _walk(folder, (*SCRIPTS, *TEMPLATES))
            files += found
            folders += nested
        return files

    @cached_property
    def _by_base_name(self) -> dict[str, list[str]]:
        names = defaultdict(list)
        for name in sorted(self.files, key=lambda name: (not self.is_tracked(name), len(name), name)):
            names[name.rpartition("/")[2]].append(name)
        return names

    @cached_property
    def _own_scripts(self) -> dict[int, list[Path]]:
        return _by_size(dict.fromkeys([*self._tracked_first, *self._project[0]]))

    @cached_property
    def _installed_scripts(self) -> dict[int, list[Path]]:
        return _by_size(self._installed)

    @cached_property
    def _own_texts(self) -> dict[Path, bytes]:
        return _texts(sorted(self._tracked_first, key=lambda path: path.suffix not in TEMPLATES))

    @cached_property
    def _installed_texts(self) -> dict[Path, bytes]:
        return _texts(
            path for path in self._installed if path.suffix in TEMPLATES or "templates" in path.parts
        )

    @property
    def _tracked_first(self) -> list[Path]:
        """A build may have copied a source file."""
        return [self.files[name] for name in sorted(self.files, key=lambda name: not self.is_tracked(name))]


def read(path: Path) -> bytes:
    try:
        return path.read_bytes() if path.is_file() else b""
    except OSError:
        return b""


def _walk(top: Path, suffixes: tuple[str, ...] = (*SOURCES, *TEMPLATES)) -> tuple[list[Path], list[Path]]:
    """The files, and the folders of installed packages, which it does not enter."""
    files: list[Path] = []
    installed: list[Path] = []
    for folder, folders, names in os.walk(top):
        if "pyvenv.cfg" in names:
            installed += Path(folder).glob("lib/python*/site-packages")
            folders.clear()
            continue
        installed += [Path(folder, name) for name in folders if name in INSTALLED]
        folders[:] = sorted(set(folders) - INSTALLED - {".git", ".qaloop", "__pycache__"})
        files += [Path(folder, name) for name in sorted(names) if name.endswith(suffixes)]
    return files, installed


def _sized(paths: Iterable[Path]) -> Iterator[tuple[Path, int]]:
    for path in paths:
        with suppress(OSError):
            yield path, path.stat().st_size


def _by_size(paths: Iterable[Path]) -> dict[int, list[Path]]:
    found = defaultdict(list)
    for path, size in _sized(path for path in paths if path.suffix in SCRIPTS):
        found[size].append(path)
    return found


def _texts(paths: Iterable[Path]) -> dict[Path, bytes]:
    return {path: read(path) for path, size in _sized(paths) if size <= LARGEST_TEMPLATE}


def _search(text: str, files: dict[Path, bytes]) -> Origin | None:
    lines = sorted(enumerate(map(str.strip, text.split("\n"))), key=lambda each: -len(each[1]))
    for number, anchor in [(0, text), *(each for each in lines[:ANCHORS] if len(each[1]) >= SHORTEST_ANCHOR)]:
        wanted = anchor.encode(errors="replace")
        for path, content in files.items():
            if (at := content.find(wanted)) >= 0:
                return Origin(path, max(0, content.count(b"\n", 0, at) - number))
    return None


def _overlap(one: Sequence[str], other: Sequence[str]) -> int:
    pairs = zip(reversed(one), reversed(other), strict=False)
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
