"""Collects flows as tests. Every pytest run on the machine loads this, so it imports the rest only on use."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any
from unittest import SkipTest

import pytest

if TYPE_CHECKING:
    from qaloop.api import App

_APPS = pytest.StashKey["dict[Path, App | Exception]"]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("qaloop")
    group.addoption("--qaloop-url", help="Attach to an app that already runs here; do not start one.")
    group.addoption("--qaloop-allow-writes", action="store_true", help="Let requests write to that app.")
    group.addoption("--qaloop-allow-remote", action="store_true", help="Test an app on another machine.")
    group.addoption("--qaloop-update", action="store_true", help="Write reference images that differ.")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    """Other tools have .flow.json files too, so only those of a qaloop project count."""
    if file_path.suffix.lower() != ".json" or not _project_of(file_path, parent.config):
        return None
    if not file_path.name.lower().endswith(".flow.json"):
        from qaloop.core.project import FLOWS_FOLDER
        from qaloop.engine.flow_files import is_other_data

        is_placed = f"/{FLOWS_FOLDER}/" in file_path.as_posix() and "fixtures" not in file_path.parts[-3:]
        if not (is_placed or parent.session.isinitpath(file_path)) or is_other_data(file_path):
            return None
    return FlowCollector.from_parent(parent, path=file_path)


@pytest.fixture
def qaloop_app(request: pytest.FixtureRequest) -> "App":
    """The project's app after a clean start."""
    app = _app_for(request.path, request.config)
    app.reset()
    return app


class FlowCollector(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        from qaloop.core.errors import UsageError
        from qaloop.core.flow import load_flow
        from qaloop.core.text import one_line

        try:
            name = one_line(load_flow(self.path).name)
        except UsageError as error:
            raise self.CollectError(str(error)) from error
        yield FlowItem.from_parent(self, name=name)


class FlowItem(pytest.Item):
    def runtest(self) -> None:
        try:
            _app_for(self.path, self.config).replay(self.path)
        except SkipTest as why:
            pytest.skip(str(why))

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        from qaloop.core.errors import QaloopError

        if isinstance(excinfo.value, QaloopError):
            return f"could not run: {excinfo.value}"
        return str(excinfo.value) if excinfo.type is AssertionError else super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


def _project_of(path: Path, config: pytest.Config) -> Path | None:
    found = next((folder for folder in path.parents if (folder / "qaloop.toml").exists()), None)
    return found or (config.rootpath if config.getoption("qaloop_url") else None)


def _app_for(path: Path, config: pytest.Config) -> "App":
    """One for each project, kept until pytest ends. One that fails to start is not built again."""
    from qaloop.api import open_app
    from qaloop.core.errors import QaloopError

    folder, apps = _project_of(path, config) or path.parent, config.stash.setdefault(_APPS, {})
    if folder not in apps:
        names = ("url", "allow_writes", "allow_remote", "update")
        options = {name: config.getoption(f"qaloop_{name}") for name in names}
        stack = ExitStack()
        config.add_cleanup(stack.close)
        try:
            apps[folder] = stack.enter_context(open_app(folder, **options))
        except QaloopError as error:
            apps[folder] = error
    if isinstance(app := apps[folder], Exception):
        raise app
    return app
