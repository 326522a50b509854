"""The commit that a fix builds on: its files, and which of them the gate and the seed run."""

import os
import posixpath
from functools import cached_property

from qaloop.core.project import Project
from qaloop.gate.file_kinds import FileKinds
from qaloop.gate.scratch_repo import ScratchRepo
from qaloop.gate.script_finder import ScriptFinder
from qaloop.sandbox.git import GitError
from qaloop.sandbox.workspace import gate_files

_DATA = (".json", ".sql", ".csv", ".yaml", ".yml")


class Baseline:
    """Paths are from the project's folder."""

    def __init__(self, project: Project, repo: ScratchRepo, base: str) -> None:
        self.project, self.repo, self.base = project, repo, base
        self.config = project.config.fix
        self.kinds = FileKinds(self.config)

    @cached_property
    def files(self) -> frozenset[str]:
        inside = f"/{self.repo.source.subfolder}"
        return frozenset(os.path.relpath(f"/{path}", inside) for path in self.repo.git.files(self.base))

    def in_repository(self, path: str) -> str:
        return posixpath.normpath(self.repo.source.subfolder + path)

    def read(self, path: str) -> str:
        try:
            return self.repo.git.read(f"{self.base}:{self.in_repository(path)}")
        except GitError:  # A submodule is listed among the files.
            return ""

    @cached_property
    def gate_scripts(self) -> ScriptFinder:
        """The scripts that the gate and the test command run."""
        given = gate_files(self.project)

        def read(path: str) -> str:
            return (
                (self.project.given / path).read_text(errors="replace") if path in given else self.read(path)
            )

        return self._run_by((self.config.gate, self.config.test), ScriptFinder({*self.files, *given}, read))

    @cached_property
    def seed_files(self) -> set[str]:
        """The scripts and data of `app.seed`. With other data a flow could pass while the bug stays."""
        seed = self.project.config.app.seed or ""
        data = {word for word in seed.split() if word.lower().endswith(_DATA) and word in self.files}
        return data | self._run_by((seed,), ScriptFinder(self.files, self.read)).found

    def _run_by(self, commands: tuple[str | None, ...], scripts: ScriptFinder) -> ScriptFinder:
        """The scripts that these commands run, without the app's own program, which a fix may change."""
        app = ScriptFinder(self.files, self.read)
        for command in commands:
            scripts.follow(command or "")
        for command in (self.project.config.app.start, self.project.config.app.build):
            app.follow(command or "")
        scripts.found -= {path for path in app.found if not path.endswith(".sh")}
        return scripts
