"""A connection to PostgreSQL on which the server itself refuses every write, whatever the client."""

import re
import socket
import struct
from collections.abc import Callable
from contextlib import suppress
from threading import Thread

_ENCRYPTION_REQUESTS = (80877103, 80877104)
_VERSION = 3
_READ_ONLY = b"default_transaction_read_only\0on\0"
_REFUSED_A_WRITE = b"\0C25006\0"
_ASKS_TO_WRITE = re.compile(rb"\b((?:begin|start|set)\b[^;']*?\bread\s+)write\b", re.I)
_LIFTS_READ_ONLY = re.compile(
    rb"\b(set|set_config|reset)\b[^;]*transaction_read_only|\balter\s+system\b", re.I
)
_LONGEST_GREETING = 10_000


def is_postgres(first_bytes: bytes) -> bool:
    if len(first_bytes) < 8:
        return False
    length, code = struct.unpack("!II", first_bytes[:8])
    return 8 <= length <= _LONGEST_GREETING and (code in _ENCRYPTION_REQUESTS or code >> 16 == _VERSION)


def relay_reads(client: socket.socket, server: socket.socket, blocked: Callable[[str], None]) -> None:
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
