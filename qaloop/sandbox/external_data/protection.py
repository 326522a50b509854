"""The external data that one sandbox knows of, and keeping its commands from writing to it."""

import os
import socket
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from qaloop.core.errors import AppError
from qaloop.core.events import Emit, Notice
from qaloop.process.command_runner import Address, CommandRunner
from qaloop.sandbox.context import SandboxContext
from qaloop.sandbox.external_data.discovery import named_by_project, own_fixed_ports, ports_in, redirected
from qaloop.sandbox.external_data.read_only_proxy import ReadOnlyProxy
from qaloop.sandbox.external_data.resource import ExternalResource
from qaloop.sandbox.files import load_record, save_record
from qaloop.sandbox.placeholders import fill
from qaloop.sandbox.ports import listening_ports, port_of

_USUAL_SOCKETS = ("run/postgresql/.s.PGSQL.*", "tmp/.s.PGSQL.*", "run/mysqld/*.sock", "run/redis/*.sock")


class ExternalData:
    def __init__(self, context: SandboxContext, emit: Emit) -> None:
        self.on_blocked: Callable[[str], None] = lambda what: None
        """Called, on another thread, when the app was kept from writing."""
        self.on_seen: Callable[[ExternalResource], None] = lambda server: None
        """Called, on another thread, when the app first connects to an external resource."""
        self.is_logging_in = False
        self.is_app_running = False
        """If not, a connection is the gate's or a test's: it is blocked too, but not recorded."""
        self.variables: dict[str, str] = {}
        """The variables whose URLs are redirected to the proxy."""
        self.own_ports = {*context.ports.values(), *([port_of(context.url)] if context.url else [])}
        self._context, self._emit = context, emit
        self._disposable = [fill(name, context.values) for name in context.app.disposable]
        self._named: list[ExternalResource] = []
        self._seen_folder = context.workspace.top / "seen"
        self._proxy: ReadOnlyProxy | None = None
        self._proxied: set[Address] = set()
        self._notices_sent: set[str] = set()

    @property
    def servers(self) -> list[ExternalResource]:
        """The resources that must not be written to, including those that other sandboxes have seen."""
        seen = (load_record(file, ExternalResource) for file in sorted(self._seen_folder.glob("*.json")))
        unique = {each.address: each for each in reversed([*self._named, *filter(None, seen)])}
        return [each for each in reversed(unique.values()) if not self.is_disposable(each)]

    @property
    def cut_off(self) -> list[ExternalResource]:
        """The resources that are blocked altogether, since their reads cannot be told from writes."""
        if self._context.containment.has_network:
            return []
        return [each for each in self.servers if each.kind == "database" or not each.is_on_this_machine]

    @property
    def explanation(self) -> str:
        if not (servers := self.servers):
            return ""
        cut_off = [each.address for each in self.cut_off]
        return (
            f"{'. '.join(map(str, servers))}. "
            "qaloop did not start that, so it runs no seed or reset and blocks writes"
            + (f"; {', '.join(cut_off)} cannot be reached at all. " if cut_off else ". ")
            + self._advice(servers)
        )

    def _advice(self, servers: list[ExternalResource]) -> str:
        """A guessed address may be the user's real database, so it is never offered as disposable."""
        wanted = {port for each in self._context.app.services for port in ports_in(each.start)}
        if taken := next(
            (each for each in servers if each.host == "localhost" and each.port in wanted), None
        ):
            return (
                f"A service was to listen on port {taken.port}, which that server has taken. "
                "Stop that server, or give the service and the app another port."
            )
        advice = "Give the app one of its own with [[app.services]]"
        if services := self._context.app.services:
            ports = " or ".join(f"{{port.{each.name}}}" for each in services)
            advice += f" and point it at that service's port ({ports})"
        if certain := ", ".join(f'"{each.address}"' for each in servers if not each.is_guess):
            advice += f", or, if that data may be lost, add disposable = [{certain}] under [app]"
        if any(each.is_guess for each in servers):
            advice += ". Write a database's port beside its host: in the URL, or as DB_PORT for DB_HOST"
        return f"{advice}."

    def discover(self, tracked: Collection[str]) -> None:
        self.own_ports |= own_fixed_ports(self._context)
        self._named = named_by_project(self._context, tracked, self.own_ports)
        self._notify()

    def _notify(self) -> None:
        if (text := self.explanation) and text not in self._notices_sent:
            self._notices_sent.add(text)
            self._emit(Notice(text=text))

    def is_disposable(self, server: ExternalResource) -> bool:
        by_variable = (each.address for each in self._named if each.variable in self._disposable)
        return server.is_among([*self._disposable, *by_variable])

    @property
    def readable_files(self) -> list[Path]:
        return [Path(each.host) for each in self.servers if each.kind == "file"]

    @property
    def writable_paths(self) -> list[Path]:
        """With the folder of a disposable SQLite file, since its journal is made there."""
        databases = [each for each in self._named if each.kind == "file" and self.is_disposable(each)]
        named = [Path(name) for name in self._disposable if name.startswith("/")]
        return [
            *(Path(each.host).parent for each in databases),
            *(each for each in named if not each.is_socket()),
        ]

    def unprotected(self, including_servers: bool = False) -> list[ExternalResource]:
        """The resources that a command could write to directly, as by a migration at its start."""
        if not self._context.containment.has_network:
            return []
        is_contained = self._context.containment.level == "contained"
        namings = (each for each in (*self._named, *self.servers) if not self.is_disposable(each))
        reachable = (each for each in namings if not (each.kind == "file" and is_contained))
        return [
            each
            for each in reachable
            if not _can_redirect(each) and (including_servers or each.kind != "server")
        ]

    def require_protected(self, what: str, including_servers: bool = False) -> None:
        if self.unprotected(including_servers):
            raise AppError(
                f"{what} is not run, since nothing here could keep it from writing. {self.explanation}"
            )

    def on_connection(self, server: ExternalResource) -> None:
        if self.is_disposable(server) or server.address in (each.address for each in self.servers):
            return None
        if not self.is_app_running:
            text = (
                f"A command connected to {server.address}, which qaloop did not start, "
                f"and was kept from writing."
            )
            return self._emit(
                Notice(text=f'{text} To allow it, add disposable = ["{server.address}"] under [app].')
            )
        self._seen_folder.mkdir(exist_ok=True)
        save_record(self._seen_folder / f"{zlib.crc32(os.fsencode(server.address))}.json", server)
        self.on_seen(server)
        return self._notify()

    def start_proxy(self, runner: CommandRunner) -> None:
        self._proxy = ReadOnlyProxy(
            self.is_disposable,
            self.on_connection,
            lambda what: self.on_blocked(what),
            lambda: self.is_logging_in,
        )
        if self._context.containment.has_network:
            for server in filter(_can_redirect, self._named):
                self._redirect(server, self._proxy)
        else:
            self._proxy_local_servers(runner, self.own_ports)

    def allow_port(self, port: int, runner: CommandRunner) -> None:
        """Lets the app write to one of our own services that runs outside the containment."""
        self._disposable.append(f"localhost:{port}")
        if not self._context.containment.has_network:
            self._proxy_local_servers(runner, self.own_ports - {port})

    def stop_proxy(self) -> None:
        if self._proxy:
            self._proxy.close()
        self._proxy, self._proxied, self.variables = None, set(), {}

    @contextmanager
    def logging_in(self) -> Iterator[None]:
        self.is_logging_in = True
        try:
            yield
        finally:
            self.is_logging_in = False

    def _proxy_local_servers(self, runner: CommandRunner, but_for: set[int]) -> None:
        """Puts the proxy, inside the sandbox, at the address of each of this machine's servers."""
        ports = listening_ports() - but_for
        sockets = [
            str(path) for pattern in _USUAL_SOCKETS for path in Path("/").glob(pattern) if path.is_socket()
        ]
        sockets += [each.host for each in self._named if each.port is None and Path(each.host).is_socket()]
        wanted: set[Address] = {*sockets, *((host, port) for port in ports for host in ("127.0.0.1", "::1"))}
        for listener in runner.listen(list(wanted - self._proxied)):
            address = listener.getsockname()
            assert self._proxy
            self._proxy.forward(listener, address if isinstance(address, str) else address[:2])
        self._proxied |= wanted

    def _redirect(self, server: ExternalResource, proxy: ReadOnlyProxy) -> None:
        assert server.variable and server.local_address
        if self.is_disposable(server):
            return
        listener = socket.create_server(("127.0.0.1", 0))
        self.own_ports.add(port := listener.getsockname()[1])
        proxy.forward(listener, server.local_address)
        self.variables[server.variable] = redirected(self._context.variables[server.variable], port)


def _can_redirect(server: ExternalResource) -> bool:
    return server.kind == "postgres" and server.can_be_redirected and server.is_on_this_machine
