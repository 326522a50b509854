"""Keeps pages on the app's own origins, and off data that qaloop does not own.

The browser is given a proxy that refuses everything, and is told to bypass it for the allowed origins. That
holds for redirects, popups, sockets and workers alike, and costs the app's own files nothing. Only requests
that can navigate or write are stopped on their way, to be judged here.
"""

import asyncio
from base64 import b64encode
from collections.abc import Callable, Iterable
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Any
from urllib.parse import urlsplit

from playwright.async_api import Browser, Error, Request, WebSocket

from qaloop.core.signals import Signal, SignalKind
from qaloop.core.text import one_line, printable
from qaloop.core.urls import MAIL_PATH, origin_of, relative_to
from qaloop.drivers.protocol import DriverSettings
from qaloop.drivers.web.trouble import READING_METHODS, Trouble
from qaloop.drivers.writes import Write, write_of

JUDGED = ("Document", "XHR", "Fetch", "Ping", "CSPViolationReport")
"""Kinds of request, as DevTools names them."""
JUDGED_BY_PLAYWRIGHTS_NAMES = ("document", "xhr", "fetch", "ping", "cspreport")
SOCKET_SCHEMES = {"http": "ws", "https": "wss"}
OWN_PAGES_HEADERS = {
    "Content-Type": "text/html; charset=utf-8",
    "Content-Security-Policy": "script-src 'none'; object-src 'none'; frame-src 'none'; form-action 'none'",
    "Cache-Control": "no-store",
}


class Traffic:
    def __init__(
        self, settings: DriverSettings, may_write: Callable[[Write], bool], report: Callable[[Signal], None]
    ) -> None:
        self.own_pages: dict[str, str] = {}
        """The HTML of what lies under `MAIL_PATH`, by its path."""
        self._app_url = settings.url
        self._origins = {origin_of(_as_http(url)) for url in (settings.url, *settings.origins)}
        self._may_write = may_write
        self._report = report
        self._proxy: asyncio.Server | None = None

    def allows(self, url: str) -> bool:
        return is_among(url, self._origins)

    async def browser_arguments(self) -> list[str]:
        self._proxy = self._proxy or await asyncio.start_server(lambda _, peer: peer.close(), "127.0.0.1", 0)
        direct = ["<-loopback>"]  # Or every port of this machine would be let through.
        for parts in map(urlsplit, self._origins):
            port = "" if parts.port else ":443" if parts.scheme == "https" else ":80"
            schemes = (parts.scheme, SOCKET_SCHEMES.get(parts.scheme, parts.scheme))
            direct += [f"{scheme}://{parts.netloc}{port}" for scheme in schemes]
        return [
            f"--proxy-server=http://127.0.0.1:{self._proxy.sockets[0].getsockname()[1]}",
            f"--proxy-bypass-list={';'.join(direct)}",
            "--webrtc-ip-handling-policy=disable_non_proxied_udp",
        ]

    async def police(self, browser: Browser, trouble: Trouble) -> None:
        session = await browser.new_browser_cdp_session()

        async def on_paused(paused: dict[str, Any]) -> None:
            request = paused["request"]
            which = {"requestId": paused["requestId"]}
            method, url, resource = request["method"], request["url"], paused["resourceType"].lower()
            write = write_of(method, url, resource, request["headers"], request.get("postData", ""))
            with suppress(Error):  # Its page may have gone first.
                if "responseStatusCode" in paused or "responseErrorReason" in paused:
                    await trouble.hold_back(url)
                    await session.send("Fetch.continueRequest", which)
                elif (address := relative_to(self._app_url, url)).startswith(MAIL_PATH):
                    await session.send("Fetch.fulfillRequest", which | self._own_page(address))
                elif self._admits(method, url, resource, write):
                    command, parameters = trouble.command_for(method, resource)
                    await session.send(command, which | parameters)
                else:  # An aborted navigation leaves the page as it is; any other error would replace it.
                    await session.send("Fetch.failRequest", {**which, "errorReason": "Aborted"})

        session.on("Fetch.requestPaused", on_paused)
        patterns = [{"urlPattern": "http*", "resourceType": kind} for kind in JUDGED]
        await session.send("Fetch.enable", {"patterns": patterns})

    def on_request(self, request: Request) -> None:
        """Tells of what the proxy is about to refuse."""
        if request.resource_type not in JUDGED_BY_PLAYWRIGHTS_NAMES and request.url.startswith("http"):
            self._admits("GET", request.url, request.resource_type)

    def on_socket(self, socket: WebSocket) -> None:
        """What is sent over a socket cannot be judged, so it counts as a write that needs undoing."""
        if self._admits("GET", socket.url, "websocket"):
            socket.once("framesent", lambda _: self._tell("write", "SEND", socket.url, "websocket"))

    def close(self) -> None:
        if self._proxy:
            self._proxy.close()
            self._proxy = None

    def _own_page(self, path: str) -> dict[str, Any]:
        html = self.own_pages.get(path, "<!doctype html><title>Not found</title>Not found")
        return {
            "responseCode": 200 if path in self.own_pages else 404,
            "responseHeaders": [{"name": name, "value": value} for name, value in OWN_PAGES_HEADERS.items()],
            "body": b64encode(html.encode(errors="replace")).decode(),
        }

    def _admits(self, method: str, url: str, resource: str, write: Write | None = None) -> bool:
        if not self.allows(url):
            self._tell("blocked-origin", method, url, resource)
            return False
        if method in READING_METHODS:
            return True
        is_allowed = self._may_write(write or Write(method, url, resource))
        self._tell("write" if is_allowed else "blocked-write", method, url, resource)
        return is_allowed

    def _tell(self, kind: SignalKind, method: str, url: str, resource: str) -> None:
        address = printable(relative_to(self._app_url, _as_http(url) if self.allows(url) else url))
        self._report(Signal(kind=kind, text=one_line(f"{method} {address}"), url=address, resource=resource))


def is_among(url: str, origins: Iterable[str]) -> bool:
    origin = origin_of(_as_http(url))
    return any(fnmatchcase(origin, origin_of(each).replace("[", "[[]")) for each in origins)


def _as_http(url: str) -> str:
    return f"http{url[2:]}" if url.startswith(("ws:", "wss:")) else url
