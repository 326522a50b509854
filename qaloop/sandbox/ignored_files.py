"""Copying what the app needs from the checkout and git does not hold: `app.copy` and `app.env_file`."""

import os
from collections.abc import Mapping
from pathlib import Path

from qaloop.core.errors import UsageError
from qaloop.core.project import Project
from qaloop.sandbox.env_files import EnvFile, is_env_file, read_env_file
from qaloop.sandbox.files import copy_exactly, remove
from qaloop.sandbox.placeholders import fill


class IgnoredFiles:
    def __init__(self, project: Project, overrides: Mapping[str, str]) -> None:
        self._root, self._app, self._overrides = project.root, project.config.app, overrides
        self.copied = [path for pattern in self._app.copied for path in self._matching(pattern)]
        self.named_env_files = {path: self.read(path) for path in map(self._env_file, self._app.env_file)}
        copied_env_files = {path: self.read(path) for path in self.copied if is_env_file(path)}
        self.env_files = copied_env_files | self.named_env_files

    @property
    def variables(self) -> dict[str, str]:
        return {
            name: value for file in self.named_env_files.values() for name, value in file.variables.items()
        }

    def read(self, path: Path) -> EnvFile:
        return read_env_file(path, self._app.keys, self._overrides)

    def copy_into(self, code: Path, tree: Path, tracked: set[str]) -> list[Path]:
        """Copies files each time and folders once. Returns the files."""
        copied = []
        for origin in dict.fromkeys([*self.copied, *self.env_files]):
            destination = Path(os.path.normpath(code / os.path.relpath(origin, self._root)))
            if not destination.is_relative_to(tree) or str(destination.relative_to(tree)) in tracked:
                continue
            if origin.is_dir():
                self._copy_folder(
                    origin, destination, is_partly_tracked=_holds_any(destination, tree, tracked)
                )
                continue
            copied.append(destination)
            self._copy_file(origin, destination)
        return copied

    def _copy_file(self, origin: Path, destination: Path) -> None:
        if origin in self.env_files or is_env_file(origin):
            remove(destination)
            destination.parent.mkdir(parents=True, exist_ok=True)
            destination.touch(0o600)
            destination.write_text(self.read(origin).text)
            return
        copy_exactly(origin, destination)
        if Path(f"{origin}-wal").exists():  # SQLite's latest rows.
            copy_exactly(Path(f"{origin}-wal"), Path(f"{destination}-wal"))

    def _copy_folder(self, origin: Path, destination: Path, is_partly_tracked: bool) -> None:
        """Its tracked files stay as the commit has them."""
        if not destination.exists():
            copy_exactly(origin, destination)
            for each in filter(is_env_file, origin.iterdir()):
                self._copy_file(each, destination / each.name)
        elif is_partly_tracked:
            for each in origin.iterdir():
                if each.is_dir():
                    self._copy_folder(each, destination / each.name, is_partly_tracked)
                elif each.exists() and not (destination / each.name).exists():
                    self._copy_file(each, destination / each.name)

    def _matching(self, pattern: str) -> list[Path]:
        found = (
            [self._root / pattern] if (self._root / pattern).exists() else sorted(self._root.glob(pattern))
        )
        if not found:
            raise UsageError(f'app.copy names "{pattern}", but there is no such file in {self._root}.')
        return found

    def _env_file(self, name: str) -> Path:
        path = self._root / Path(fill(name, {"project": str(self._root)})).expanduser()
        if not path.is_file():
            raise UsageError(f'app.env_file names "{name}", but there is no file at {path}.')
        return path


def _holds_any(folder: Path, tree: Path, tracked: set[str]) -> bool:
    prefix = f"{folder.relative_to(tree)}/"
    return any(path.startswith(prefix) for path in tracked)
