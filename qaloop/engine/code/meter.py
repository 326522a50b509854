"""Gathers the pieces of the project's own code that run on a stage."""

import asyncio
from collections.abc import Iterable
from functools import cached_property

from qaloop.core.code import Outline
from qaloop.drivers.protocol import Driver, Measurable
from qaloop.drivers.script_runs import Script, ScriptRun
from qaloop.engine.code.own_code import OwnCode
from qaloop.engine.code.scripts import OwnScript, own_script
from qaloop.sandbox.git import ask_git
from qaloop.sandbox.sandbox import Sandbox

MOST_SCRIPTS = 5_000
"""A server may write another inline script into every page."""


class CodeMeter:
    def __init__(self, sandbox: Sandbox, driver: Driver) -> None:
        self.is_on = False
        self.outlines: dict[str, Outline] = {}
        """Of the files that have been loaded."""
        self.reached: set[str] = set()
        """All since measuring began, whoever took it."""
        self._sandbox = sandbox
        self._driver = driver if isinstance(driver, Measurable) else None
        self._commit: str | None = None
        self._untaken: set[str] = set()
        self._scripts: dict[Script, OwnScript | None] = {}

    @cached_property
    def own(self) -> OwnCode:
        project, context = self._sandbox.project, self._sandbox.context
        listed = ask_git(project.root, "ls-tree", "-r", "-z", "--name-only", self._commit or "HEAD")
        return OwnCode(
            self._sandbox.code if project.config.app.start else project.root,
            listed.split("\0") if listed else None,
            project.config.survey.packages,
            context.installations,
        )

    async def switch_on(self, commit: str | None) -> None:
        self.is_on, self._commit = True, commit
        if self._driver:
            await self._driver.measure_scripts(True)

    async def take(self) -> frozenset[str]:
        """The pieces that ran since the last take. Empty while measuring is off."""
        await self.collect()
        taken, self._untaken = frozenset(self._untaken), set()
        return taken

    async def collect(self) -> frozenset[str]:
        """The pieces that ran since the last look, which the next take still includes."""
        if not self.is_on:
            return frozenset()
        pieces = await self._pieces_of(await self._driver.take_scripts() if self._driver else ())
        self._untaken |= pieces
        self.reached |= pieces
        return frozenset(pieces)

    async def _pieces_of(self, runs: Iterable[ScriptRun]) -> set[str]:
        pieces: set[str] = set()
        for run in runs:
            if run.script not in self._scripts:
                await self._learn(run.script)
            if script := self._scripts[run.script]:
                pieces.update(script.reached(run.functions))
        return pieces

    async def _learn(self, script: Script) -> None:
        if len(self._scripts) >= MOST_SCRIPTS:
            self._scripts = {key: each for key, each in self._scripts.items() if not key.is_inline}
        # A large bundle takes seconds, during which the browser's requests must be let through.
        known = self._scripts[script] = await asyncio.to_thread(
            own_script, script, self.own, self._sandbox.url
        )
        for outline in known.outlines if known else ():
            earlier = self.outlines.get(outline.file)
            self.outlines[outline.file] = earlier.joined(outline) if earlier else outline
