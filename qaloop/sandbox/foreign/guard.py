"""Stands between a sandbox and this machine's servers: sees each connection, and lets only reads through."""

import selectors
import socket
from collections.abc import Callable
from contextlib import suppress
from threading import Thread

from qaloop.process.command_runner import Address
from qaloop.process.command_runner_main import connect, copy_stream
from qaloop.sandbox.foreign import http, postgres
from qaloop.sandbox.foreign.server import Foreign, Kind

SILENCE_SECONDS = 5.0
"""A client that says nothing for this long waits for the server to speak first, as MySQL's do."""


class Guard:
    def __init__(
        self,
        is_disposable: Callable[[Foreign], bool],
        seen: Callable[[Foreign], None],
        blocked: Callable[[str], None],
        is_logging_in: Callable[[], bool],
    ) -> None:
        self._is_logging_in = is_logging_in
        self._is_disposable, self._seen, self._blocked = is_disposable, seen, blocked
        self._selector = selectors.DefaultSelector()
        self._closing, self._closed = socket.socketpair()
        self._selector.register(self._closed, selectors.EVENT_READ)
        self._accepting = Thread(target=self._accept, daemon=True)
        self._accepting.start()

    def stand_in(self, listener: socket.socket, server: Address) -> None:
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
                return None  # It only wondered whether the port is free.
            is_postgres, is_http = postgres.is_postgres(first or b""), http.is_http(first or b"")
            foreign = _reached(address, "postgres" if is_postgres else "server" if is_http else "database")
            self._seen(foreign)

            def blocked(what: str) -> None:
                self._blocked(f"{what} to {foreign.address}")

            if not (is_postgres or is_http):
                return blocked("a connection")
            with _connect(address) as server:
                try:
                    if is_postgres:
                        return postgres.relay_reads(client, server, blocked)
                    return http.relay_reads(client, server, blocked, self._is_logging_in())
                finally:
                    server.shutdown(socket.SHUT_RDWR)


def _reached(address: Address, kind: Kind) -> Foreign:
    host, port = (address, None) if isinstance(address, str) else ("localhost", address[1])
    return Foreign(host=host, port=port, kind=kind, seen="The app connected to")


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
