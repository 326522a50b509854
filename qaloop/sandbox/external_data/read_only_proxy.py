"""A proxy between a sandbox and this machine's servers. It lets only HTTP and PostgreSQL reads through."""

import re
import selectors
import socket
import struct
from collections.abc import Callable
from contextlib import suppress
from threading import Thread

import h11

from qaloop.process.command_runner import Address
from qaloop.process.command_runner_main import connect, copy_stream
from qaloop.sandbox.external_data.resource import ExternalResource, Kind

SILENCE_SECONDS = 5.0
"""A client that says nothing for this long waits for the server to speak first, as MySQL's do."""

READING_METHODS = ("GET", "HEAD", "OPTIONS")
_REFUSAL = b"qaloop blocked this write: the server is not in app.disposable.\n"

_ENCRYPTION_REQUESTS = (80877103, 80877104)
_VERSION = 3
_READ_ONLY = b"default_transaction_read_only\0on\0"
_REFUSED_A_WRITE = b"\0C25006\0"
_ASKS_TO_WRITE = re.compile(rb"\b((?:begin|start|set)\b[^;']*?\bread\s+)write\b", re.I)
_LIFTS_READ_ONLY = re.compile(
    rb"\b(set|set_config|reset)\b[^;]*transaction_read_only|\balter\s+system\b", re.I
)
_LONGEST_GREETING = 10_000


class ReadOnlyProxy:
    def __init__(
        self,
        is_disposable: Callable[[ExternalResource], bool],
        seen: Callable[[ExternalResource], None],
        blocked: Callable[[str], None],
        is_logging_in: Callable[[], bool],
    ) -> None:
        self._is_logging_in = is_logging_in
        self._is_disposable, self._on_connection, self._on_blocked = is_disposable, seen, blocked
        self._selector = selectors.DefaultSelector()
        self._closing, self._closed = socket.socketpair()
        self._selector.register(self._closed, selectors.EVENT_READ)
        self._accepting = Thread(target=self._accept, daemon=True)
        self._accepting.start()

    def forward(self, listener: socket.socket, server: Address) -> None:
        """Serves the listener's connections from now on, passing their reads on to that server."""
        self._selector.register(listener, selectors.EVENT_READ, (listener, server))

    def close(self) -> None:
        self._closing.close()
        self._accepting.join()
        for key in self._selector.get_map().values():
            (key.data[0] if key.data else self._closed).close()
        self._selector.close()

    def _accept(self) -> None:
        while True:
            for key, _ in self._selector.select():
                if not key.data:
                    return
                with suppress(OSError):
                    Thread(
                        target=self._serve, args=(key.data[0].accept()[0], key.data[1]), daemon=True
                    ).start()

    def _serve(self, client: socket.socket, address: Address) -> None:
        with suppress(OSError), client:
            if self._is_disposable(_reached(address, "server")):
                with _connect(address) as server:
                    Thread(target=copy_stream, args=(client.dup(), server.dup()), daemon=True).start()
                    return copy_stream(server.dup(), client.dup())
            if (first := _first_bytes(client)) == b"":
                return None  # It only tested whether the port is free.
            speaks_postgres, speaks_http = is_postgres(first or b""), is_http(first or b"")
            external_data = _reached(
                address, "postgres" if speaks_postgres else "server" if speaks_http else "database"
            )
            self._on_connection(external_data)

            def blocked(what: str) -> None:
                self._on_blocked(f"{what} to {external_data.address}")

            if not (speaks_postgres or speaks_http):
                return blocked("a connection")
            with _connect(address) as server:
                try:
                    if speaks_postgres:
                        return relay_postgres_reads(client, server, blocked)
                    return relay_http_reads(client, server, blocked, self._is_logging_in())
                finally:
                    server.shutdown(socket.SHUT_RDWR)


def _reached(address: Address, kind: Kind) -> ExternalResource:
    host, port = (address, None) if isinstance(address, str) else ("localhost", address[1])
    return ExternalResource(host=host, port=port, kind=kind, seen="The app connected to")


def _first_bytes(client: socket.socket) -> bytes | None:
    client.settimeout(SILENCE_SECONDS)
    try:
        return client.recv(8, socket.MSG_PEEK)
    except TimeoutError:
        return None
    finally:
        client.settimeout(None)


def _connect(address: Address) -> socket.socket:
    if not isinstance(address, str):
        server = connect(address[1])
        server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return server
    server = socket.socket(socket.AF_UNIX)
    server.connect(address)
    return server


def is_http(first_bytes: bytes) -> bool:
    return bool(re.match(rb"(GET|HEAD|OPTIONS|POST|PUT|PATCH|DELETE) ", first_bytes))


def relay_http_reads(
    client: socket.socket, server: socket.socket, blocked: Callable[[str], None], may_write: bool
) -> None:
    """Passes one request on, if it only reads or `may_write`."""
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


def is_postgres(first_bytes: bytes) -> bool:
    if len(first_bytes) < 8:
        return False
    length, code = struct.unpack("!II", first_bytes[:8])
    return 8 <= length <= _LONGEST_GREETING and (code in _ENCRYPTION_REQUESTS or code >> 16 == _VERSION)


def relay_postgres_reads(
    client: socket.socket, server: socket.socket, blocked: Callable[[str], None]
) -> None:
    """Relays a connection on which the server itself refuses every write, whatever the client."""
    with client.makefile("rb") as incoming:
        # Both ends are on this machine, and an encrypted connection could not be held to reading.
        while is_postgres(head := incoming.read(8)) and struct.unpack("!II", head)[1] in _ENCRYPTION_REQUESTS:
            client.sendall(b"N")
        if not is_postgres(head):
            return
        settings = incoming.read(struct.unpack("!II", head)[0] - 8)[:-1] + _READ_ONLY + b"\0"
        server.sendall(struct.pack("!I", len(settings) + 8) + head[4:] + settings)
        Thread(target=_pass_answers, args=(server, client, blocked), daemon=True).start()
        while len(head := incoming.read(5)) == 5:
            kind, body = head[:1], incoming.read(max(0, struct.unpack("!I", head[1:])[0] - 4))
            if kind == b"F" or (kind in b"QP" and _LIFTS_READ_ONLY.search(body)):
                blocked("a command that would allow writes")
                return
            if kind in b"QP":
                body = _ASKS_TO_WRITE.sub(rb"\1ONLY", body)  # Some clients begin every transaction so.
            server.sendall(kind + struct.pack("!I", len(body) + 4) + body)


def _pass_answers(server: socket.socket, client: socket.socket, blocked: Callable[[str], None]) -> None:
    with suppress(OSError):
        while chunk := server.recv(1 << 16):
            if _REFUSED_A_WRITE in chunk:
                blocked("a write")
            client.sendall(chunk)
        client.shutdown(socket.SHUT_RDWR)
