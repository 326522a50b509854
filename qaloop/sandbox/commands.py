"""Runs a sandbox's commands, each as contained as it can be."""

import re
import shutil
import socket
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path
from types import MappingProxyType
from typing import Literal

from qaloop.core.config.app import MAIL
from qaloop.core.errors import AppError, CannotRun
from qaloop.core.events import CommandEnded, CommandStarted, Emit, Notice
from qaloop.process.command_runner import PROGRAM, PYTHON, CommandRunner, CommandSpec, RunningCommand
from qaloop.process.owners import OWNER, new_owner
from qaloop.process.programs import CommandResult, last_words
from qaloop.sandbox.cleanup import owner_of, record_pending_stop
from qaloop.sandbox.containment.mounts import (
    VisiblePaths,
    bubblewrap_command,
    containment_hint,
    visible_paths,
)
from qaloop.sandbox.containment.tripwire import Tripwire, tripped_notice
from qaloop.sandbox.context import SandboxContext
from qaloop.sandbox.environment import registry_variables
from qaloop.sandbox.external_data.protection import ExternalData
from qaloop.sandbox.layout import Layout
from qaloop.sandbox.mailbox import Mailbox
from qaloop.sandbox.placeholders import fill_command
from qaloop.sandbox.probes.probes import Probes
from qaloop.sandbox.remedies import remedy_for

Isolation = Literal["inside", "online", "outside"]
"""`inside`: contained with the app. `online`: contained, but with the network. `outside`: not contained."""

Values = Mapping[str, str | Sequence[str]] | None
"""Placeholders besides the sandbox's own. With None, no placeholder at all is filled."""
NO_VALUES: Values = MappingProxyType({})
NO_VARIABLES: Mapping[str, str] = MappingProxyType({})
FULL_BELOW_BYTES = 2**20
"""A gate or a test that fails with less free space than this says nothing about the code."""


class CommandFailed(AppError):
    def __init__(self, observed: str, remedy: str) -> None:
        """`remedy` is empty unless the output shows the cause."""
        super().__init__(f"{observed}\n{remedy}".strip())
        self.observed, self.remedy = observed.strip(), remedy


@dataclass(frozen=True)
class Launched:
    """The app, in a command runner that has nothing else to run."""

    runner: CommandRunner
    app: RunningCommand | None

    def end(self) -> None:
        if self.app:
            self.app.end()
        self.runner.close()


class Commands:
    def __init__(self, context: SandboxContext, external_data: ExternalData, emit: Emit) -> None:
        self.context = context
        self.owner = owner_of(context.layout.metadata)
        self.extra_variables: dict[str, str] = {}
        """Added to the environment of every command."""
        self.probes = Probes(context.layout.run / "probes")
        tls = context.mail_certificate.for_a_server() if context.mail_certificate else None
        self.mailbox = Mailbox(tls, context.app.mail_tls == "implicit")
        self._external_data, self._emit = external_data, emit
        self._runners: dict[Isolation, tuple[CommandRunner, list[str]]] = {}

    def runner(self, isolation: Isolation = "inside") -> CommandRunner:
        """The command runner for that isolation, started on first use."""
        if not self._runners and isolation != "inside":
            self.runner()  # Starts the read-only proxy, which all commands go through.
        if isolation not in self._runners:
            wrapper = self._wrapper(isolation)
            adopts = self.context.project.config.sandbox.subreaper
            self._runners[isolation] = CommandRunner(wrapper, self.context.layout.metadata, adopts), wrapper
            if isolation == "inside":
                self.serve_inside()
        return self._runners[isolation][0]

    def close(self) -> None:
        self._external_data.stop_proxy()
        self.mailbox.close()
        while self._runners:
            self._runners.popitem()[1][0].close()

    def start_server(
        self,
        name: str,
        command: str,
        isolation: Isolation = "inside",
        values: Values = NO_VALUES,
        stop: str | None = None,
        variables: Mapping[str, str] = NO_VARIABLES,
    ) -> RunningCommand:
        """Starts a command that runs until it is ended. `stop` is run just before that."""
        runner = self.runner(isolation)
        if isolation == "inside":
            variables = {**variables, **self.probes.variables(self.context.variables | self.extra_variables)}
        spec = self._spec(name, command, isolation, values, variables).model_copy(update={"is_lasting": True})
        if stop:
            filled = self._filled(stop, values)
            spec = spec.model_copy(update={"stop": filled, "owed": self.context.layout.pending_stops / name})
            record_pending_stop(self.context.layout.metadata, self._runners[isolation][1], spec)
        return RunningCommand(runner, spec)

    @property
    def can_hold_a_spare(self) -> bool:
        """The sandbox must not lie in a folder that is mounted: a mount there would follow its renaming."""
        context, data = self.context, self._external_data
        if context.containment.has_network or data.servers or data.writable_paths:
            return False
        return not self._visible_paths().includes(context.layout.folder.parent)

    def start_spare(self, copy: Layout) -> Launched:
        """Starts the app in a copy of the sandbox. It has no read-only proxy until it is swapped in."""
        context = self.context
        variables = self.probes.variables(context.variables | self.extra_variables)
        spec = self._spec("start", context.app.launch, "inside", NO_VALUES, variables)
        spec = spec.model_copy(update={"is_lasting": True, "log": context.layout.logs / "start-next.log"})
        adopts = context.project.config.sandbox.subreaper
        runner = CommandRunner(self._wrapper("inside", copy), context.layout.metadata, adopts)
        try:
            return Launched(runner, RunningCommand(runner, spec))
        except BaseException:
            runner.close()
            raise

    def swap_runner(self, runner: CommandRunner) -> CommandRunner:
        """Returns the earlier one, which is left running."""
        earlier = self.runner()
        self._external_data.stop_proxy()
        self._runners["inside"] = runner, self._wrapper("inside")
        return earlier

    def serve_inside(self) -> None:
        """Opens the read-only proxy and the mailbox to the commands of the present runner."""
        self._external_data.start_proxy(self.runner())
        if not (self.context.app.mail and self.context.app.start):
            return
        port = self.context.ports[MAIL]
        if not self.context.containment.has_network:
            self.mailbox.serve(self.runner().listen([("127.0.0.1", port), ("::1", port)]))
            return
        try:
            self.mailbox.serve([socket.create_server(("127.0.0.1", port))])
        except OSError as error:
            raise AppError(f"Cannot catch mail on port {port}: {error.strerror}. Try again.") from error

    def launch(
        self,
        name: str,
        command: str,
        isolation: Isolation = "inside",
        values: Values = NO_VALUES,
        variables: Mapping[str, str] = NO_VARIABLES,
    ) -> RunningCommand:
        """Starts a command that ends by itself."""
        runner = self.runner(isolation)
        return RunningCommand(runner, self._spec(name, command, isolation, values, variables))

    async def run(
        self,
        purpose: str,
        command: str,
        limit: timedelta,
        isolation: Isolation = "inside",
        values: Values = NO_VALUES,
        prelude: str = "",
    ) -> CommandResult:
        """Runs a command to its end, with events and the tripwire around it. Its `prelude` is not shown."""
        shown = self._filled(command, values) if values else command
        self._emit(CommandStarted(purpose=purpose, command=shown, limit_seconds=limit.total_seconds()))
        began = time.monotonic()
        tripped = self.set_tripwire(purpose, [self._filled(command, values)])
        result = await self.launch(purpose, prelude + command, isolation, values).finish(
            limit.total_seconds()
        )
        self._emit(
            CommandEnded(purpose=purpose, exit_code=result.exit_code, seconds=time.monotonic() - began)
        )
        folder = self.context.layout.folder
        if result.exit_code != 0 and shutil.disk_usage(folder).free < FULL_BELOW_BYTES:
            raise CannotRun(
                f"`{command}` failed while the disk that holds {folder} was full. Free some space."
            )
        return replace(result, strayed=tripped())

    async def require(self, key: str, command: str | None, has_network: bool = False) -> None:
        """Runs one of `[app]`'s commands, which must succeed."""
        if not command:
            return
        result = await self.run(
            key, command, self.context.app.build_timeout, "online" if has_network else "inside"
        )
        if result.exit_code != 0:
            raise self.failure(f"app.{key} failed: `{command}` {result.ending}.", result.output, has_network)

    def failure(self, what: str, output: str, has_network: bool = False) -> AppError:
        return CommandFailed(f"{what} {last_words(output)}", self.hint_for(output, has_network))

    def hint_for(self, output: str, has_network: bool = False) -> str:
        known = f"{remedy_for(output)} {self._external_data.explanation}".strip()
        if known or self.context.containment.level == "tracked":
            return known
        return containment_hint(
            output, self._visible_paths(), has_network or self.context.containment.has_network
        )

    def set_tripwire(
        self, purpose: str, commands: list[str], is_uncontained: bool = False
    ) -> Callable[[], tuple[Path, ...]]:
        """Returns a function that lists what has changed outside the sandbox since, and tells the user."""
        context = self.context
        if context.containment.level == "contained" and not is_uncontained:
            return lambda: ()
        text = "\n".join(commands)
        tripwire = Tripwire(context.workspace.checkout, context.layout.tree, context.installations, text)

        def check() -> tuple[Path, ...]:
            if changed := tripwire.tripped():
                self._emit(Notice(text=tripped_notice(purpose, changed)))
            return changed

        return check

    def _filled(self, command: str, values: Values) -> str:
        return command if values is None else fill_command(command, {**self.context.values, **values})

    def _spec(
        self, name: str, command: str, isolation: Isolation, values: Values, variables: Mapping[str, str]
    ) -> CommandSpec:
        environment = (
            (registry_variables() if isolation == "online" else {})
            | self.context.variables
            | self.extra_variables
            | dict(variables)
        )
        file_name = re.sub(r"\W", "-", name)
        return CommandSpec(
            command=self._filled(command, values),
            folder=self.context.code,
            environment=environment
            | self._external_data.variables
            | {OWNER: new_owner(f"{self.owner}/{name}")},
            log=self.context.layout.logs / f"{file_name}.log",
        )

    def _wrapper(self, isolation: Isolation, copy: Layout | None = None) -> list[str]:
        context = self.context
        if isolation == "outside" or context.containment.level == "tracked":
            return []
        # qaloop's own git runs uncontained, and would obey what a command wrote there. Set-up may add hooks.
        fixed = (
            [context.layout.tree / ".git" / "config"] if isolation == "inside" and context.work_tree else []
        )
        has_network = isolation == "online" or context.containment.has_network
        return bubblewrap_command(
            context.containment, self._visible_paths(), context.layout, has_network, fixed, copy
        )

    def _visible_paths(self) -> VisiblePaths:
        context = self.context
        return visible_paths(
            needed=[*context.needed_paths(), PYTHON, PROGRAM, *self._external_data.readable_files],
            granted=context.granted_paths(),
            writable=self._external_data.writable_paths,
            checkout=context.workspace.checkout,
        )
