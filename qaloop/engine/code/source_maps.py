"""Finds a script's source map, and reads positions from it."""

import re
from base64 import b64decode
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, unquote_to_bytes, urljoin, urlsplit

from qaloop.core.script_runs import Script
from qaloop.core.urls import origin_of
from qaloop.engine.code.javascript import Point
from qaloop.engine.code.own_code import read

COMMENT = re.compile(
    r"^[ \t]*//[#@] sourceMappingURL=(\S+)\s*$|//[#@] sourceMappingURL=([^\s'\"`]+)\s*\Z", re.M
)
FETCH_SECONDS = 10


@dataclass(frozen=True)
class Original:
    source: str
    at: Point
    name: str | None


class SourceMap:
    def __init__(self, content: bytes) -> None:
        """Raises `ValueError` for anything but a source map."""
        from symbolic.exceptions import SymbolicError  # A large library, which most apps never need.
        from symbolic.sourcemap import SourceMapView

        try:
            self._view = SourceMapView.from_json_bytes(content)
        except SymbolicError as error:
            raise ValueError(str(error)) from error
        self.sources = [self._view.get_source_name(each) or "" for each in range(self._view.source_count)]

    def original(self, point: Point) -> Original | None:
        """None for what the bundler added."""
        token = self._view.lookup(point.line, point.column)
        if not (token and token.src and token.dst_line == point.line):
            return None
        name = token.name if token.dst_col == point.column else None
        return Original(token.src, Point(token.src_line, token.src_col), name)


def source_map_of(script: Script, file: Path | None, app_url: str) -> SourceMap | None:
    """It is in the script, lies beside its `file`, or is asked of the app. No other host is."""
    if not (comments := COMMENT.findall(script.text)):
        return None
    address = "".join(comments[-1])
    with suppress(ValueError):
        if address.startswith("data:"):
            kind, _, data = address.partition(",")
            return SourceMap(b64decode(data) if kind.endswith(";base64") else unquote_to_bytes(data))
        beside = read(file.parent / unquote(urlsplit(address).path).lstrip("/")) if file else b""
        return SourceMap(beside or _fetch(urljoin(script.url, address), app_url))
    return None


def parts_of(address: str) -> list[str]:
    """Of a script's address or a map's source, such as `webpack://shop/./src/cart.ts?a1b2`."""
    path = re.sub(r"^[\w+.-]+://[^/]*", "", re.split(r"[?#]", address)[0])
    return [part for part in unquote(path).split("/") if part not in ("", ".", "..")]


def _fetch(url: str, app_url: str) -> bytes:
    import httpx2

    if not (url.startswith("http") and origin_of(url) == origin_of(app_url)):
        return b""
    try:
        return httpx2.get(url, timeout=FETCH_SECONDS, trust_env=False).content
    except (httpx2.HTTPError, httpx2.InvalidURL):
        return b""
