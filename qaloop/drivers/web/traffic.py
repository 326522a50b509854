"""Keeps pages on the app's own origins, and off data that qaloop does not own."""

from collections.abc import Callable

from playwright.async_api import Route

from qaloop.core.signals import Signal, SignalKind
from qaloop.core.urls import origin_of, relative_to
from qaloop.drivers.protocol import DriverSettings

READING_METHODS = ("GET", "HEAD", "OPTIONS")


class Traffic:
    def __init__(
        self, settings: DriverSettings, may_write: Callable[[], bool], report: Callable[[Signal], None]
    ) -> None:
        self._app_url = settings.url
        self._origins = {origin_of(url) for url in (settings.url, *settings.origins)}
        self._may_write = may_write
        self._report = report

    def allows(self, url: str) -> bool:
        return origin_of(url) in self._origins

    async def route(self, route: Route) -> None:
        request = route.request
        kind: SignalKind | None = None
        if not self.allows(request.url):
            kind = "blocked-origin"
        elif request.method not in READING_METHODS:
            kind = "write" if self._may_write() else "blocked-write"
        if kind:
            url = relative_to(self._app_url, request.url)
            self._report(
                Signal(kind=kind, text=f"{request.method} {url}", url=url, resource=request.resource_type)
            )
        # An aborted navigation leaves the page as it is; any other error would replace it.
        await (route.continue_() if kind in (None, "write") else route.abort("aborted"))
