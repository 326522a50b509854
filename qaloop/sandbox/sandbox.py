"""A disposable copy of the app: work tree, HOME, data folder, port, no keys."""

import os
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

from qaloop.core.config.app import APP
from qaloop.core.errors import AppError, CannotRun
from qaloop.core.events import Emit
from qaloop.core.record import Record
from qaloop.process.owners import end_processes
from qaloop.process.programs import CommandResult
from qaloop.sandbox.app_control import NativeAppDriver
from qaloop.sandbox.app_data import AppData
from qaloop.sandbox.builder import Builder
from qaloop.sandbox.cleanup import wait_until_stopped
from qaloop.sandbox.commands import Commands
from qaloop.sandbox.context import SandboxContext
from qaloop.sandbox.external_data.connection_monitor import ConnectionMonitor
from qaloop.sandbox.external_data.protection import ExternalData
from qaloop.sandbox.external_data.resource import ExternalResource
from qaloop.sandbox.files import load_record, remove, save_record
from qaloop.sandbox.placeholders import fill_command
from qaloop.sandbox.populate import Populated, check_out, populate
from qaloop.sandbox.servers import Servers, is_contained
from qaloop.sandbox.spare import Spare
from qaloop.sandbox.work_tree import WorkTree
from qaloop.sandbox.workspace import Workspace

NOT_RUN = 126
"""A shell's exit code for a command that could not be run."""
DYING_SECONDS = 5
"""An app loses its window before it exits, by as long as a core dump takes."""


class _Prepared(Record):
    content: str
    files: frozenset[str]
    empty_folders: tuple[str, ...]


class Sandbox:
    def __init__(self, workspace: Workspace, name: str, emit: Emit) -> None:
        self.context = SandboxContext(workspace, name)
        self.project, self.code, self.url = workspace.project, self.context.code, self.context.url
        self.data = AppData(self.context.layout, self.context.cache)
        self.external_data = ExternalData(self.context, emit)
        self._app_config, self._emit = self.context.app, emit
        self._commands = Commands(self.context, self.external_data, emit)
        self.probes, self.mailbox = self._commands.probes, self._commands.mailbox
        self._servers = Servers(self._commands, self.external_data, emit)
        self._spare = Spare(self._commands, self._servers, self.data)
        self._prepared_file = self.context.layout.metadata / "prepared.json"
        self._populated: Populated | None = None
        self._stop_watching: list[Callable[[], object]] = []
        """Functions that each end one way of watching the app."""
        self._is_code_checked = False
        wait_until_stopped(self.context.layout.metadata)

    @property
    def work_tree(self) -> WorkTree:
        if not self.context.work_tree:
            raise CannotRun(f"{self.project.root} is not in a git repository with a commit.")
        return self.context.work_tree

    @property
    def tracked(self) -> Collection[str]:
        """The project's files, from the top of the work tree."""
        return self._populated.tracked if self._populated else ()

    @property
    def is_running(self) -> bool:
        return self._servers.app is not None and not self._servers.app.exit_code

    @property
    def printed(self) -> int:
        """How many bytes the app has printed since its start."""
        return self._servers.app.printed if self._servers.app else 0

    def set_native_driver(self, native_driver: NativeAppDriver) -> None:
        """From now on, that driver helps with each start of the app."""
        self._servers.native_driver = native_driver

    async def ending(self, since: int) -> CommandResult | None:
        """How the app exited, with its output from byte `since` on. None if it still runs."""
        if not (app := self._servers.app):
            return None
        await app.wait(DYING_SECONDS)
        # With 0, a launcher may have ended and left the app running.
        if app.exit_code is None or (app.exit_code == 0 and await self._servers.is_app_answering()):
            return None
        return CommandResult(app.exit_code, app.last_output(since))

    async def dead_server(self, since: int) -> CommandResult | None:
        """How a service or the app's server ended, if one has. The app's output is from that byte on."""
        for service in self._servers.services.values():
            if service.exit_code:
                return CommandResult(service.exit_code, service.last_output())
        if not (app := self._servers.app) or await self._servers.is_app_answering():
            return None
        return CommandResult(await app.wait(DYING_SECONDS), app.last_output(since))

    def output_since(self, printed: int) -> str:
        return self._servers.app.last_output(printed) if self._servers.app else ""

    def new_output(self) -> dict[str, str]:
        """What the app and each service have printed since the last call, if anything."""
        servers = {**self._servers.services, APP: self._servers.app}
        return {name: text for name, each in servers.items() if each and (text := each.new_output())}

    async def prepare(self, commit: str | None) -> None:
        """Leaves the commit checked out, built and seeded, with the app stopped."""
        self.stop()
        content = check_out(self.context, commit, self._emit)
        populated = self._populate()
        builder = Builder(self._commands, populated.tracked, populated.copied, self._emit)
        if (prepared := load_record(self._prepared_file, _Prepared)) and prepared.content == content:
            builder.remove_strays(prepared.files, prepared.empty_folders)
            # A command or the checkout may have changed some of the build.
            if not self._app_config.build or builder.restore(content):
                self.data.restore(after_checkout=True)
                return
        remove(self._prepared_file)
        try:
            await builder.set_up(content)
            self._ignore_what_was_made()
            populated.leak_check.check_links(self.code)
            if self._app_config.build:
                self.external_data.require_protected("app.build")
            await builder.build(content)
            self.data.empty()
            if not self.external_data.servers:
                await builder.seed(self._seed)
        finally:
            self.stop()
            self._ignore_what_was_made()
        self.data.save_as_seeded()
        save_record(
            self._prepared_file,
            _Prepared(content=content, files=builder.files(), empty_folders=builder.empty_folders()),
        )

    def save_checkpoint(self) -> bool:
        """Whether it could. A running database's files cannot be copied, and `reset` has data elsewhere."""
        app = self._app_config
        self._spare.discard()
        is_saved = not (app.services or app.reset or app.disposable) and self.data.save_checkpoint()
        self._spare.begin(from_checkpoint=is_saved)
        return is_saved

    async def restart(self, from_checkpoint: bool = False) -> None:
        """Starts the services and the app on their data as seeded, or as it was at the checkpoint."""
        try:
            await self._restart(from_checkpoint)
        except AppError:
            if not self.probes.is_on or self.probes.has_let_the_app_start:
                raise
            self.probes.is_on = False
            try:
                await self._restart(from_checkpoint)
            except AppError:
                self.probes.is_on = True  # They were not to blame.
                raise
            self.probes.troubles.add("The app started only without qaloop's probes.")
        self.probes.has_let_the_app_start = self.probes.is_on

    async def _restart(self, from_checkpoint: bool) -> None:
        began = time.monotonic()
        with self._stopping_on_failure():
            if await self._spare.take_over(from_checkpoint):
                return
            self._servers.stop()
            populated = self._populated or self._populate()
            self.external_data.require_protected("The app")
            if from_checkpoint:
                self.data.restore_checkpoint()
            else:
                self.data.restore()
            self._spare.copy_if_worth_it()
            self._begin_watching()
            self.data.start_tracking()
            await self._start_services()
            await self._servers.start_app()
            if not self._is_code_checked:
                populated.leak_check.check_processes(self._commands.owner)
                self._is_code_checked = True
            self._spare.note_restart(time.monotonic() - began)
            self._spare.begin(from_checkpoint)

    async def relaunch(self) -> None:
        """Starts the app again on its data as it is."""
        self._servers.stop_app()
        with self._stopping_on_failure():
            self.external_data.require_protected("The app")
            await self._servers.start_app()

    async def require_alive(self) -> None:
        self.external_data.require_protected("The app")
        app = self._servers.app
        if not (app and await self._servers.is_app_answering()):
            raise self._commands.failure("The app stopped answering.", app.last_output() if app else "")
        self._servers.require_services_alive()

    def stop(self) -> None:
        """Nothing of the sandbox runs afterwards. It can be started again."""
        self._spare.close()
        self._servers.close()
        while self._stop_watching:
            self._stop_watching.pop()()
        self.external_data.is_app_running = False
        self._commands.close()

    async def run(
        self,
        purpose: str,
        command: str,
        limit: timedelta,
        *,
        verbatim: bool = False,
        prelude: str = "",
        **values: Sequence[str],
    ) -> CommandResult:
        """Runs the gate, tests or a fixer's command, contained like the app and with its services.

        `values` are more placeholders. In a `verbatim` command none is filled.
        """
        was_running = self._servers.app is not None
        self._spare.close()
        try:
            if not self._populated:
                self._populate()
            self.external_data.require_protected(f"`{command}`", including_servers=True)
            self.code.mkdir(parents=True, exist_ok=True)
            if self._app_config.start and not was_running:  # An attached app's data is not ours to reset.
                self.data.restore()
                await self._start_services()
            return await self._commands.run(
                purpose, command, limit, values=None if verbatim else values, prelude=prelude
            )
        except AppError as error:
            return CommandResult(NOT_RUN, str(error))
        finally:
            if not was_running:
                self.stop()

    def hint_for(self, output: str) -> str:
        """What to change, if that is the output of a command that failed because of the sandbox."""
        return self._commands.hint_for(output)

    def set_tripwire(self, purpose: str) -> Callable[[], tuple[Path, ...]]:
        """For work that is not contained, such as a back end's process. Call the result afterwards."""
        return self._commands.set_tripwire(purpose, [], is_uncontained=True)

    def _populate(self) -> Populated:
        self._populated = populate(self.context, self._emit)
        if self._populated.imports:
            searched = [*map(str, self._populated.imports), self.context.variables.get("PYTHONPATH", "")]
            self._commands.extra_variables["PYTHONPATH"] = os.pathsep.join(filter(None, searched))
        self.external_data.discover(self._populated.tracked)
        return self._populated

    async def _seed(self) -> bool:
        """Whether it ran, and could write only to the sandbox."""
        app = self._app_config
        if not (app.seed or app.services):
            return False
        self._begin_watching()
        not_started = None
        try:
            await self._servers.start_services()
        except AppError as error:
            not_started = error  # It may need what the seed makes. If not, the first start will say so.
        try:
            if not self.external_data.servers:
                await self._commands.require("seed", self._app_config.seed)
        except AppError as error:
            if not self.external_data.servers:
                raise not_started or error from None
        self.stop()  # A database's files are whole only once it has stopped.
        return not (self.external_data.servers or app.disposable) and all(map(is_contained, app.services))

    async def _start_services(self) -> None:
        await self._servers.start_services()
        try:
            if not self.external_data.servers:
                await self._commands.require("reset", self._app_config.reset)
        except AppError:
            if not self.external_data.servers:
                raise

    def _begin_watching(self) -> None:
        """Until the sandbox stops, connections and changed files are put down to the app."""
        if self.external_data.is_app_running:
            return
        self.external_data.is_app_running = True
        self._stop_watching.append(self.data.stop_tracking)
        starts = [self._app_config.start or "", *(service.start for service in self._app_config.services)]
        filled = [fill_command(command, self.context.values) for command in starts]
        self._stop_watching.append(self._commands.set_tripwire("start", filled))
        if self.context.containment.has_network:
            self._commands.runner()
            self._stop_watching.append(
                ConnectionMonitor(
                    self._commands.owner, self.external_data.own_ports, self._on_connection
                ).close
            )

    def _on_connection(self, server: ExternalResource) -> None:
        self.external_data.on_connection(server)
        if not self.external_data.is_disposable(server):
            for name in ("seed", "reset", *(["start"] if self.external_data.unprotected() else [])):
                end_processes(f"{self._commands.owner}/{name}", grace=0)

    def _ignore_what_was_made(self) -> None:
        if self.context.work_tree:
            self.context.work_tree.ignore_untracked()

    @contextmanager
    def _stopping_on_failure(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self.stop()
            raise
