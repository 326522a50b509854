"""A sandbox's running app with a driver attached."""

import os
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from dataclasses import replace
from datetime import timedelta
from functools import cached_property

from qaloop.core.conditions import DESKTOP, Condition
from qaloop.core.errors import ActionError, AppError
from qaloop.core.events import AppReached, Emit, Progress
from qaloop.core.flow import Flow
from qaloop.core.plugins import load_plugin
from qaloop.core.secrets import read_secret
from qaloop.core.steps import Action, CallTool, Expectation, Goto, Relaunch, Reload
from qaloop.core.urls import relative_to
from qaloop.drivers.capabilities import within_means
from qaloop.drivers.protocol import Driver, DriverSettings, Identity
from qaloop.engine.native_app import HOME, NativeApp
from qaloop.engine.network_limits import Limits, allowed_origins
from qaloop.engine.step_runner import Runner, RunOptions
from qaloop.engine.trace import Verdict
from qaloop.process.programs import CommandResult, run_shell
from qaloop.sandbox.app_control import NativeAppDriver
from qaloop.sandbox.app_data import DataStamp
from qaloop.sandbox.environment import without_keys
from qaloop.sandbox.policy.policy import Policy
from qaloop.sandbox.ports import is_listening
from qaloop.sandbox.sandbox import Sandbox
from qaloop.sandbox.workspace import Workspace
from qaloop.walkers.contracts.calling import call_tool
from qaloop.walkers.contracts.outcomes import Outcome
from qaloop.walkers.protocol import Screen

COMMAND_LIMIT = timedelta(minutes=1)
SHORTEST_KEY = 8


class Stage:
    def __init__(self, sandbox: Sandbox, emit: Emit) -> None:
        app = sandbox.project.config.app
        self.sandbox = sandbox
        self.project = sandbox.project
        self.emit = emit
        self.commit: str | None = None
        self.is_attached = not app.start
        settings = DriverSettings(sandbox.url, allowed_origins(sandbox), app)
        self.driver: Driver = load_plugin("driver", app.driver)(settings)
        is_native = isinstance(self.driver, NativeAppDriver)
        self.home = HOME if is_native else Goto(url=relative_to(sandbox.url, sandbox.url))
        self._native = NativeApp(sandbox, self.driver) if is_native and app.start else None
        self.limits = Limits(sandbox, self.driver, emit)
        for name in app.keys:  # The app may well print its key, or show it.
            if len(os.environ.get(name, "")) >= SHORTEST_KEY:
                read_secret(name)
        self.started_at = DESKTOP
        self._trail: list[Action] = []
        self._login = self.project.login()
        self._is_written = False
        self._stamp: DataStamp | None = None
        self._was_reached = False
        if isinstance(self.driver, NativeAppDriver):
            sandbox.set_native_driver(self.driver)

    @cached_property
    def policy(self) -> Policy:
        return Policy(self.project, self.project.root if self.is_attached else self.sandbox.code)

    @property
    def can_undo(self) -> bool:
        """Whether a clean start takes back whatever is done in the app."""
        return not self.is_attached and self.limits.may_write and not self.project.allow_writes

    def screen(self, route: Flow | None = None) -> Screen:
        """For walkers. `route` leads here from a clean start; without it, all that was done since does."""
        way = route or Flow(steps=tuple(self._trail)).at(self.started_at)

        async def reset() -> None:
            condition = self.driver.condition
            await self.clean_start(way.condition)
            await self._open_home_for(way)
            for step in way.steps:
                if not isinstance(step, Expectation):
                    await self.perform(step)
            if self.driver.condition != condition:
                await self.driver.set_condition(condition)

        config = self.project.config.walkers
        return Screen(
            self.driver, config=config, app_url=self.sandbox.url, reset=reset, can_undo=self.can_undo
        )

    async def load(self, commit: str | None) -> None:
        """Builds that commit; the next clean start runs it."""
        if not self.is_attached:
            await self.sandbox.prepare(commit)
            self.commit = commit

    async def clean_start(self, condition: Condition) -> None:
        self.emit(Progress(doing="making a clean start", condition=condition))
        self._forget_signals()
        if self.is_attached:
            await self.require_alive()
        elif self._native:
            await self._native.restart(condition)
        elif self._is_written or not self.sandbox.is_running or self.sandbox.data.stamp() != self._stamp:
            await self.sandbox.restart()
        self._is_written = True  # Until the login has gone through.
        await self.driver.open(condition)
        with self.limits.logging_in():
            await self._log_in()
        if self._login or not self._native:  # A native app has shown its first screen already.
            self._forget_signals()
        self._is_written, self._stamp = False, self.sandbox.data.stamp()
        self.started_at, self._trail = condition, []
        if self._native:
            self._native.is_used = False
        if not self._was_reached:
            self._was_reached = True
            self.emit(AppReached(url=self.sandbox.url))

    async def nearest(self, wanted: Condition) -> Condition:
        """With the default size or theme where the app has no other. Finding that out may take a start."""
        if not (self._was_reached or {"sizes", "themes"} <= self.driver.capabilities):
            await self.clean_start(DESKTOP)
        return within_means(wanted, self.driver.capabilities)

    async def perform(self, action: Action, pinned: Sequence[Identity] = ()) -> None:
        self._trail.append(action)
        if isinstance(action, Goto) and (not self._native or self._native.is_used):
            self._forget_signals()  # Walkers blame a page only for what happened since it was opened.
        if isinstance(action, CallTool):
            await self.call(action)
            return
        if self._native:
            await self._native.perform(action, pinned)
            return
        if isinstance(action, Relaunch):
            if self.is_attached:
                raise ActionError("qaloop did not start this app, so it cannot restart it. Set app.start.")
            await self.sandbox.relaunch()
            action = Reload()
        with self.limits.explaining():
            await self.driver.perform(action, pinned)
        self.limits.excuse_server_errors()

    async def call(self, call: CallTool) -> Outcome:
        if self._native:
            self._native.is_used = True
        with self.limits.explaining():
            return await call_tool(self.driver, call)

    def reviving(self) -> AbstractAsyncContextManager[None]:
        return self._native.reviving() if self._native else nullcontext()

    async def run(self, steps: Sequence[Action | Expectation], options: RunOptions | None = None) -> Verdict:
        """Goes on from where the app stands. Only a living app can be blamed for a step that fails."""
        verdict = await self.runner(options).run(steps)
        if verdict.result != "passed":
            await self.require_alive()
        if verdict.result == "failed" and self.limits.was_refused_a_write:
            return Verdict("could-not-run", verdict.step, self.sandbox.external_data.explanation)
        return verdict

    async def replay(self, flow: Flow, options: RunOptions | None = None) -> Verdict:
        if not self.is_attached and (lacking := [key for key in flow.needs if not self._has_key(key)]):
            return Verdict("skipped", None, f"It needs {lacking[0]}, which is not set.")
        await self.clean_start(flow.condition)
        await self._open_home_for(flow)
        return await self.run(flow.steps, options)

    def runner(self, options: RunOptions | None = None) -> Runner:
        """Files that steps name are looked for in the project last."""
        options = options or RunOptions()
        return Runner(self, replace(options, folders=(*options.folders, self.project.given)))

    async def run_command(self, command: str) -> CommandResult:
        if self.is_attached:
            return await run_shell(command, self.project.root, without_keys(), COMMAND_LIMIT.total_seconds())
        self._is_written = True  # Nothing says what it did.
        return await self.sandbox.run("expectation", command, COMMAND_LIMIT)

    async def require_alive(self) -> None:
        if not self.is_attached:
            await self.sandbox.require_alive()
        elif not await is_listening(self.sandbox.url):
            raise AppError(f"Nothing answers at {self.sandbox.url}. Start the app, or set app.start.")

    def _has_key(self, name: str) -> bool:
        return bool(self.sandbox.context.variables.get(name))

    async def _log_in(self) -> None:
        if not self._login:
            return
        await self._open_home_for(self._login)
        if (verdict := await self.run(self._login.steps)).step:
            raise AppError(
                f"The login ({self.project.config.app.login}) failed at step {verdict.step}. "
                f"{self._login.steps[verdict.step - 1]}: {verdict.observed}"
            )

    async def _open_home_for(self, flow: Flow) -> None:
        if not (flow.steps and isinstance(flow.steps[0], Goto)):
            await self.perform(self.home)

    def _forget_signals(self) -> None:
        self._is_written |= any(signal.kind == "write" for signal in self.driver.signals)
        self.limits.leave_page()
        self.driver.signals.clear()


@asynccontextmanager
async def open_stage(
    workspace: Workspace, emit: Emit, commit: str | None = None, name: str = "main"
) -> AsyncIterator[Stage]:
    """With `commit` built, or else the base branch. Stages that are open at once need names of their own."""
    stage = Stage(Sandbox(workspace, name, emit), emit)
    try:
        await stage.load(commit or (workspace.source.base_commit if workspace.source else None))
        yield stage
    finally:
        stage.sandbox.stop()
        stage.limits.list_blocked_origins()
        await stage.driver.close()
