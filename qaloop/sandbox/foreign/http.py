"""A connection to an HTTP server that carries one request, if that request only reads."""

import re
import socket
from collections.abc import Callable
from contextlib import suppress

import h11

READING_METHODS = ("GET", "HEAD", "OPTIONS")
_REFUSAL = b"qaloop blocked this write: the server is not in app.disposable.\n"


def is_http(first_bytes: bytes) -> bool:
    return bool(re.match(rb"(GET|HEAD|OPTIONS|POST|PUT|PATCH|DELETE) ", first_bytes))


def relay_reads(
    client: socket.socket, server: socket.socket, blocked: Callable[[str], None], may_write: bool
) -> None:
    incoming, outgoing = h11.Connection(h11.SERVER), h11.Connection(h11.CLIENT)
    is_refused = False
    with suppress(h11.ProtocolError):
        while not isinstance(event := incoming.next_event(), h11.EndOfMessage | h11.ConnectionClosed):
            if event is h11.NEED_DATA:
                incoming.receive_data(client.recv(1 << 16))
                continue
            if isinstance(event, h11.Request):
                if is_refused := event.method.decode() not in READING_METHODS and not may_write:
                    blocked(f"{event.method.decode()} {event.target.partition(b'?')[0].decode()}")
                kept = [pair for pair in event.headers if pair[0] not in (b"connection", b"upgrade")]
                event = h11.Request(
                    method=event.method, target=event.target, headers=[*kept, (b"connection", b"close")]
                )
            if not is_refused and isinstance(event, h11.Request | h11.Data):
                server.sendall(outgoing.send(event))
        if is_refused:
            head = b"HTTP/1.1 403 Forbidden\r\nConnection: close\r\nContent-Length: %d\r\n\r\n" % len(
                _REFUSAL
            )
            client.sendall(head + _REFUSAL)
            return
        server.sendall(outgoing.send(h11.EndOfMessage()))
        while chunk := server.recv(1 << 16):
            client.sendall(chunk)
