"""Gathers the pieces of the project's own code that run on a stage."""

import asyncio
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from qaloop.core.code import Outline
from qaloop.core.script_runs import Script, ScriptRun
from qaloop.drivers.protocol import Driver, Measurable
from qaloop.engine.code.own_code import OwnCode, read
from qaloop.engine.code.python import PythonFile
from qaloop.engine.code.scripts import OwnScript, own_script
from qaloop.engine.code.unloaded import unloaded_files
from qaloop.process.memory import release_freed_memory
from qaloop.sandbox.git import ask_git
from qaloop.sandbox.sandbox import Sandbox

MOST_SCRIPTS = 5_000
"""A server may write another inline script into every page."""
OTHER_LANGUAGES = {
    **{".go": "Go", ".rb": "Ruby", ".php": "PHP", ".java": "Java", ".kt": "Kotlin"},
    **{".rs": "Rust", ".cs": "C#", ".ex": "Elixir"},
}
OTHER_RUNTIMES = re.compile(r"\b(bunx?|deno|docker|podman)\b")


class CodeMeter:
    def __init__(self, sandbox: Sandbox, driver: Driver, has_server: bool) -> None:
        self.is_on = False
        self.outlines: dict[str, Outline] = {}
        """Of the files that have been loaded."""
        self.reached: set[str] = set()
        """All since measuring began, whoever took it."""
        self._sandbox, self._probes, self._config = sandbox, sandbox.probes, sandbox.project.config
        self._driver = driver if isinstance(driver, Measurable) else None
        self._has_server = has_server
        self._commit: str | None = None
        self._is_paused = self._is_unwanted = False
        self._untaken: set[str] = set()
        self._scripts: dict[Script, OwnScript | None] = {}
        self._python_files: dict[str, PythonFile | None] = {}
        self._unreadable: set[str] = set()
        self._unmapped: set[str] = set()

    @cached_property
    def own(self) -> OwnCode:
        return OwnCode(
            self._sandbox.code if self._config.app.start else self._sandbox.project.root,
            self._tracked or None,
            self._config.survey.packages,
            self._sandbox.context.installations,
        )

    async def switch_on(self, commit: str | None) -> None:
        self.is_on, self._commit = True, commit
        if self._driver:
            await self._driver.measure_scripts(True)
        if self._has_server:
            await self._probes.install(self._own_python, self.own.packages)

    async def follow(self, commit: str | None) -> None:
        """Before a clean start or a checkout, which would lose what ran. Another commit is not measured."""
        await self.collect()
        was_paused, self._is_paused = self._is_paused, self._is_unwanted or commit != self._commit
        if self.is_on and self._driver and was_paused != self._is_paused:
            await self._driver.measure_scripts(not self._is_paused)

    @contextmanager
    def left_off(self, is_unwanted: bool) -> Iterator[None]:
        """A clean start within it leaves measuring off until the next."""
        self._is_unwanted = is_unwanted
        try:
            yield
        finally:
            self._is_unwanted = False

    async def take(self) -> frozenset[str]:
        """The pieces that ran since the last take. Empty while measuring is off."""
        await self.collect()
        taken, self._untaken = frozenset(self._untaken), set()
        return taken

    async def collect(self) -> frozenset[str]:
        """The pieces that ran since the last look, which the next take still includes."""
        if not self.is_on:
            return frozenset()
        server, browser = await asyncio.gather(self._probes.take(), self._take_from_browser())
        if self._is_paused:
            return frozenset()
        runs = [*server.scripts, *browser]
        if any(run.script not in self._scripts for run in runs) or any(
            path not in self._python_files for path, _ in server.lines
        ):
            # A large bundle takes seconds, during which the browser's requests must be let through.
            await asyncio.to_thread(self._learn, runs, [path for path, _ in server.lines])
        pieces: set[str] = set()
        for run in runs:
            if script := self._scripts[run.script]:
                pieces.update(script.reached(run.functions))
        for path, lines in server.lines:
            if file := self._python_files[path]:
                pieces.update(file.reached(lines))
        self._untaken |= pieces
        self.reached |= pieces
        return frozenset(pieces)

    def unloaded(self, known: Collection[str]) -> list[Outline]:
        """Source files beyond those `known`, where they would have been seen to load."""
        sees_all = self._has_server and not (self._unmapped or self._server_gaps(only_scripts=True))
        python = "Python" in self._probes.languages and any(self._python_files.values())
        scripts = bool(self._driver) and sees_all
        return list(unloaded_files(self.own, self._config, {*known, *self.outlines}, python, scripts))

    def gaps(self) -> list[str]:
        """What is not measured, and why, in sentences for the user."""
        gaps = [f"The server's code was not measured. {why}" for why in self._server_gaps()]
        if not self._driver:
            gaps.append("This app's driver cannot see which code runs.")
        if self._unmapped:
            gaps.append(
                f"{min(self._unmapped)} is built and has no source map, so it is counted as one file, "
                "with any libraries in it. Build with source maps to see your own files."
            )
        if self._unreadable:
            gaps.append(f"{min(self._unreadable)} is not counted: qaloop's Python cannot parse it.")
        suffixes = {Path(name).suffix for name in self._tracked}
        if others := [language for suffix, language in OTHER_LANGUAGES.items() if suffix in suffixes]:
            gaps.append(f"Code in {' and '.join(others)} is not measured.")
        return gaps

    def _server_gaps(self, only_scripts: bool = False) -> list[str]:
        if not self._config.app.start:
            return ["qaloop did not start it."]
        if not self._has_server:
            return []
        if runtime := OTHER_RUNTIMES.search(self._config.app.start):
            return [f"It is started with {runtime[0]}."]
        gaps = sorted(self._probes.troubles)
        if only_scripts:
            return [] if self._probes.is_on else gaps
        has_run = self._sandbox.is_running and self._probes.is_on
        if has_run and self._own_python and not (gaps or self._probes.languages):
            return ["No Python process loaded the probe, which comes through PYTHONPATH."]
        return gaps

    @cached_property
    def _tracked(self) -> list[str]:
        root = self._sandbox.project.root
        listed = ask_git(root, "ls-tree", "-r", "-z", "--name-only", self._commit or "HEAD")
        return listed.split("\0") if listed else []

    @cached_property
    def _own_python(self) -> list[Path]:
        return [path for path in self.own.files.values() if path.suffix == ".py"]

    async def _take_from_browser(self) -> list[ScriptRun]:
        return await self._driver.take_scripts() if self._driver else []

    def _learn(self, runs: Iterable[ScriptRun], python_paths: Iterable[str]) -> None:
        if len(self._scripts) >= MOST_SCRIPTS:
            self._scripts = {key: each for key, each in self._scripts.items() if not key.is_inline}
        for script in {run.script for run in runs} - self._scripts.keys():
            known = None
            with suppress(ValueError):  # A script can give itself any text as its address.
                known = own_script(script, self.own, self._sandbox.url)
            self._scripts[script] = known
            for outline in known.outlines if known else ():
                self._add(outline)
                if known and known.hides_its_sources:
                    self._unmapped.add(outline.file)
        for path in set(python_paths) - self._python_files.keys():
            self._python_files[path] = None
            if name := self.own.name_of(Path(path)):
                try:
                    file = self._python_files[path] = PythonFile(name, read(Path(path)))
                except (SyntaxError, ValueError, RecursionError):
                    self._unreadable.add(name)
                else:
                    self._add(file.outline)
        release_freed_memory()  # A syntax tree is a hundred times the size of its script.

    def _add(self, outline: Outline) -> None:
        if outline.positions:
            earlier = self.outlines.get(outline.file)
            self.outlines[outline.file] = earlier.joined(outline) if earlier else outline
