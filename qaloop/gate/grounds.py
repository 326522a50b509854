"""The commit that a fix builds on, and what is known of it before any patch is seen."""

import os
import posixpath
from functools import cached_property

from qaloop.core.project import Project
from qaloop.gate.layout import Layout
from qaloop.gate.ledger import Ledger
from qaloop.gate.scripts import Scripts
from qaloop.sandbox.git import GitError
from qaloop.sandbox.workspace import gate_files

_DATA = (".json", ".sql", ".csv", ".yaml", ".yml")


class Grounds:
    """Paths are from the project's folder."""

    def __init__(self, project: Project, ledger: Ledger, base: str) -> None:
        self.project, self.ledger, self.base = project, ledger, base
        self.config = project.config.fix
        self.layout = Layout(self.config)

    @cached_property
    def files(self) -> frozenset[str]:
        inside = f"/{self.ledger.source.subfolder}"
        return frozenset(os.path.relpath(f"/{path}", inside) for path in self.ledger.files(self.base))

    def in_repository(self, path: str) -> str:
        return posixpath.normpath(self.ledger.source.subfolder + path)

    def read(self, path: str) -> str:
        try:
            return self.ledger.read(f"{self.base}:{self.in_repository(path)}")
        except GitError:  # A submodule is listed among the files.
            return ""

    @cached_property
    def gate_scripts(self) -> Scripts:
        """Of the gate and the test command."""
        given = gate_files(self.project)

        def read(path: str) -> str:
            return (
                (self.project.given / path).read_text(errors="replace") if path in given else self.read(path)
            )

        return self._run_by((self.config.gate, self.config.test), Scripts({*self.files, *given}, read))

    @cached_property
    def seed_files(self) -> set[str]:
        """With other data a flow could pass, and the bug stay."""
        seed = self.project.config.app.seed or ""
        data = {word for word in seed.split() if word.endswith(_DATA) and word in self.files}
        return data | self._run_by((seed,), Scripts(self.files, self.read)).found

    def _run_by(self, commands: tuple[str | None, ...], scripts: Scripts) -> Scripts:
        """The app's own program is source, whatever else runs it."""
        app = Scripts(self.files, self.read)
        for command in commands:
            scripts.follow(command or "")
        for command in (self.project.config.app.start, self.project.config.app.build):
            app.follow(command or "")
        scripts.found -= {path for path in app.found if not path.endswith(".sh")}
        return scripts
