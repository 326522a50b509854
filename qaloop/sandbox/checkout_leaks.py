"""Checks that the app runs the work tree's code. If it ran the user's checkout, proofs would be wrong."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

import psutil

from qaloop.core.config import Config
from qaloop.core.errors import AppError, UsageError
from qaloop.process.owners import owned_by
from qaloop.sandbox.containment.named_paths import paths_in, words_of
from qaloop.sandbox.placeholders import fill_command

_WRONG_BUILD = "so every proof would be about your checkout and not the commit under test"
_PACKAGES = tuple(
    f"{prefix}lib/python*/*-packages" for prefix in ("", "local/", "versions/*/", "installs/python/*/")
)
"""Of a virtualenv, of the system, and of each Python that pyenv, asdf or mise keeps."""
_SEARCH_PATHS = ("PYTHONPATH", "NODE_PATH", "RUBYLIB", "FLASK_APP")


class CheckoutLeakCheck:
    def __init__(self, checkout: Path, tree: Path, tracked: Iterable[str]) -> None:
        self._checkout, self._tree = checkout, tree
        files = [Path(path) for path in tracked if not re.search(r"(^|/)qa/", path)]
        self._code = {*files, *(folder for file in files for folder in file.parents)}

    def check_commands(self, config: Config, values: Mapping[str, str], variables: Mapping[str, str]) -> None:
        """Raises if a command names code in the checkout. `setup`, `seed` and `reset` may."""
        app = config.app
        commands = {"app.build": app.build, "app.start": app.start, "fix.gate": config.fix.gate}
        commands |= {"fix.test": config.fix.test} | {
            f"The service {each.name}": each.start for each in app.services
        }
        named = {key: words_of(fill_command(command, values)) for key, command in commands.items() if command}
        named |= {name: [variables[name]] for name in _SEARCH_PATHS if name in variables}
        for key, words in named.items():
            for path in filter(self._is_users_code, paths_in(words)):
                raise UsageError(
                    f"{key} names {path}, {_WRONG_BUILD}. Commands run in a work tree: use a relative path. "
                    "Keep {project} for what git ignores."
                )

    def editable_installs(self, installations: Iterable[Path]) -> dict[Path, Path]:
        """For each folder that Python imports from the checkout: its work tree copy, and the cause."""
        found = {}
        prefixes = (*installations, Path.home() / ".local")
        for packages in {folder for each in prefixes for where in _PACKAGES for folder in each.glob(where)}:
            for file in (*packages.glob("*.pth"), *packages.glob("_*.py"), *packages.glob("*.egg-link")):
                if file.suffix == ".py" and "editable" not in file.name:
                    continue
                for folder in self._imported_by(file):
                    found[self._tree / folder.relative_to(self._checkout)] = file
        return dict(sorted(found.items()))

    def check_links(self, code: Path) -> None:
        """Raises if a package in `node_modules` links to the checkout, as a workspace's own do."""
        for modules in {code / "node_modules", self._tree / "node_modules"}:
            for package in (*modules.glob("*"), *modules.glob("@*/*")):
                if package.is_symlink() and self._is_users_code(package):
                    raise UsageError(
                        f"node_modules/{package.relative_to(modules)} leads to "
                        f"{package.resolve()}, {_WRONG_BUILD}. "
                        'Install into the work tree instead: setup = "npm ci", with cache = ["node_modules"].'
                    )

    def check_processes(self, owner: str) -> None:
        for process in owned_by(owner):
            with suppress(psutil.Error):
                used = [process.cwd(), *process.cmdline(), *(file.path for file in process.open_files())]
                for path in filter(self._is_users_code, paths_in(used)):
                    raise AppError(
                        f"The app's {process.name()} is using {path}, {_WRONG_BUILD}. "
                        "Make its scripts use paths relative to the folder that they start in."
                    )

    def _imported_by(self, file: Path) -> list[Path]:
        text = file.read_text(errors="replace")
        if file.suffix != ".py":
            return [path for line in text.splitlines() if self._is_users_code(path := Path(line))]
        # An import hook maps each package's name to its folder or module.
        named = (Path(path) for path in re.findall(r"""['"](/[^'"]+)['"]""", text))
        packages = (path.parent if path.name == "__init__.py" else path for path in named)
        return [
            path.parent
            for path in packages
            if self._is_users_code(path) or self._is_users_code(Path(f"{path}.py"))
        ]

    def _is_users_code(self, path: Path) -> bool:
        if not (path.is_absolute() and path.resolve().is_relative_to(self._checkout)):
            return False
        return path.resolve().relative_to(self._checkout) in self._code
