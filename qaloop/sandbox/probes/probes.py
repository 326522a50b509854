"""Puts the probes into a sandbox, and asks each process that has loaded one what it has run."""

import asyncio
import json
import os
import re
import shutil
import socket
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

from pydantic import BaseModel

from qaloop.core.script_runs import FunctionRun, Script, ScriptRun
from qaloop.sandbox.files import remove

HERE = Path(__file__).parent
PATIENCE_SECONDS = 1
"""A process that is too busy to answer is heard at a later take."""
LONGEST_ANSWER = 2**28


class _NodeScript(BaseModel):
    scriptId: str
    url: str
    functions: list[FunctionRun]
    text: str | None = None
    """Only the first time."""


class _Answer(BaseModel):
    language: str
    trouble: str
    lines: dict[str, list[int]] = {}
    scripts: list[_NodeScript] = []


@dataclass
class ServerRuns:
    lines: list[tuple[str, list[int]]] = field(default_factory=list)
    """Of Python files, by path."""
    scripts: list[ScriptRun] = field(default_factory=list)


class Probes:
    def __init__(self, folder: Path) -> None:
        self.is_on = False
        self.has_let_the_app_start = False
        self.languages: set[str] = set()
        """Those in which a probe works."""
        self.troubles: set[str] = set()
        self._folder = folder
        self._has_python = False
        self._server: asyncio.Server | None = None
        self._answered: dict[asyncio.StreamWriter, asyncio.Event] = {}
        self._runs = ServerRuns()

    async def install(self, python_files: Iterable[Path], packages: Sequence[str]) -> None:
        """For the servers that start from now on. With no `python_files`, Python is left alone."""
        folders = sorted({re.sub(r"[*\[\]]", "?", str(path.parent)) for path in python_files})
        self._has_python = bool(folders)
        try:
            remove(self._folder)
            shutil.copytree(HERE / "python", self._folder / "python")
            shutil.copy(HERE / "node.cjs", self._folder)
            settings = {"python": [f"{folder}/*.py" for folder in folders], "packages": packages}
            (self._folder / "settings.json").write_text(json.dumps(settings))
            if folders and (library := find_spec("coverage")) and library.origin:
                shutil.copytree(Path(library.origin).parent, self._folder / "library" / "coverage")
            # The probes call in: a path that the app can replace is nothing to connect to.
            address = self._folder / "socket"
            self._server = await asyncio.start_unix_server(self._hear, address, limit=LONGEST_ANSWER)
            self.is_on = True
        except OSError as error:
            self.troubles.add(f"Its probes could not be set up: {error}")

    def listener_in(self, sandbox: Path, copy: Path) -> socket.socket | None:
        """For the probes in a copy of the sandbox. They are not asked anything before `listen`."""
        if not self.is_on:
            return None
        address = copy / self._folder.relative_to(sandbox) / "socket"
        address.unlink(missing_ok=True)
        return socket.create_server(str(address), family=socket.AF_UNIX)

    async def listen(self, listener: socket.socket) -> None:
        if self._server:
            self._server.close()
        self._server = await asyncio.start_unix_server(self._hear, sock=listener, limit=LONGEST_ANSWER)

    def variables(self, given: Mapping[str, str]) -> dict[str, str]:
        """What to lay over the environment of a server."""
        if not self.is_on:
            return {}
        preload = json.dumps(str(self._folder / "node.cjs"), ensure_ascii=False)
        searched = filter(None, (str(self._folder / "python"), given.get("PYTHONPATH")))
        return {
            "NODE_OPTIONS": f"--require {preload} {given.get('NODE_OPTIONS', '')}".strip(),
            **({"PYTHONPATH": os.pathsep.join(searched)} if self._has_python else {}),
        }

    async def take(self) -> ServerRuns:
        asked = []
        for writer, answered in self._answered.items():
            if answered.is_set():
                answered.clear()
                writer.write(b"?")
                asked.append(answered)
        with suppress(TimeoutError):
            async with asyncio.timeout(PATIENCE_SECONDS):
                for answered in asked:
                    await answered.wait()
        runs, self._runs = self._runs, ServerRuns()
        return runs

    def close(self) -> None:
        self.is_on = False
        if self._server:
            self._server.close()
        for writer in self._answered:
            writer.close()

    async def _hear(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        answered = self._answered[writer] = asyncio.Event()
        answered.set()
        scripts: dict[str, Script] = {}
        try:
            with suppress(OSError, ValueError):  # It was killed in mid-answer.
                while line := await reader.readline():
                    self._note(_Answer.model_validate_json(line), scripts)
                    answered.set()
        finally:
            self._answered.pop(writer).set()
            writer.close()

    def _note(self, answer: _Answer, scripts: dict[str, Script]) -> None:
        if answer.trouble:
            self.troubles.add(answer.trouble)
            return
        self.languages.add(answer.language)
        self._runs.lines += answer.lines.items()
        for each in answer.scripts:
            if each.text is not None:
                scripts[each.scriptId] = Script(each.url, each.text)
            if script := scripts.get(each.scriptId):
                self._runs.scripts.append(ScriptRun(script, each.functions))
