"""Whether the browser's cache may outlast a clean start: only if a fresh app would send the same again."""

import re
from collections.abc import Mapping

from playwright.async_api import Response

FILES = ("script", "stylesheet", "font", "image")
LASTING_REDIRECTS = (301, 308)
_LIFETIME = re.compile(r"\bmax-age=0*[1-9]")


class HttpCache:
    def __init__(self) -> None:
        self.has_written = False
        """Whether the app's data may have changed since the clean start."""
        self._holds_changed_data = False
        self._holds_pages = False

    def on_response(self, response: Response) -> None:
        headers = response.headers
        is_reused = response.status in LASTING_REDIRECTS or _may_go_stale(headers)
        if is_reused and response.url.startswith("http"):
            kind = response.request.resource_type
            is_code = kind in FILES and kind != "image" and "immutable" in headers.get("cache-control", "")
            self._holds_changed_data |= self.has_written and not is_code
            self._holds_pages |= kind not in FILES

    def may_stay(self, has_cookies: bool) -> bool:
        """A page from the cache would not set its cookies again."""
        return not (self._holds_changed_data or (self._holds_pages and has_cookies))

    def note_cleared(self) -> None:
        self._holds_changed_data = self._holds_pages = False


def _may_go_stale(headers: Mapping[str, str]) -> bool:
    """A date is no guard: restored data is older than the cached copy, and so passes for unchanged."""
    control = headers.get("cache-control", "")
    if "no-store" in control:
        return False
    if "no-cache" in control or ("max-age" in control and not _LIFETIME.search(control)):
        return "last-modified" in headers and "etag" not in headers
    return "max-age" in control or "expires" in headers or "last-modified" in headers
