"""The commit that a fix builds on: its files, and which of them the gate and the seed run."""

import os
import posixpath
from functools import cached_property

from qaloop.core.project import Project
from qaloop.sandbox.file_kinds import FileKinds
from qaloop.sandbox.git import GitError
from qaloop.sandbox.scratch_repo import ScratchRepo
from qaloop.sandbox.script_finder import ScriptFinder, programs_of, seed_files
from qaloop.sandbox.workspace import gate_files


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

        scripts = ScriptFinder({*self.files, *given}, read)
        for command in (self.config.gate, self.config.test):
            scripts.follow(command or "")
        scripts.found -= programs_of(
            self.project.config.app, self.files, self.read
        )  # A fix may change those.
        return scripts

    @cached_property
    def seed_files(self) -> set[str]:
        """With other data, a flow could pass while the bug stays."""
        return seed_files(self.project.config.app, self.files, self.read)
