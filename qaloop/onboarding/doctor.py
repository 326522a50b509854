"""`qaloop doctor`: checks each part of a project's set-up by using it."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from qaloop.core.config.app import IN_A_BROWSER
from qaloop.core.errors import QaloopError
from qaloop.core.events import CommandStarted, Event, Notice
from qaloop.core.project import Project
from qaloop.onboarding.doctor_checks import CheckFailed, Checks, CheckSkipped
from qaloop.sandbox.commands import CommandFailed
from qaloop.sandbox.git import checked_git_version
from qaloop.sandbox.workspace import open_workspace
from qaloop.tracker.database import checked_sqlite_version

State = Literal["ok", "failed", "skipped", "note", "running"]
_PARTS = {"setup": "build", "build": "build", "seed": "build", "gate": "gate", "test": "tests"}
"""The part that each purpose of a command belongs to."""


@dataclass(frozen=True)
class Diagnosis:
    part: str
    state: State
    observed: str
    remedy: str = ""
    seconds: float = 0


class _Doctor:
    def __init__(self, show: Callable[[Diagnosis], None]) -> None:
        self.exit_code = 0
        self._show = show
        self._failed: dict[str, str] = {}
        """Each part that did not work, with the one that is to blame."""
        self._noted: set[str] = set()

    def on_event(self, event: Event) -> None:
        if isinstance(event, Notice) and event.text not in self._noted:
            self._noted.add(event.text)
            self._show(Diagnosis("", "note", event.text))
        elif isinstance(event, CommandStarted) and (part := _PARTS.get(event.purpose)):
            self._show(Diagnosis(part, "running", event.command))

    async def run(self, part: str, check: Callable[[], Awaitable[str]], remedy: str, *needs: str) -> None:
        if blamed := next((self._failed[each] for each in needs if each in self._failed), None):
            self._failed[part] = blamed
            self._show(Diagnosis(part, "skipped", f"Mend {blamed} first."))
            return
        began = time.monotonic()
        try:
            observed = await check()
        except CheckSkipped as reason:
            self._show(Diagnosis(part, "skipped", str(reason)))
        except QaloopError as error:
            self._failed[part] = part
            self.exit_code = max(self.exit_code, error.exit_code)
            if isinstance(error, CheckFailed | CommandFailed):
                self._show(Diagnosis(part, "failed", error.observed, error.remedy or remedy))
            else:
                self._show(Diagnosis(part, "failed", str(error), remedy))
        else:
            self._show(Diagnosis(part, "ok", observed, seconds=time.monotonic() - began))


async def _versions() -> str:
    git = checked_git_version()
    return f"{f'git {git}' if git else 'No git'}, SQLite {checked_sqlite_version()}."


async def run_checks(project: Project, show: Callable[[Diagnosis], None]) -> int:
    """Shows each check's result as it comes, and returns the exit code.

    A failure skips only the checks that depend on it.
    """
    doctor = _Doctor(show)
    await doctor.run("versions", _versions, "Then run `qaloop doctor` again.")
    if doctor.exit_code:
        return doctor.exit_code
    picture: Path = project.make_state_folder() / "doctor.png"
    with open_workspace(project) as workspace:
        # In a night's first lane, so that what is kept for the night names the ports that it will have.
        checks = Checks(workspace.lane(1).model_copy(update={"hands_over": True}), doctor.on_event)
        run = doctor.run
        is_native = project.config.app.driver not in IN_A_BROWSER
        window = "desktop" if is_native else "browser"
        try:
            await run("code", checks.code, "Mend the git repository.")
            if checks.has_files:
                await run("files", checks.files, "Mend that file, or the key that names it.", "code")
            await run(window, checks.browser, "Then run `qaloop doctor` again.")
            await run(
                "build",
                checks.build,
                "It must work in a fresh clone. Mend that key, set the variables that it needs under "
                "[app.env], or bring in what git ignores with app.copy or app.env_file.",
            )
            await run(
                "start",
                checks.start,
                "app.start must open the app, and keep running."
                if is_native
                else "app.start must serve app.url, on {port}, from the folder that it runs in.",
                "build",
                "desktop",
            )
            await run("containment", checks.containment, "Set contain = false under [sandbox].", "start")
            await run(
                "login",
                checks.login,
                "Mend the flow in app.login, and have app.seed make its user.",
                "start",
                "browser",
            )
            await run(
                "screenshot", lambda: checks.screenshot(picture), "Set app.url to a page of the app.", "login"
            )
            await run(
                "clean start",
                checks.clean_start,
                "The app must start on the data that app.seed left.",
                "screenshot",
            )
            await run("gate", checks.gate, "Mend fix.gate.", "build")
            if project.config.fix.gate and project.config.fix.test:
                await run("tests", checks.tests, "Mend fix.test.", "gate")
        finally:
            await checks.close()
        await run(
            "back end", checks.back_end, 'Mend [model], or set backend = "none" to look for bugs without one.'
        )
    return doctor.exit_code
