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
from qaloop.sandbox.containment.hints import containment_hint
from qaloop.sandbox.containment.tripwire import Tripwire, tripped_notice
from qaloop.sandbox.containment.view import View, bubblewrap_command, make_view
from qaloop.sandbox.foreign.foreign_data import ForeignData
from qaloop.sandbox.leftovers import owe_stop, owner_of
from qaloop.sandbox.placeholders import fill_command
from qaloop.sandbox.setting import Setting
from qaloop.sandbox.toolchains import registry_variables

Place = Literal["inside", "online", "outside"]
"""With the app; as contained, but with the network; not contained."""

Values = Mapping[str, str | Sequence[str]] | None
"""Placeholders beyond the setting's. With None, not even those are filled."""
NO_MORE: Values = MappingProxyType({})
NO_VARIABLES: Mapping[str, str] = MappingProxyType({})
FULL_BELOW_BYTES = 2**20
"""A gate or a test that fails on a disk this full says nothing about the code."""


class Commands:
    def __init__(self, setting: Setting, foreign: ForeignData, emit: Emit) -> None:
        self.setting = setting
        self.owner = owner_of(setting.layout.kept)
        self.added: dict[str, str] = {}
        """Variables on top of the setting's."""
        self._foreign, self._emit = foreign, emit
        self._runners: dict[Place, tuple[CommandRunner, list[str]]] = {}

    def runner(self, place: Place = "inside") -> CommandRunner:
        if not self._runners and place != "inside":
            self.runner()  # Its guard is every command's.
        if place not in self._runners:
            wrapper = self._wrapper(place)
            adopts = self.setting.project.config.sandbox.subreaper
            self._runners[place] = CommandRunner(wrapper, self.setting.layout.kept, adopts), wrapper
            if place == "inside":
                self._foreign.guard(self._runners[place][0])
        return self._runners[place][0]

    def close(self) -> None:
        self._foreign.end_guard()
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
            spec = spec.model_copy(update={"stop": filled, "owed": self.setting.layout.owed / name})
            owe_stop(self.setting.layout.kept, self._runners[place][1], spec)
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
        folder = self.setting.layout.folder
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
            key, command, self.setting.app.build_timeout, "online" if has_network else "inside"
        )
        if result.exit_code != 0:
            raise self.failure(f"app.{key} failed: `{command}` {result.ending}.", result.output, has_network)

    def failure(self, what: str, output: str, has_network: bool = False) -> AppError:
        return AppError(f"{what} {last_words(output)}\n{self.hint_for(output, has_network)}".strip())

    def hint_for(self, output: str, has_network: bool = False) -> str:
        if self._foreign.explanation or self.setting.containment.level == "tracked":
            return self._foreign.explanation
        return containment_hint(output, self._view(), has_network or self.setting.containment.has_network)

    def set_tripwire(
        self, purpose: str, commands: list[str], is_uncontained: bool = False
    ) -> Callable[[], tuple[Path, ...]]:
        """What it returns tells the user what changed outside the sandbox since, and lists it."""
        setting = self.setting
        if setting.containment.level == "contained" and not is_uncontained:
            return lambda: ()
        text = "\n".join(commands)
        tripwire = Tripwire(setting.workspace.checkout, setting.layout.tree, setting.installations, text)

        def look() -> tuple[Path, ...]:
            if changed := tripwire.tripped():
                self._emit(Notice(text=tripped_notice(purpose, changed)))
            return changed

        return look

    def _filled(self, command: str, values: Values) -> str:
        return command if values is None else fill_command(command, {**self.setting.values, **values})

    def _spec(
        self, name: str, command: str, place: Place, values: Values, variables: Mapping[str, str]
    ) -> CommandSpec:
        environment = (
            (registry_variables() if place == "online" else {})
            | self.setting.variables
            | self.added
            | dict(variables)
        )
        file_name = re.sub(r"\W", "-", name)
        return CommandSpec(
            command=self._filled(command, values),
            folder=self.setting.code,
            environment=environment | self._foreign.variables | {OWNER: new_owner(f"{self.owner}/{name}")},
            log=self.setting.layout.logs / f"{file_name}.log",
        )

    def _wrapper(self, place: Place) -> list[str]:
        setting = self.setting
        if place == "outside" or setting.containment.level == "tracked":
            return []
        # qaloop's own git runs uncontained, and would obey what a command wrote there. Set-up may add hooks.
        fixed = [setting.layout.tree / ".git" / "config"] if place == "inside" and setting.work_tree else []
        has_network = place == "online" or setting.containment.has_network
        return bubblewrap_command(setting.containment, self._view(), setting.layout, has_network, fixed)

    def _view(self) -> View:
        setting = self.setting
        return make_view(
            needed=[*setting.needed_paths(), PYTHON, PROGRAM, *self._foreign.readable_files],
            granted=setting.granted_paths(),
            writable=self._foreign.writable_paths,
            checkout=setting.workspace.checkout,
        )
