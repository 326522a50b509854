"""Ports on this machine."""

import asyncio
import errno
import re
import socket
import zlib
from collections.abc import Collection
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

PORT_RANGE = range(20000, 32000)
"""Below the ports that the system hands to outgoing connections, and above those that browsers refuse."""

_LISTENING = "0A"


def choose_port(seed: str, taken: Collection[int]) -> int:
    """A free port. The same seed gives the same one, so that a build which has it baked in stays valid."""
    first = zlib.crc32(seed.encode(errors="replace"))
    ports = (PORT_RANGE[(first + step) % len(PORT_RANGE)] for step in range(len(PORT_RANGE)))
    return next(port for port in ports if port not in taken and not is_taken(port))


def is_taken(port: int) -> bool:
    """Tries to bind the port, so that a server that is there is not disturbed."""
    for family, host in ((socket.AF_INET, "127.0.0.1"), (socket.AF_INET, ""), (socket.AF_INET6, "::1")):
        try:
            with socket.socket(family) as trial:
                trial.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                trial.bind((host, port))
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                return True
    return False


def listening_ports() -> set[int]:
    """Linux only. psutil would also look up each socket's process, which takes a hundred times as long."""
    rows = []
    for table in ("tcp", "tcp6"):
        with suppress(FileNotFoundError):
            rows += [line.split() for line in Path("/proc/net", table).read_text().splitlines()[1:]]
    return {int(row[1].rpartition(":")[2], 16) for row in rows if row[3] == _LISTENING}


def port_of(url: str) -> int:
    parts = urlsplit(url)
    given = re.search(r":(\d+)$", parts.netloc)  # An origin's port may be `*`, which urllib refuses.
    return int(given[1]) if given else (443 if parts.scheme in ("https", "wss") else 80)


def is_local(host: str) -> bool:
    """Whether the name itself means this machine. DNS is not asked, since its answer may change."""
    host = host.lower().removesuffix(".").removeprefix("::ffff:")
    with suppress(ValueError):
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    return host == "localhost" or host.endswith(".localhost")


def resolvable_host(url: str) -> str:
    """Browsers take any `*.localhost` for this machine. The system's resolver may not."""
    host = urlsplit(url).hostname or ""
    return "localhost" if host.endswith(".localhost") else host


async def is_listening(url: str) -> bool:
    try:
        async with asyncio.timeout(10):
            _, writer = await asyncio.open_connection(resolvable_host(url), port_of(url))
    except OSError:
        return False
    writer.close()
    return True
