"""A sandbox's running app with a driver attached. It makes clean starts and performs actions."""

import asyncio
import os
import time
from collections import deque
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from dataclasses import replace
from datetime import timedelta
from functools import cached_property
from statistics import median_low

from qaloop.core.browser_state import load_browser_state
from qaloop.core.conditions import DESKTOP, Condition
from qaloop.core.errors import ActionError, AppError, NoAnswer
from qaloop.core.events import AppReached, Emit, Progress
from qaloop.core.flow import Flow
from qaloop.core.one_time_codes import wait_for_a_code
from qaloop.core.plugins import load_plugin
from qaloop.core.polling import Poll
from qaloop.core.secrets import read_secret
from qaloop.core.signals import Raised, Request
from qaloop.core.steps import (
    Action,
    As,
    CallTool,
    Goto,
    LoadState,
    OpenMail,
    Relaunch,
    Reload,
    Template,
    Type,
)
from qaloop.core.urls import relative_to
from qaloop.drivers.capabilities import Unable, within_means
from qaloop.drivers.protocol import Browsing, Driver, DriverSettings, Identity, Networked, Resumable
from qaloop.engine.code.meter import CodeMeter
from qaloop.engine.login import Login
from qaloop.engine.mail import open_mail
from qaloop.engine.native_app import HOME, NativeApp
from qaloop.engine.network_limits import NetworkLimits, allowed_origins
from qaloop.engine.server_log import ServerLog
from qaloop.engine.server_trouble import TROUBLES, no_answer, signal_trouble
from qaloop.engine.users import Users
from qaloop.process.programs import CommandResult, run_shell
from qaloop.sandbox.app_control import NativeAppDriver
from qaloop.sandbox.app_data import DataStamp
from qaloop.sandbox.environment import without_keys
from qaloop.sandbox.policy.policy import Policy
from qaloop.sandbox.ports import is_listening
from qaloop.sandbox.sandbox import Sandbox
from qaloop.sandbox.workspace import Workspace
from qaloop.walkers.contracts.calling import Outcome, call_tool
from qaloop.walkers.protocol import Screen

COMMAND_LIMIT = timedelta(minutes=1)
SHORTEST_KEY = 8
SLOW_LOAD_SECONDS = 2
BREAKDOWNS = {
    "crash": "The page crashed or froze",
    "app-crash": "The app crashed",
    "server-crash": "The server died",
    "no-answer": "The app gave no answer",
}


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
        self.is_native = isinstance(self.driver, NativeAppDriver)
        self.home = HOME if self.is_native else Goto(url=relative_to(sandbox.url, sandbox.url))
        self._native = NativeApp(sandbox, self.driver) if self.is_native and app.start else None
        self.limits = NetworkLimits(sandbox, self.driver, emit)
        self.server_log = ServerLog(sandbox, self.driver.signals)
        self._has_server = bool(app.start) and not self.is_native
        self.code = CodeMeter(sandbox, self.driver, self._has_server)
        for name in app.keys:  # The app may well print its key, or show it.
            if len(os.environ.get(name, "")) >= SHORTEST_KEY:
                read_secret(name)
        self.started_at = DESKTOP
        self._trail: list[Action] = []
        self._breakdowns: set[str] = set()
        self.users = Users(self)
        self._printed = 0
        """How much the server had printed before the last action."""
        self._is_dirty = False
        """Whether the next clean start must restore the data and restart the server."""
        self._is_cold = True
        """Whether the next clean start may take over nothing from earlier ones."""
        self._stamp: DataStamp | None = None
        self._was_reached = False
        self._load_seconds: deque[float] = deque(maxlen=9)
        if isinstance(self.driver, NativeAppDriver):
            sandbox.set_native_driver(self.driver)

    @cached_property
    def policy(self) -> Policy:
        return Policy(self.project, self.project.root if self.is_attached else self.sandbox.code)

    @property
    def login(self) -> Login | None:
        """That of the user who acts now."""
        return self.users.login_of(self.users.current)

    @property
    def has_browser(self) -> bool:
        """Whether the browser is qaloop's own, and not the app's."""
        return isinstance(self.driver, Browsing) and not self.is_native

    def browser_for(self, step: Action) -> Browsing:
        if not (self.has_browser and isinstance(self.driver, Browsing)):
            raise Unable(f"{step}: that needs the web driver.")
        return self.driver

    @property
    def can_undo(self) -> bool:
        """Whether a clean start takes back whatever is done in the app."""
        return not self.is_attached and self.limits.may_write and not self.project.allow_writes

    @property
    def is_slow_to_load(self) -> bool:
        """Whether opening a page takes as long as dozens of clicks, as in a large single-page app."""
        return median_low(self._load_seconds or [0]) > SLOW_LOAD_SECONDS

    def screen(self, route: Flow | None = None) -> Screen:
        """For walkers. `route` leads here from a clean start; without it, all that was done since does."""
        is_plain = route and not any(isinstance(step, Template) for step in route.steps)
        way = route if route and is_plain else Flow(steps=tuple(self._trail)).at(self.started_at)
        actions = [step for step in way.steps if isinstance(step, Action)]

        async def reset() -> None:
            condition = self.driver.condition
            await self.clean_start(way.condition)
            await self.open_home_for(way)
            for action in actions:
                await self.perform(action)
            if self.driver.condition != condition:
                await self.driver.set_condition(condition)

        config = self.project.config.walkers
        screen = Screen(
            self.driver,
            config=config,
            app_url=self.sandbox.url,
            reset=reset,
            can_undo=self.can_undo,
            actions=actions,
            last_action=actions[-1] if actions else self.home,
            read_server_log=self.read_server_log if self._has_server else None,
        )
        return replace(screen, login_works=self.login.works) if self.login else screen

    async def load(self, commit: str | None) -> None:
        """Builds that commit; the next clean start runs it."""
        if not self.is_attached:
            await self.code.follow(commit)
            await self.sandbox.prepare(commit)
            self.commit, self._is_cold = commit, True
            if login := self.users.login_of(self.users.first):
                login.forget_saved()

    async def measure_code(self) -> None:
        """From the next clean start on, `code.take()` tells which of the project's code has run."""
        if not self.code.is_on:
            await self.code.switch_on(self.commit)
            self.restart_next_time()

    async def clean_start(self, condition: Condition) -> None:
        self.emit(Progress(doing="making a clean start", condition=condition))
        await self.code.follow(self.commit)
        self._forget_signals()
        login = self.users.login_of(self.users.first)
        saved = login.saved if login and not self._is_cold else None
        resumes = bool(saved and saved.fits(condition))
        self._is_dirty |= bool(saved and resumes and not saved.outlasts_a_restart)
        if not await self._start(condition, resumes):
            await self._start(condition, resumes=False)
        self._is_cold = False
        if login or not self._native:  # A native app has shown its first screen already.
            self._forget_signals()
        self.server_log.skip()
        self.sandbox.mailbox.empty()
        self._is_dirty, self._stamp = False, self.sandbox.data.stamp()
        self.started_at, self._trail = condition, []
        if self._native:
            self._native.is_used = False
        if not self._was_reached:
            self._was_reached = True
            self.emit(AppReached(url=self.sandbox.url))

    def restart_next_time(self, is_cold: bool = False) -> None:
        """A clean start keeps a server to which nothing was written, and with it what it holds in memory.

        A cold one also keeps no cache, and runs the login anew.
        """
        self._is_dirty = True
        self._is_cold |= is_cold

    async def open_as_a_visitor(self, condition: Condition) -> None:
        """A fresh browser with no login, on the data as it is."""
        await self._open_driver(condition, keeps_caches=False)
        self._is_cold = True  # The cache will hold a visitor's pages.

    async def watch_the_server(self, seconds: float) -> None:
        poll = Poll(seconds if self.sandbox.is_running and not self.is_native else 0, every=0.1)
        while not await self.has_server_trouble() and await poll.again():
            pass

    async def nearest(self, wanted: Condition) -> Condition:
        """With the default size or theme where the app has no other. Finding that out may take a start."""
        if not (self._was_reached or {"sizes", "themes"} <= self.driver.capabilities):
            await self.clean_start(DESKTOP)
        return within_means(wanted, self.driver.capabilities)

    async def perform(self, action: Action, pinned: Sequence[Identity] = ()) -> None:
        if getattr(action, "network", None) and not isinstance(self.driver, Networked):
            raise ActionError(f"{action}: this driver does not see the app's requests.")
        self._trail.append(action)
        await self.read_server_log()  # What came late belongs to the action before.
        self.server_log.begin_action()
        if isinstance(action, Goto | As | OpenMail) and (not self._native or self._native.is_used):
            self._forget_signals()  # Walkers blame a page only for what happened since it was opened.
        if isinstance(action, CallTool):
            await self.call(action)
            return
        if isinstance(action, As | OpenMail | LoadState):
            await self._perform_in_the_browser(action)
            return
        if isinstance(action, Type) and action.env and action.totp:
            await wait_for_a_code(action.env, must_be_new=not self.can_undo)
        if self._native:
            await self._native.perform(action, pinned)
            return
        if isinstance(action, Relaunch):
            if self.is_attached:
                raise ActionError("qaloop did not start this app, so it cannot restart it. Set app.start.")
            await self.code.collect()
            await self.sandbox.relaunch()
            self.server_log.note_start()
            action = Reload()
        self._printed = self.sandbox.printed
        try:
            began = time.monotonic()
            with self.limits.explaining():
                await self.driver.perform(action, pinned)
            if isinstance(action, Goto) and "#" not in action.url:
                self._load_seconds.append(time.monotonic() - began)
        except NoAnswer as error:
            self.driver.signals.append(no_answer(str(error), self.sandbox, self._printed))
            raise
        self.limits.excuse_server_errors()
        await self.read_server_log()

    async def _perform_in_the_browser(self, action: As | OpenMail | LoadState) -> None:
        if isinstance(action, OpenMail):
            await open_mail(action, self.sandbox, self.browser_for(action))
        elif isinstance(action, LoadState):
            await self.browser_for(action).load_state(load_browser_state(self.project.path_of(action.file)))
        else:
            trail = list(self._trail)
            try:
                await self.users.switch(action)
            finally:
                self._trail = trail  # The steps of a login are no part of a route.

    async def read_server_log(self) -> list[Raised]:
        """Adds the exceptions that the server has logged by now to the signals. Gives `ServerLog.logged`."""
        if self._has_server and not self.limits.was_refused_a_write:
            await self.server_log.read()
        else:
            self.server_log.skip()
        return self.server_log.logged

    async def open_page(self, page: Goto) -> None:
        """Loads it anew. For another fragment of the same page, a browser would keep what is in memory."""
        is_same_page = (
            "#" in page.url and (await self.driver.location()).split("#")[0] == page.url.split("#")[0]
        )
        await self.perform(page)
        if is_same_page:
            await self.perform(Reload())

    async def call(self, call: CallTool) -> Outcome:
        if self._native:
            self._native.is_used = True
        try:
            with self.limits.explaining():
                return await call_tool(self.driver, call)
        finally:
            self.server_log.skip()  # The call's outcome tells of it.

    def reviving(self) -> AbstractAsyncContextManager[None]:
        return self._native.reviving() if self._native else nullcontext()

    @property
    def error_page(self) -> Request | None:
        """The request for the page on show, if that was answered with 400 or more."""
        page = self.driver.page_request if isinstance(self.driver, Networked) else None
        return page if page and (page.status or 0) >= 400 else None

    async def has_server_trouble(self) -> bool:
        """Whether the server has died, or the last action got no answer. That is then among the signals."""
        return not self.is_native and await signal_trouble(self.sandbox, self.driver.signals, self._printed)

    async def breakdowns(self) -> set[str]:
        """Each death or hang of the app or the page so far, with the action that it followed."""
        await self.has_server_trouble()
        self._note_breakdowns()
        return set(self._breakdowns)

    def missing_key(self, flow: Flow) -> str | None:
        keys = () if self.is_attached else flow.needs
        return next((key for key in keys if not self.sandbox.context.variables.get(key)), None)

    async def run_command(self, command: str) -> CommandResult:
        if self.is_attached:
            return await run_shell(command, self.project.root, without_keys(), COMMAND_LIMIT.total_seconds())
        self.restart_next_time(is_cold=True)  # Nothing says what it did.
        return await self.sandbox.run("expectation", command, COMMAND_LIMIT)

    async def require_alive(self) -> None:
        if not self.is_attached:
            await self.sandbox.require_alive()
        elif not await is_listening(self.sandbox.url):
            raise AppError(f"Nothing answers at {self.sandbox.url}. Start the app, or set app.start.")

    async def open_home_for(self, flow: Flow) -> None:
        if not (flow.steps and isinstance(flow.steps[0], Goto)):
            await self.perform(self.home)

    async def _start(self, condition: Condition, resumes: bool) -> bool:
        """False if it was to resume the saved login, and that no longer works."""
        restarts = self._has_server and await self._needs_restart()
        # The driver keeps no answer that followed a write, but it must have seen the write.
        is_warm = self._has_server and not self._is_cold and (self._is_dirty or not restarts)
        # A window that is kept holds garbage, which would count against a page's memory.
        keeps_caches = is_warm and not self.project.config.walkers.budgets
        self._is_dirty = True  # Until the login has gone through.
        if self.is_attached:
            await self.require_alive()
        elif self._native:
            await self._native.restart(condition)
        opening = asyncio.create_task(self._open_driver(condition, keeps_caches))
        try:
            if restarts:
                await self.sandbox.restart(from_checkpoint=resumes)
                self.server_log.note_start()
        finally:
            await opening
        with self.limits.logging_in():
            return not self.login or await self.login.log_in(resumes)

    async def _open_driver(self, condition: Condition, keeps_caches: bool) -> None:
        if isinstance(self.driver, Resumable):
            self.driver.keeps_caches = keeps_caches
        await self.driver.open(condition)
        self.users.current = self.users.first

    async def _needs_restart(self) -> bool:
        if self._is_dirty or not self.sandbox.is_running or self.sandbox.data.stamp() != self._stamp:
            return True
        return await self.sandbox.dead_server(0) is not None

    def _note_breakdowns(self) -> None:
        for kind in BREAKDOWNS.keys() & {signal.kind for signal in self.driver.signals}:
            self._breakdowns.add(f"{BREAKDOWNS[kind]} after: {(self._trail or [self.home])[-1]}")

    def _forget_signals(self) -> None:
        self._note_breakdowns()
        self._is_dirty |= any(signal.kind in ("write", *TROUBLES) for signal in self.driver.signals)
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
        stage.sandbox.probes.close()
        stage.limits.list_blocked_origins()
        await stage.driver.close()
