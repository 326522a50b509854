"""Names each piece of a running script after the own file that it came from."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from qaloop.core.code import Function, Outline, Route, file_of, line_of, position_of
from qaloop.core.script_runs import FunctionRun, Script
from qaloop.core.text import printable
from qaloop.core.urls import origin_of
from qaloop.engine.code.javascript import ParsedScript, Point, is_minified
from qaloop.engine.code.own_code import INSTALLED, Origin, OwnCode
from qaloop.engine.code.source_maps import SourceMap, parts_of, source_map_of
from qaloop.sandbox.ports import is_local


@dataclass(frozen=True)
class OwnScript:
    parsed: ParsedScript
    pieces: Sequence[str | None]
    """One for each of the script's points. None for a library's."""
    outlines: Sequence[Outline]
    hides_its_sources: bool = False
    """It was built, and has no source map."""

    def reached(self, functions: Sequence[FunctionRun]) -> Iterator[str]:
        return filter(None, compress(self.pieces, self.parsed.mask(functions)))


def own_script(script: Script, own: OwnCode, app_url: str) -> OwnScript | None:
    """A script counts unless something shows that it is a library's."""
    address, origin = parts_of(script.url), _origin_of(script, own)
    if origin:
        name = own.name_of(origin.path)
    elif _is_foreign(script.url, app_url):
        name = None
    else:
        name = "/" if script.is_inline or not address else own.name_of_parts(address)
    # A project may commit its own minified build, which its map then tells from a library's.
    if not (name or (origin and origin.path.is_relative_to(own.root) and origin.path.match("*.min.js"))):
        return None
    source_map = source_map_of(script, origin.path if origin else None, app_url)
    if source_map and (names := _names_of_sources(source_map, own, trusts_all=bool(name and origin))):
        return _mapped(ParsedScript(script.text), source_map, names)
    if not (name and script.url) or (
        source_map and any(INSTALLED.intersection(parts_of(each)) for each in source_map.sources)
    ):
        return None
    parsed = ParsedScript(script.text)
    if script.is_inline and not origin:
        shape = f"{parsed.shape} {[function.name for function in parsed.functions]}"
        name = f"inline script {hashlib.sha256(shape.encode()).hexdigest()[:8]}"
    is_built = not script.is_inline and (is_minified(script.text) or not (origin and own.is_source(name)))
    return unmapped(parsed, printable(name), origin.lines_before if origin else 0, is_built)


def unmapped(parsed: ParsedScript, name: str, lines_before: int = 0, is_built: bool = False) -> OwnScript:
    """Pieces are numbered within their line: columns would shift with what a server fills in."""
    counts: Counter[int] = Counter()
    pieces = []
    for point in parsed.points:
        pieces.append(f"{name}:{lines_before + point.line + 1}.{counts[point.line]}")
        counts[point.line] += 1
    outlines = _outlines(parsed, pieces, lambda point: (name, lines_before + point.line + 1, None))
    return OwnScript(parsed, pieces, outlines, is_built)


def _origin_of(script: Script, own: OwnCode) -> Origin | None:
    if script.is_inline:
        return own.find_inline(script.text)
    if script.url.startswith(("file:", "/")):
        return Origin(Path(unquote(urlsplit(script.url).path)))
    return own.find_script(script.text, parts_of(script.url)) or own.find_generated(script.text)


def _is_foreign(url: str, app_url: str) -> bool:
    if not url.startswith("http"):  # A bundler names its modules so. The browser's own scripts do too.
        return bool(url) and not url.startswith("webpack")
    if urlsplit(url).path.startswith("/@") and "/@fs/" not in url:  # A dev server's own modules.
        return True
    return origin_of(url) != origin_of(app_url) and not is_local(urlsplit(url).hostname or "")


def _names_of_sources(source_map: SourceMap, own: OwnCode, trusts_all: bool) -> dict[str, str]:
    """Where no source is on disk, as in a published package, all count that are not in a library's folder."""
    found, assumed = {}, {}
    for source in source_map.sources:
        if not ((parts := parts_of(source)) and (name := own.name_of_parts(parts))):
            continue
        if INSTALLED.intersection(parts):
            found[source] = name
        elif known := own.source_named(parts):
            found[source] = known
        elif trusts_all and parts[0] not in ("webpack", "vite"):  # Those are the bundler's runtime.
            assumed[source] = name
    return found if any(map(own.is_tracked, found.values())) else found | assumed


def _mapped(parsed: ParsedScript, source_map: SourceMap, names: dict[str, str]) -> OwnScript:
    def place(point: Point) -> tuple[str, int, str | None] | None:
        original = source_map.original(point)
        if not (original and original.source in names):
            return None
        return names[original.source], original.at.line + 1, original.name

    pieces = [
        f"{names[each.source]}:{each.at.line + 1}.{each.at.column}" if each and each.source in names else None
        for each in map(source_map.original, parsed.points)
    ]
    return OwnScript(parsed, pieces, _outlines(parsed, pieces, place))


def _outlines(
    parsed: ParsedScript,
    pieces: Sequence[str | None],
    place: Callable[[Point], tuple[str, int, str | None] | None],
) -> list[Outline]:
    """`place` gives a point's file and line, and the name that stood there before it was minified."""
    positions, functions, routes = defaultdict(set), defaultdict(set), defaultdict(set)
    for piece in filter(None, pieces):
        positions[file_of(piece)].add(position_of(piece))
    for function in parsed.functions:
        if entry := pieces[function.entry]:
            _, line, original = place(function.at) or ("", line_of(entry), None)
            name = original if original and function.name.isidentifier() else function.name
            functions[file_of(entry)].add(Function(name=name, line=line, entry=position_of(entry)))
    for route in parsed.routes:
        if at := place(route.at):
            routes[at[0]].add(Route(pattern=route.pattern, line=at[1], handler=route.handler))
    return [
        Outline(
            file=file,
            positions=frozenset(positions[file]),
            functions=frozenset(functions[file]),
            routes=frozenset(routes[file]),
        )
        for file in positions
    ]
