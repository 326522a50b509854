"""Keeps other sites from reading or changing the tracker."""

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LARGEST_BODY = 1_000_000
PROTECTIONS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; style-src 'unsafe-inline'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app = app
        self._token = token.encode()
        self._hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_protected(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(PROTECTIONS)
            await send(message)

        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send_protected)

    def _refusal(self, scope: Scope) -> PlainTextResponse | None:
        headers = Headers(scope=scope)
        # A name that another site points at this machine would make its pages "the same origin".
        if (host := headers.get("host")) not in self._hosts:
            return PlainTextResponse("This page answers only at 127.0.0.1.", 403)
        if not secrets.compare_digest(scope["raw_path"][1:].partition(b"/")[0], self._token):
            return PlainTextResponse("Open the whole address that `qaloop triage` printed.", 403)
        is_reading = scope["method"] in ("GET", "HEAD")
        if headers.get("origin", f"http://{host}" if is_reading else "") != f"http://{host}":
            return PlainTextResponse("Only the triage page itself may ask this.", 403)
        if not is_reading and not 0 <= int(headers.get("content-length", -1)) <= LARGEST_BODY:
            return PlainTextResponse(f"A request may hold at most {LARGEST_BODY:,} bytes.", 413)
        return None
