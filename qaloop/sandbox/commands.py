"""Runs a sandbox's commands, each as contained as it can be."""

import re
import shutil
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from types import MappingProxyType
from typing import Literal

from qaloop.core.errors import AppError, CannotRun
from qaloop.core.events import CommandEnded, CommandStarted, Emit, Notice
from qaloop.process.command_runner import PROGRAM, PYTHON, CommandRunner, CommandSpec, RunningCommand
from qaloop.process.owners import OWNER, new_owner
from qaloop.process.programs import CommandResult, last_words
from qaloop.sandbox.cleanup import owe_stop, owner_of
from qaloop.sandbox.containment.mounts import View, bubblewrap_command, containment_hint, make_view
from qaloop.sandbox.containment.tripwire import Tripwire, tripped_notice
from qaloop.sandbox.context import SandboxContext
from qaloop.sandbox.environment import registry_variables
from qaloop.sandbox.external_data.protection import ExternalData
from qaloop.sandbox.placeholders import fill_command

Place = Literal["inside", "online", "outside"]
"""With the app; as contained, but with the network; not contained."""

Values = Mapping[str, str | Sequence[str]] | None
"""Placeholders beyond the setting's. With None, not even those are filled."""
NO_MORE: Values = MappingProxyType({})
NO_VARIABLES: Mapping[str, str] = MappingProxyType({})
FULL_BELOW_BYTES = 2**20
"""A gate or a test that fails on a disk this full says nothing about the code."""


class Commands:
    def __init__(self, context: SandboxContext, external_data: ExternalData, emit: Emit) -> None:
        self.context = context
        self.owner = owner_of(context.layout.kept)
        self.added: dict[str, str] = {}
        """Variables on top of the setting's."""
        self._external_data, self._emit = external_data, emit
        self._runners: dict[Place, tuple[CommandRunner, list[str]]] = {}

    def runner(self, place: Place = "inside") -> CommandRunner:
        if not self._runners and place != "inside":
            self.runner()  # Its guard is every command's.
        if place not in self._runners:
            wrapper = self._wrapper(place)
            adopts = self.context.project.config.sandbox.subreaper
            self._runners[place] = CommandRunner(wrapper, self.context.layout.kept, adopts), wrapper
            if place == "inside":
                self._external_data.guard(self._runners[place][0])
        return self._runners[place][0]

    def close(self) -> None:
        self._external_data.end_guard()
        while self._runners:
            self._runners.popitem()[1][0].close()

    def start(
        self,
        name: str,
        command: str,
        place: Place = "inside",
        values: Values = NO_MORE,
        stop: str | None = None,
        variables: Mapping[str, str] = NO_VARIABLES,
    ) -> RunningCommand:
        """For servers, which last until they are ended."""
        runner = self.runner(place)
        spec = self._spec(name, command, place, values, variables).model_copy(update={"is_lasting": True})
        if stop:
            filled = self._filled(stop, values)
            spec = spec.model_copy(update={"stop": filled, "owed": self.context.layout.owed / name})
            owe_stop(self.context.layout.kept, self._runners[place][1], spec)
        return RunningCommand(runner, spec)

    def shell(
        self,
        name: str,
        command: str,
        place: Place = "inside",
        values: Values = NO_MORE,
        variables: Mapping[str, str] = NO_VARIABLES,
    ) -> RunningCommand:
        runner = self.runner(place)
        return RunningCommand(runner, self._spec(name, command, place, values, variables))

    async def run(
        self, purpose: str, command: str, limit: timedelta, place: Place = "inside", values: Values = NO_MORE
    ) -> CommandResult:
        self._emit(CommandStarted(purpose=purpose, command=command, limit_seconds=limit.total_seconds()))
        began = time.monotonic()
        tripped = self.set_tripwire(purpose, [self._filled(command, values)])
        result = await self.shell(purpose, command, place, values).finish(limit.total_seconds())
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
        return AppError(f"{what} {last_words(output)}\n{self.hint_for(output, has_network)}".strip())

    def hint_for(self, output: str, has_network: bool = False) -> str:
        if self._external_data.explanation or self.context.containment.level == "tracked":
            return self._external_data.explanation
        return containment_hint(output, self._view(), has_network or self.context.containment.has_network)

    def set_tripwire(
        self, purpose: str, commands: list[str], is_uncontained: bool = False
    ) -> Callable[[], tuple[Path, ...]]:
        """What it returns tells the user what changed outside the sandbox since, and lists it."""
        context = self.context
        if context.containment.level == "contained" and not is_uncontained:
            return lambda: ()
        text = "\n".join(commands)
        tripwire = Tripwire(context.workspace.checkout, context.layout.tree, context.installations, text)

        def look() -> tuple[Path, ...]:
            if changed := tripwire.tripped():
                self._emit(Notice(text=tripped_notice(purpose, changed)))
            return changed

        return look

    def _filled(self, command: str, values: Values) -> str:
        return command if values is None else fill_command(command, {**self.context.values, **values})

    def _spec(
        self, name: str, command: str, place: Place, values: Values, variables: Mapping[str, str]
    ) -> CommandSpec:
        environment = (
            (registry_variables() if place == "online" else {})
            | self.context.variables
            | self.added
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

    def _wrapper(self, place: Place) -> list[str]:
        context = self.context
        if place == "outside" or context.containment.level == "tracked":
            return []
        # qaloop's own git runs uncontained, and would obey what a command wrote there. Set-up may add hooks.
        fixed = [context.layout.tree / ".git" / "config"] if place == "inside" and context.work_tree else []
        has_network = place == "online" or context.containment.has_network
        return bubblewrap_command(context.containment, self._view(), context.layout, has_network, fixed)

    def _view(self) -> View:
        context = self.context
        return make_view(
            needed=[*context.needed_paths(), PYTHON, PROGRAM, *self._external_data.readable_files],
            granted=context.granted_paths(),
            writable=self._external_data.writable_paths,
            checkout=context.workspace.checkout,
        )
