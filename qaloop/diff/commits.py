"""The two commits: finding them, what differs in their files, and how each is built and started."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from qaloop.core.config import AppConfig
from qaloop.core.documents import parse_toml
from qaloop.core.errors import UsageError
from qaloop.core.project import CONFIG_NAME
from qaloop.sandbox.git import GitError, Repository
from qaloop.sandbox.scratch_repo import ScratchRepo
from qaloop.sandbox.source import Source
from qaloop.sandbox.workspace import Workspace

OF_THE_COMMIT = ("setup", "build", "seed", "start", "env")
"""The keys of `[app]` that may differ between the two. Those that grant anything are the checkout's."""


@dataclass(frozen=True)
class Commits:
    """Paths are from the project's folder."""

    source: Source
    base: str
    head: str
    scratch: ScratchRepo | None = None
    """Holds `head`, where the user's repository does not."""
    head_name: str = ""
    """For a `head` whose id would mean nothing to the user."""

    @property
    def git(self) -> Repository:
        return self.scratch.git if self.scratch else self.source.git

    def name_of(self, commit: str) -> str:
        return self.head_name if self.head_name and commit == self.head else self.git.describe(commit)

    @cached_property
    def changed(self) -> dict[str, set[int]]:
        """Every file that differs, with its changed lines in `head`."""
        return self._lines(self.base, self.head)

    @cached_property
    def changed_in_base(self) -> dict[str, set[int]]:
        return self._lines(self.head, self.base)

    def files(self, commit: str) -> set[str]:
        folder = self.source.subfolder
        return {path.removeprefix(folder) for path in self.git.files(commit) if path.startswith(folder)}

    def read(self, commit: str, path: str) -> str:
        """Empty if that commit has no such file."""
        with suppress(GitError):
            return self.git.read(f"{commit}:{self.source.subfolder}{path}")
        return ""

    @cached_property
    def differing_keys(self) -> list[str]:
        old, new = self._app_of(self.base), self._app_of(self.head)
        return [key for key in OF_THE_COMMIT if old and new and getattr(old, key) != getattr(new, key)]

    def workspace_for(self, commit: str, workspace: Workspace) -> Workspace:
        """With the commit's own way to start and to log in, wherever the two commits differ in that."""
        project = workspace.project
        app = project.config.app
        if self.differing_keys and (own := self._app_of(commit)):
            app = app.model_copy(update={key: getattr(own, key) for key in self.differing_keys})
        given = project.given
        changed = (path for path in app.login_files if path in self.changed)
        if logins := {path: text for path in changed if (text := self.read(commit, path))}:
            given = workspace.folder / f"given-{commit}"
            shutil.copytree(project.given, given, dirs_exist_ok=True)
            for path, text in logins.items():
                (given / path).parent.mkdir(parents=True, exist_ok=True)
                (given / path).write_text(text, errors="surrogateescape")
        config = project.config.model_copy(update={"app": app})
        project = project.model_copy(update={"config": config, "given": given})
        return workspace.model_copy(update={"project": project})

    def _app_of(self, commit: str) -> AppConfig | None:
        """None where it has no config that this qaloop can read."""
        with suppress(ValueError, KeyError, RecursionError):
            return AppConfig.model_validate(parse_toml(self.read(commit, CONFIG_NAME))["app"])
        return None

    def _lines(self, old: str, new: str) -> dict[str, set[int]]:
        git, folder = self.git, self.source.subfolder
        return {
            _from_folder(file.path, folder): git.changed_lines(file) for file in git.changed_files(old, new)
        }


def _from_folder(path: str, folder: str) -> str:
    return path.removeprefix(folder) if path.startswith(folder) else "../" * folder.count("/") + path


@contextmanager
def find_commits(workspace: Workspace, base: str, head: str | None) -> Iterator[Commits]:
    """Takes revisions as git knows them. Without `head` it is the checkout's files as they are now."""
    if not (source := workspace.source):
        raise UsageError(f"{workspace.project.root} is not in a git repository with a commit.")
    old = _resolve(source, base)
    if head:
        yield Commits(source, old, _resolve(source, head))
        return
    with TemporaryDirectory(dir=workspace.folder, prefix="scratch-") as folder:
        scratch = ScratchRepo(Path(folder), source)
        yield Commits(source, old, scratch.commit_checkout(), scratch, "your uncommitted work")


def _resolve(source: Source, revision: str) -> str:
    advice = " Give the two commits apart, as in `qaloop diff main HEAD`." if ".." in revision else ""
    return source.commit_named(revision, advice)
