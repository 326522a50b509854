"""Records a flow or a login in a visible browser, and proves it by a replay."""

import asyncio
import json
import os
import re
import signal
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

from qaloop.core import steps
from qaloop.core.browser_state import BrowserState
from qaloop.core.conditions import DESKTOP
from qaloop.core.errors import ActionError, CannotRun, UsageError
from qaloop.core.events import Emit, Notice
from qaloop.core.flow import Flow
from qaloop.core.project import FLOWS_FOLDER, Project
from qaloop.core.steps import AnyStep
from qaloop.core.users import FIRST, VISITOR
from qaloop.drivers.protocol import Deed, Recordable
from qaloop.engine.flow_files import require_runnable
from qaloop.engine.login_proof import proved_login
from qaloop.engine.mail import opening_of
from qaloop.engine.run import run_flow
from qaloop.engine.stage import Stage, open_stage
from qaloop.onboarding.recorded_steps import MailOpened, RecordedSteps
from qaloop.sandbox.workspace import open_workspace

STATE_SECONDS = 1
"""A browser that has been closed has no state left, so it is read this often."""


@dataclass(frozen=True)
class Request:
    name: str | None
    is_login: bool
    saves_state: bool = False

    def path_in(self, project: Project) -> Path:
        """Raises if that file is there already, before anyone has done the work."""
        if self.name is not None and (
            not re.fullmatch(r"[\w-]+", self.name) or self.name in (FIRST, VISITOR)
        ):
            raise UsageError(f'"{self.name}" cannot be the name. Use letters, digits, - and _.')
        if self.saves_state and not self.is_login:
            raise UsageError("--state goes with --login.")
        if self.saves_state and project.config.app.start:
            raise UsageError("A clean start would undo the saved session. Attach to the app with --url.")
        folder, stem = ("qa", "login") if self.is_login else (FLOWS_FOLDER, "recorded")
        if os.path.lexists(path := project.root / folder / f"{self.name or stem}.json"):
            raise UsageError(f"{path} is there already. Remove it, or give another name.")
        return path


@dataclass(frozen=True)
class Recorded:
    path: Path
    flow: Flow
    variables: list[str]
    problem: str
    """Why the replay did not prove it. Empty if it did."""


async def record(project: Project, request: Request, emit: Emit, tell: Callable[[str], None]) -> Recorded:
    path = request.path_in(project)
    if request.is_login:  # It begins as a visitor, whatever logins there are.
        app = project.config.app.model_copy(update={"login": None, "users": {}})
        project = project.model_copy(update={"config": project.config.model_copy(update={"app": app})})
    with open_workspace(project) as workspace:
        async with open_stage(workspace, emit) as stage:
            ending = f"_{request.name}".upper().replace("-", "_") if request.is_login and request.name else ""
            session = _Session(stage, RecordedSteps(ending), request, tell)
            done, variables = await session.run()
            if session.state:
                done, variables = (_saved(session.state, project, path.stem),), []
            if not done:
                raise CannotRun("Nothing was done in the browser, so no flow was written.")
            flow = Flow(name="Log in" if request.is_login else path.stem, steps=done)
            _write(path, flow)  # At once, so that nothing is lost if the replay is interrupted.
            tell("Replaying it from a clean start.")
            try:
                flow = await _proved(stage, flow, request.is_login)
            except (ActionError, UsageError) as error:
                return Recorded(path, flow, variables, str(error))
            _write(path, flow)
            return Recorded(path, flow, variables, "")


class _Session:
    def __init__(
        self, stage: Stage, recorded: RecordedSteps, request: Request, tell: Callable[[str], None]
    ) -> None:
        if not (stage.has_browser and isinstance(stage.driver, Recordable)):
            raise UsageError("Only an app with the web driver can be recorded.")
        self.state: BrowserState | None = None
        self._stage, self._browser, self._recorded = stage, stage.driver, recorded
        self._request, self._tell = request, tell
        self._work: set[asyncio.Task[None]] = set()

    async def run(self) -> tuple[tuple[AnyStep, ...], list[str]]:
        stage, loop = self._stage, asyncio.get_running_loop()
        self._browser.is_visible = True
        await stage.clean_start(DESKTOP)
        await stage.perform(stage.home)
        recording = asyncio.create_task(self._browser.record(self._on_deed, self._on_ready))
        loop.add_signal_handler(signal.SIGINT, recording.cancel)
        try:
            with stage.limits.logging_in() if self._request.is_login else nullcontext():
                await asyncio.wait([recording])
            if not recording.cancelled():
                recording.result()
        finally:
            loop.remove_signal_handler(signal.SIGINT)
            for task in self._work:
                task.cancel()
        stage.restart_next_time(is_cold=True)
        await stage.driver.close()
        self._browser.is_visible = False
        return self._recorded.finish()

    def _on_ready(self) -> None:
        mail = " F9 opens the newest mail." * self._stage.project.config.app.mail
        self._tell(
            f"Recording. Point at something and press F8 to expect it.{mail} Close the window to finish."
        )
        if self._request.saves_state:
            self._work.add(asyncio.create_task(self._keep_reading_state()))

    def _on_deed(self, deed: Deed) -> None:
        if deed.wants_mail:
            self._work.add(asyncio.create_task(self._open_mail()))
        elif deed.is_lost:
            self._stage.emit(Notice(text="No target finds that element again, so the step was left out."))
        elif self._recorded.add(deed):
            step = deed.step  # What is typed is not told: it may turn out to be a password.
            self._tell(f"  Type into {step.target}" if isinstance(step, steps.Type) else f"  {step}")

    async def _open_mail(self) -> None:
        if not (mails := self._stage.sandbox.mailbox.mails):
            self._stage.emit(Notice(text="No mail has come."))
            return
        mails[-1].was_opened = False  # Or the step would wait for a newer one.
        self._on_deed(MailOpened(step := opening_of(mails[-1]), mail=mails[-1]))
        with suppress(CannotRun):  # The window may be closed meanwhile.
            await self._stage.perform(step)

    async def _keep_reading_state(self) -> None:
        while True:
            with suppress(CannotRun):
                self.state = await self._browser.read_state()
            await asyncio.sleep(STATE_SECONDS)


def _saved(state: BrowserState, project: Project, name: str) -> steps.LoadState:
    """Where git does not look, and for this user's eyes alone."""
    path = project.make_state_folder() / "states" / f"{name}.json"
    path.parent.mkdir(mode=0o700, exist_ok=True)
    path.touch(0o600)
    path.write_text(json.dumps(state.for_playwright()), encoding="utf-8")
    return steps.LoadState(file=str(path.relative_to(project.root)))


def _write(path: Path, flow: Flow) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(flow.to_json(), encoding="utf-8")


async def _proved(stage: Stage, flow: Flow, is_login: bool) -> Flow:
    require_runnable(flow, stage.project)
    if is_login:
        opening = [stage.home] if isinstance(flow.steps[-1], steps.LoadState) else []
        return await proved_login(stage, flow.model_copy(update={"steps": (*flow.steps, *opening)}))
    if not (trace := await run_flow(stage, flow)).passed:
        raise ActionError(trace.explanation)
    return flow
