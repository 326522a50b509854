"""A running app, for code that is not async."""

import asyncio
from collections.abc import Coroutine, Iterator
from contextlib import AsyncExitStack, contextmanager
from pathlib import Path
from threading import Thread
from typing import Any, TypeVar
from unittest import SkipTest

from pydantic import ValidationError

from qaloop.api.locator import Locator
from qaloop.core.conditions import DESKTOP, Condition, Theme
from qaloop.core.documents import explain
from qaloop.core.errors import UsageError
from qaloop.core.flow import Flow
from qaloop.core.nodes import Element
from qaloop.core.project import Project, find_project
from qaloop.core.steps.writing import version_for
from qaloop.core.targets import Target
from qaloop.engine.flow_files import load_checked
from qaloop.engine.run import run_flow
from qaloop.engine.stage import Stage, open_stage
from qaloop.engine.step_runner import RunOptions, StepRunner
from qaloop.engine.trace import Verdict
from qaloop.sandbox.workspace import open_workspace

Result = TypeVar("Result")


class App:
    """An expectation that fails raises `AssertionError`; a step that cannot be done, `CannotRun`."""

    def __init__(self, stage: Stage, loop: asyncio.AbstractEventLoop, updates_references: bool) -> None:
        self._stage = stage
        self._loop = loop
        self._updates_references = updates_references
        self._runner = StepRunner(stage)

    def reset(
        self, viewport: tuple[int, int] = (DESKTOP.width, DESKTOP.height), theme: Theme = "light"
    ) -> None:
        """Makes a clean start, and opens the app's first page."""
        _wait(
            self._loop, self._stage.clean_start(Condition(width=viewport[0], height=viewport[1], theme=theme))
        )
        options = RunOptions(updates_references=self._updates_references)
        self._runner = StepRunner(self._stage, options)
        self.goto(self._stage.home.url)

    def get(self, **target: Any) -> Locator:
        """Takes the fields of a target: role, name, text, test_id, css, xpath and nth."""
        return Locator(self.step, self._find, Target(**target))

    def goto(self, url: str) -> None:
        self.step(do="goto", url=url)

    def press(self, key: str) -> None:
        self.step(do="press", key=key)

    def act_as(self, user: str) -> None:
        self.step(do="as", user=user)

    def open_mail(self, to: str | None = None, subject: str = "") -> None:
        self.step(do="open_mail", to=to, subject=subject)

    def step(self, **fields: Any) -> None:
        """Any step, with the fields that it has in a flow. A locator may stand for a target."""
        __tracebackhide__ = True
        written = {"steps": [{k: v.target if isinstance(v, Locator) else v for k, v in fields.items()}]}
        try:
            flow = Flow.model_validate(
                {**written, "version": version_for([fields], self._runner.variables.values)}
            )
        except ValidationError as error:
            raise UsageError(explain(error, written).removeprefix("step 1, ")) from error
        verdict = _wait(self._loop, self._runner.run(flow.steps, is_end=True))
        _raise_unless_passed(verdict, verdict.explained(flow.steps).removeprefix("step 1. "))

    def replay(self, path: Path | str) -> None:
        """Runs a flow's file from a clean start."""
        __tracebackhide__ = True
        flow = load_checked(Path(path), self._stage.project)
        options = RunOptions("test", (Path(path).parent,), self._updates_references)
        verdict = _wait(self._loop, run_flow(self._stage, flow, options)).verdict
        _raise_unless_passed(verdict, verdict.explained(flow.steps))

    @property
    def location(self) -> str:
        return _wait(self._loop, self._stage.driver.location())

    def screenshot(self) -> bytes:
        """A PNG of the window."""
        return _wait(self._loop, self._stage.driver.screenshot())

    def _find(self, target: Target) -> list[Element]:
        return _wait(self._loop, self._stage.driver.find(target))


@contextmanager
def open_app(
    folder: Path | str = ".",
    *,
    url: str | None = None,
    allow_writes: bool = False,
    allow_remote: bool = False,
    update: bool = False,
) -> Iterator[App]:
    """Starts the app of the project in `folder`, or attaches to `url`, as `qaloop replay` does."""
    project = find_project(Path(folder), url, allow_writes, allow_remote)
    # A thread of its own keeps the browser's requests served between calls, and clear of the caller's loop.
    loop, stack = asyncio.new_event_loop(), AsyncExitStack()
    thread = Thread(target=loop.run_forever, daemon=True)
    thread.start()
    try:
        app = App(_wait(loop, _open(project, stack)), loop, update)
        app.reset()
        yield app
    finally:
        try:
            _wait(loop, stack.aclose())
        finally:
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            loop.close()


async def _open(project: Project, stack: AsyncExitStack) -> Stage:
    workspace = stack.enter_context(open_workspace(project))
    return await stack.enter_async_context(open_stage(workspace, lambda _: None))


def _wait(loop: asyncio.AbstractEventLoop, work: Coroutine[Any, Any, Result]) -> Result:
    return asyncio.run_coroutine_threadsafe(work, loop).result()


def _raise_unless_passed(verdict: Verdict, message: str) -> None:
    __tracebackhide__ = True
    if verdict.label == "skipped":
        raise SkipTest(message)
    if verdict.result != "passed":
        raise AssertionError(message) if verdict.result == "failed" else verdict.error(message)
