"""A disposable copy of the app: work tree, HOME, data folder, port, no keys."""

import shutil
import time
from collections.abc import Sequence
from datetime import timedelta

from qaloop.core.errors import AppError, CannotRun
from qaloop.core.events import CommandEnded, CommandStarted, Emit
from qaloop.core.record import Record
from qaloop.sandbox.app import free_port, is_listening, last_words, wait_until_listening
from qaloop.sandbox.data import Data
from qaloop.sandbox.environment import sandbox_environment
from qaloop.sandbox.placeholders import fill, fill_command
from qaloop.sandbox.shell import Result, Shell
from qaloop.sandbox.work_tree import WorkTree
from qaloop.sandbox.workspace import Workspace

UNVERSIONED = "copy"
"""Stands for the commit where there is no git."""


class _State(Record):
    """Kept on disk, since each round is a new process."""

    port: int
    is_set_up: bool = False
    built: str | None = None


class Sandbox:
    def __init__(self, workspace: Workspace, name: str, emit: Emit) -> None:
        self.project = workspace.project
        self._app_config = workspace.project.config.app
        self._emit = emit
        self._folder = workspace.folder / name
        for part in ("home", "tmp", "logs", "data"):
            (self._folder / part).mkdir(parents=True, exist_ok=True)
        self._work_tree = workspace.source and WorkTree(self._folder / "tree", workspace.source)
        self.code = self._work_tree.folder if self._work_tree else self._folder / "tree"
        self.data = Data(self._folder / "data", self._folder / "seeded")
        self._app: Shell | None = None
        self._state_file = self._folder / "state.json"
        if self._state_file.exists():
            self._state = _State.model_validate_json(self._state_file.read_bytes())
        else:
            self._remember(_State(port=free_port()))
        self._values = {
            "port": str(self._state.port),
            "data": str(self.data.folder),
            "project": str(self.project.root),
        }
        self.url = fill(self._app_config.url, self._values)

    @property
    def work_tree(self) -> WorkTree:
        if not self._work_tree:
            raise CannotRun(f"{self.project.root} is not in a git repository with a commit.")
        return self._work_tree

    @property
    def is_running(self) -> bool:
        return self._app is not None and not self._app.exit_code

    async def prepare(self, commit: str | None) -> None:
        """Leaves the commit checked out, built and seeded, with the app stopped."""
        self.stop()
        if self._work_tree and commit:
            self._work_tree.check_out(commit)
        elif not self._state.is_set_up:
            shutil.rmtree(self.code, ignore_errors=True)
            skipped = shutil.ignore_patterns(".qaloop", ".git")
            shutil.copytree(self.project.root, self.code, symlinks=True, ignore=skipped)
        if self._state.built == (commit or UNVERSIONED):
            return
        if not self._state.is_set_up:
            await self._run_phase("setup", self._app_config.setup)
        self._remember(_State(port=self._state.port, is_set_up=True))
        await self._run_phase("build", self._app_config.build)
        self.data.empty()
        await self._run_phase("seed", self._app_config.seed)
        self.data.keep_as_seeded()
        if self._work_tree:
            self._work_tree.ignore_untracked()
        self._remember(_State(port=self._state.port, is_set_up=True, built=commit or UNVERSIONED))

    async def restart(self) -> None:
        """Starts the app on its data as seeded."""
        self.stop()
        self.data.restore()
        if await is_listening(self.url):
            raise AppError(
                f"Another program already answers at {self.url}. Use {{port}} in app.start and app.url."
            )
        command = self._app_config.start or ""
        self._app = self._shell("start", fill_command(command, self._values))
        try:
            await wait_until_listening(self._app, command, self.url, self._app_config.start_timeout)
        except BaseException:
            self.stop()
            raise

    async def require_alive(self) -> None:
        if not (self._app and await is_listening(self.url)):
            raise AppError(
                f"The app stopped answering. {last_words(self._app.last_output() if self._app else '')}"
            )

    def stop(self) -> None:
        if self._app:
            self._app.end()
            self._app = None

    async def run(self, purpose: str, command: str, limit: timedelta, **values: Sequence[str]) -> Result:
        self._emit(CommandStarted(purpose=purpose, command=command, limit_seconds=limit.total_seconds()))
        began = time.monotonic()
        shell = self._shell(purpose, fill_command(command, {**self._values, **values}))
        result = await shell.finish(limit.total_seconds())
        self._emit(
            CommandEnded(purpose=purpose, exit_code=result.exit_code, seconds=time.monotonic() - began)
        )
        return result

    async def _run_phase(self, key: str, command: str | None) -> None:
        if (
            command
            and (result := await self.run(key, command, self._app_config.build_timeout)).exit_code != 0
        ):
            raise AppError(f"app.{key} failed: `{command}` {result.ending}. {last_words(result.output)}")

    def _shell(self, purpose: str, command: str) -> Shell:
        environment = sandbox_environment(self._folder / "home", self._folder / "tmp")
        environment |= {name: fill(value, self._values) for name, value in self._app_config.env.items()}
        return Shell(command, self.code, environment, self._folder / "logs" / f"{purpose}.log")

    def _remember(self, state: _State) -> None:
        self._state = state
        draft = self._state_file.with_suffix(".new")
        draft.write_text(state.model_dump_json())
        draft.replace(self._state_file)
