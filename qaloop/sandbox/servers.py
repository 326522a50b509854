"""The servers of a sandbox, the app last: started in order, waited for, and stopped in reverse."""

import asyncio
import socket
import urllib.error
import urllib.request
from collections.abc import Awaitable, Callable
from contextlib import suppress
from http.client import HTTPException
from urllib.parse import urlsplit

from qaloop.core.config.app import Service
from qaloop.core.durations import format_duration
from qaloop.core.errors import AppError
from qaloop.core.events import Emit, Progress
from qaloop.core.polling import Poll
from qaloop.process.command_runner import RunningCommand, hang_up
from qaloop.sandbox.app_control import AppControl, NativeAppDriver
from qaloop.sandbox.commands import Commands, Isolation, Launched
from qaloop.sandbox.containment.level import runs_containers
from qaloop.sandbox.external_data.protection import ExternalData
from qaloop.sandbox.placeholders import fill
from qaloop.sandbox.ports import is_listening, is_local, is_taken, port_of

POLL_SECONDS = 0.02
READY_COMMAND_SECONDS = 0.2
"""Between runs of a `ready` command, which costs more than a look at a port."""


class Servers:
    def __init__(self, commands: Commands, external_data: ExternalData, emit: Emit) -> None:
        self.app: RunningCommand | None = None
        self.services: dict[str, RunningCommand] = {}
        self._commands, self._external_data, self._emit = commands, external_data, emit
        self._context = commands.context
        self._forwarded: dict[int, socket.socket] = {}
        self.native_driver: NativeAppDriver | None = None
        self._app_control: AppControl | None = None

    async def start_services(self) -> None:
        for service in self._context.app.services:
            await self._start_service(service)

    async def start_app(self) -> None:
        url, command = self._context.url, self._context.app.launch
        port = port_of(url)
        if url and port not in self._forwarded and is_taken(port):
            raise AppError(
                f"Another program already answers at {url}. Use {{port}} in app.start and app.url."
            )
        variables = (
            await self.native_driver.before_launch(self._get_app_control()) if self.native_driver else {}
        )
        self.app = self._commands.start_server("start", command, variables=variables)
        await self.wait_for_app()

    def swap_app(self, spare: Launched) -> Launched:
        """Returns the earlier one, which still runs but can no longer be reached."""
        while self._forwarded:
            hang_up(self._forwarded.popitem()[1])
        earlier, self.app = Launched(self._commands.swap_runner(spare.runner), self.app), spare.app
        if self.app:
            self.app.move_log(self._context.layout.logs / "start.log")
        return earlier

    async def wait_for_app(self) -> None:
        url, command, app = self._context.url, self._context.app.launch, self.app
        if not app:
            raise AppError("The app was not started.")
        if url:
            await self._wait(app, "The app", command, f"answer at {url}", self._is_url_open)
            self._expose(port_of(url), urlsplit(url).hostname or "")
        if self.native_driver:
            await self._wait(app, "The app", command, "show a window", self.native_driver.is_app_ready)
        for origin in (fill(origin, self._context.values) for origin in self._context.app.origins):
            if is_local(host := urlsplit(origin).hostname or "") and self._commands.runner().is_open(
                port_of(origin)
            ):
                self._expose(port_of(origin), host)

    async def is_app_answering(self) -> bool:
        if self._context.url and not await self._is_url_open():
            return False
        return not self.native_driver or await self.native_driver.is_app_ready()

    async def _is_url_open(self) -> bool:
        if self._context.containment.has_network:
            return await is_listening(self._context.url)
        return self._commands.runner().is_open(port_of(self._context.url))

    def require_services_alive(self) -> None:
        for name, process in self.services.items():
            if process.exit_code:
                what = f"The service {name} exited with {process.exit_code}."
                raise self._commands.failure(what, process.last_output())

    def stop_app(self) -> None:
        if self.app:
            self.app.end()
            self.app = None

    def stop(self) -> None:
        self.stop_app()
        while self.services:
            self.services.popitem()[1].end()

    def close(self) -> None:
        self.stop()
        if self._app_control:
            self._app_control.clear()
            self._app_control = None
        while self._forwarded:
            hang_up(self._forwarded.popitem()[1])

    def _get_app_control(self) -> AppControl:
        self._app_control = self._app_control or AppControl(
            self._commands,
            expose=lambda port: self._expose(port, "127.0.0.1"),
            output=lambda: self.app.last_output() if self.app else "",
        )
        return self._app_control

    async def _start_service(self, service: Service) -> None:
        self._emit(Progress(doing=f"starting {service.name}"))
        port, own_port = self._context.ports[service.name], f"{{port.{service.name}}}"
        if port not in self._forwarded and is_taken(port):
            raise AppError(
                f"Another program has taken port {port} from the service {service.name}. Try again."
            )
        isolation: Isolation = "inside" if is_contained(service) else "outside"
        values = {} if own_port in service.start else {"port": str(port)}
        name = f"service-{service.name}"
        process = self.services[service.name] = self._commands.start_server(
            name, service.start, isolation, values, service.stop
        )
        ready = fill(service.ready or "", self._context.values | values)
        if isolation == "inside":
            self._expose(port, "127.0.0.1")
        has_port = "{port}" in service.start or own_port in " ".join(
            [service.start, *self._context.app.env.values()]
        )

        is_address = ready.startswith(("http://", "https://", "tcp://"))

        async def is_ready() -> bool:
            if is_address:
                if not self._commands.runner(isolation).is_open(port_of(ready)):
                    return False
                is_reachable = port_of(ready) == port or self._context.containment.has_network
                return (
                    ready.startswith("tcp://") or not is_reachable or await asyncio.to_thread(_answers, ready)
                )
            if service.ready:
                probe = self._commands.launch(f"{name}-ready", service.ready, isolation, values)
                return (await probe.finish(self._context.app.start_timeout.total_seconds())).exit_code == 0
            return not has_port or self._commands.runner(isolation).is_open(port)

        awaited = f"pass `{service.ready}`" if service.ready else f"open port {port}"
        every = READY_COMMAND_SECONDS if service.ready and not is_address else POLL_SECONDS
        await self._wait(process, f"The service {service.name}", service.start, awaited, is_ready, every)
        if isolation == "outside":
            self._external_data.allow_port(port, self._commands.runner())

    async def _wait(
        self,
        process: RunningCommand,
        who: str,
        command: str,
        awaited: str,
        is_ready: Callable[[], Awaitable[bool]],
        every: float = POLL_SECONDS,
    ) -> None:
        limit = self._context.app.start_timeout
        poll = Poll(limit.total_seconds(), every=every)
        while not await is_ready():
            # Exit code 0 may be a launcher that left the server running behind it.
            if process.exit_code or not await poll.again():
                how = f"did not {awaited} within {format_duration(limit)} (app.start_timeout)"
                how = f"exited with {process.exit_code}" if process.exit_code else how
                raise self._commands.failure(
                    f"{who} did not start: `{command}` {how}.", process.last_output()
                )

    def _expose(self, port: int, host: str) -> None:
        """Forwards the machine's port into the sandbox, whose ports are private if it has no network."""
        if self._context.containment.has_network or port in self._forwarded or is_taken(port):
            return
        family, address = (socket.AF_INET6, "::1") if host == "::1" else (socket.AF_INET, "127.0.0.1")
        try:
            with socket.create_server((address, port), family=family, backlog=512) as listener:
                self._forwarded[port] = self._commands.runner().expose(listener)
        except OSError as error:
            raise AppError(f"Cannot open port {port}: {error.strerror}. Use {{port}} instead.") from error


def is_contained(service: Service) -> bool:
    return not runs_containers(service.start) if service.contain is None else service.contain


def _answers(url: str) -> bool:
    with suppress(OSError, HTTPException):
        try:
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=10).close()
        except urllib.error.HTTPError as error:
            return error.code < 500
        return True
    return False
