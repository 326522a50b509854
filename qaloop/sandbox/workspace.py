"""The temporary folder of a night or a single command, with its sandboxes and a copy of `qa/`."""

import shlex
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

from qaloop.core.errors import UsageError
from qaloop.core.project import Project
from qaloop.core.record import Record
from qaloop.sandbox.cleanup import workspace_folder
from qaloop.sandbox.ports import is_local
from qaloop.sandbox.source import Source, find_source


class Workspace(Record):
    folder: Path
    top: Path
    """The same as `folder`, unless that is a lane: the subfolder of one of the `--jobs` slots."""
    project: Project
    source: Source | None
    hands_over: bool = False
    """Whether it is `doctor`'s, which always runs the set-up and the seed, and keeps what they made."""

    def lane(self, number: int) -> "Workspace":
        return self.model_copy(update={"folder": self.top / str(number)})

    @property
    def checkout(self) -> Path:
        """The user's whole checkout, of which the project may be one folder."""
        return self.source.repository if self.source else self.project.root


@contextmanager
def open_workspace(project: Project) -> Iterator[Workspace]:
    """Makes one outside the checkout, so that tools which search parent folders find no user's files."""
    _require_consent(project)
    with workspace_folder(project.root) as folder:
        given = folder / "given"
        given.mkdir()
        if (project.root / "qa").is_dir():
            shutil.copytree(project.root / "qa", given / "qa", ignore_dangling_symlinks=True)
        flows = [*project.config.app.login_files, *project.config.walkers.flow_files]
        copy_files([*gate_files(project), *_files_inside(project.root, flows)], project.root, given)
        yield Workspace(
            folder=folder,
            top=folder,
            project=project.model_copy(update={"given": given}),
            source=find_source(project),
        )


def gate_files(project: Project) -> list[str]:
    """The project's files that the gate command names."""
    with suppress(ValueError):  # Unbalanced quotes: the shell will say so.
        return _files_inside(project.given, [*shlex.split(project.config.fix.gate or "")])
    return []


def copy_files(paths: list[str], origin: Path, destination: Path) -> None:
    for path in paths:
        (destination / path).parent.mkdir(parents=True, exist_ok=True)
        (destination / path).unlink(missing_ok=True)
        shutil.copy2(origin / path, destination / path)


def _files_inside(folder: Path, words: list[str]) -> list[str]:
    paths = (Path(word) for word in words if word)
    return [
        str(path)
        for path in paths
        if (folder / path).is_file() and (folder / path).resolve().is_relative_to(folder)
    ]


def _require_consent(project: Project) -> None:
    """Raises for an app on another machine, unless the user has allowed it."""
    app = project.config.app
    host = urlsplit(app.url).hostname or ""
    allowed = {urlsplit(each if "//" in each else f"//{each}").hostname for each in app.remote}
    if host and not (is_local(host) or host in allowed or project.allow_remote):
        raise UsageError(
            f"{host} is not this machine, "
            f"and qaloop opens every page and presses every button that it finds. "
            f"If it is yours to test, pass --allow-remote, "
            f'or add remote = ["{host}"] under [app] in qaloop.toml.'
        )
