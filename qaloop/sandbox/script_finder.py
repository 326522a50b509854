"""Finds the scripts that a command runs, through shell scripts, package.json and Makefiles.

A file that the command only checks is not among them.
"""

import json
import posixpath
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from itertools import pairwise

from qaloop.core.config import AppConfig
from qaloop.sandbox.file_kinds import is_named_as_test
from qaloop.sandbox.policy.shell_parser import Invocation
from qaloop.sandbox.policy.wrappers import SHELLS, calls_in, module_of, program_of, script_of

DATA_FILES = (".json", ".sql", ".csv", ".yaml", ".yml")
_PACKAGE_RUNNERS = ("npm", "pnpm", "yarn", "bun", "run-s", "run-p", "npm-run-all", "turbo")
_RECIPES = {"make": ("Makefile", "makefile", "GNUmakefile"), "just": ("justfile", "Justfile")}
_CONFIG_OPTIONS = ("--config", "-c", "--config-file", "--rcfile", "--project", "--require", "--import")
_TOOLING = re.compile(
    r"(^|/)\.?(scripts?|bin|tools?|ci)/|\.(sh|bash)$|(^|[/_.-])(gate|checks|lint|verify)[_.-]"
)
_SHELL_SCRIPT = re.compile(r"\A\ufeff?#!.*\b(ba|da|z|k)?sh\b")


class ScriptFinder:
    """Paths are from the project's folder."""

    def __init__(self, files: Collection[str], read: Callable[[str], str]) -> None:
        self._files, self._read = files, read
        self.found: set[str] = set()
        self.modules: set[str] = set()
        """Run with `python -m`. A new file of that name would take the module's place."""
        self._followed: set[str] = set()

    def follow(self, command: str, folder: str = "") -> None:
        if command not in self._followed:
            self._followed.add(command)
            for call in calls_in(command.replace("\r\n", "\n"), is_strict=False):
                if call.words:
                    self._follow_call(call, folder)

    def _follow_call(self, call: Invocation, folder: str) -> None:
        program, texts = program_of(call), [word.text for word in call.words]
        if "/" in texts[0]:
            self._run(texts[0], folder)
        if script := script_of(call):
            self._run(script.text, folder, is_shell=program in SHELLS)
        if (module := module_of(call)) and module.words:
            path = module.words[0].text.replace(".", "/")
            self.modules.add(path)
            self._run(f"{path}.py", folder)
            self._run(f"{path}/__main__.py", folder)
        for option, value in pairwise(part for text in texts for part in text.split("=", 1)):
            if option in _CONFIG_OPTIONS and not (
                option == "-c" and program in ("grep", "wc", "node", "ruby")
            ):
                self.found.update(self._named(value, folder))
        if program in _PACKAGE_RUNNERS and "package.json" in self._files:
            self._follow_package(texts[1:])
        for name in (name for name in _RECIPES.get(program, ()) if name in self._files):
            self._follow_recipes(self._read(name), texts[1:])

    def _named(self, written: str, folder: str) -> list[str]:
        """A path that begins with a variable, as in `"$HERE/lib.sh"`, is known by how it ends."""
        written = written.replace('"', "")
        if "$" in written or "{" in written:
            ending = re.sub(r"^(/\.\.?)+", "", re.split(r"[)}]|\$\w+", written)[-1])
            return [path for path in self._files if ending.startswith("/") and f"/{path}".endswith(ending)]
        guesses = {posixpath.normpath(posixpath.join(start, written)) for start in ("", folder)}
        return [path for path in guesses if path in self._files]

    def _run(self, written: str, folder: str, is_shell: bool = False) -> None:
        for path in self._named(written, folder):
            if path in self.found or is_named_as_test(path):
                continue
            self.found.add(path)
            text = self._read(path)
            if is_shell or path.endswith(".sh") or _SHELL_SCRIPT.match(text):
                self.follow(text, posixpath.dirname(path))
            else:
                self._follow_mentions(text, posixpath.dirname(path))

    def _follow_mentions(self, text: str, folder: str) -> None:
        """A program imports the app's source as well as its own helpers, so only tooling counts."""
        imported = " ".join(re.findall(r"^\s*(?:from|import)\b.*|.*\brequire\(.*", text, re.M))
        for path in self._files:
            name = posixpath.basename(path)
            stem = re.escape(name.partition(".")[0])
            is_near = posixpath.dirname(path) == folder or name.endswith(".sh") or path in text
            if not (is_near and _TOOLING.search(path)):
                continue
            if name in text or (stem and re.search(rf"\b{stem}\b", imported)):
                self._run(path, "")

    def _follow_package(self, arguments: list[str]) -> None:
        with suppress(ValueError, AttributeError):  # The package manager will say what is wrong with it.
            for name, command in (
                json.loads(self._read("package.json").lstrip("\ufeff")).get("scripts", {}).items()
            ):
                if any(name in (each, f"pre{each}", f"post{each}") for each in arguments):
                    self.follow(str(command))

    def _follow_recipes(self, text: str, targets: list[str]) -> None:
        recipes = re.findall(r"^([\w./-]+)[^\n:=]*:(?!=)(.*)\n((?:[ \t]+.*\n?)*)", text, re.M)
        by_name = {name: (needs.split(), body) for name, needs, body in recipes}
        wanted = [each for each in targets if each in by_name] or list(by_name)[:2]
        for name in wanted:  # It grows as it is walked.
            needs, body = by_name[name]
            wanted += [each for each in needs if each in by_name and each not in wanted]
            self.follow(re.sub(r"^\s*[@-]*", "", body, flags=re.M))


def programs_of(app: AppConfig, files: Collection[str], read: Callable[[str], str]) -> set[str]:
    """The app's own programs: what its start and its build run, but for shell scripts."""
    finder = ScriptFinder(files, read)
    for command in (app.start, app.build):
        finder.follow(command or "")
    return {path for path in finder.found if not path.endswith(".sh")}


def seed_files(app: AppConfig, files: Collection[str], read: Callable[[str], str]) -> set[str]:
    """The scripts that `app.seed` runs and the data that it names, without the app's own programs."""
    finder = ScriptFinder(files, read)
    finder.follow(app.seed or "")
    data = {word for word in (app.seed or "").split() if word.lower().endswith(DATA_FILES) and word in files}
    return data | (finder.found - programs_of(app, files, read))
