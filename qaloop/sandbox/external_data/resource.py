"""One external database, server or file."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Literal

from qaloop.core.record import Record
from qaloop.process.command_runner import Address
from qaloop.sandbox.ports import is_local

Kind = Literal["postgres", "database", "file", "server"]
"""A `server` is written to through the app's pages. The others may be as soon as the app starts."""

DATABASE_PORTS = {
    **dict.fromkeys(("postgres", "postgresql", "postgis", "psql", "pg"), 5432),
    **dict.fromkeys(("mysql", "mysql2", "mariadb"), 3306),
    **dict.fromkeys(("redis", "rediss", "valkey"), 6379),
    **dict.fromkeys(("mongodb", "mongo"), 27017),
    **dict.fromkeys(("mssql", "sqlserver"), 1433),
    **dict.fromkeys(("amqp", "amqps", "rabbitmq"), 5672),
    **{"cockroachdb": 26257, "clickhouse": 9000, "neo4j": 7687, "oracle": 1521, "libsql": 443},
}


class ExternalResource(Record):
    host: str
    """`localhost` for any name of this machine; or the path of a file or a socket."""
    port: int | None = None
    kind: Kind
    seen: str
    """Where it was found, as the start of a sentence that ends with its address."""
    variable: str | None = None
    can_be_redirected: bool = False
    """Whether it is a URL in a variable that qaloop sets."""
    is_guess: bool = False
    """Whether the port is only the usual one. The app may well use another."""

    @property
    def address(self) -> str:
        return self.host if self.port is None else f"{self.host}:{self.port}"

    @property
    def is_on_this_machine(self) -> bool:
        return self.port is None or self.host == "localhost"

    @property
    def local_address(self) -> Address | None:
        if self.port is None:
            return None if self.kind == "file" else self.host
        return (self.host, self.port) if self.host == "localhost" else None

    def is_among(self, names: Iterable[str]) -> bool:
        """Whether a name matches it. A name is an address, which may hold `*`, a URL, or a variable."""
        socket_port = re.search(r"\.s\.PGSQL\.(\d+)$", self.host)
        addresses = [self.address, *([f"localhost:{socket_port[1]}"] if socket_port else [])]
        return any(
            name == self.variable or fnmatchcase(each, _as_address(name))
            for name in names
            for each in addresses
        )

    def __str__(self) -> str:
        if self.is_guess:
            return f"{self.seen} a database but not its port, so it may be {self.address}"
        return f"{self.seen} {self.address}"


def host_name(host: str) -> str:
    return "localhost" if is_local(host.strip("[]")) else host.lower()


def _as_address(name: str) -> str:
    if name.startswith("/"):
        return name
    scheme, _, rest = name.rpartition("://")
    place = rest.rpartition("@")[2].partition("/")[0]
    host, port = place.rsplit(":", 1) if re.search(r":[\d*]+$", place) else (place, "")
    usual = {"http": 80, "https": 443, **DATABASE_PORTS}.get(scheme.partition("+")[0], "*")
    return f"{host_name(host)}:{port or usual}"
