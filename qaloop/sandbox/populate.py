"""Filling a sandbox before anything runs in it: the code, what git ignores, and the toolchains."""

import hashlib
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from qaloop.core.events import Emit, Notice
from qaloop.sandbox.checkout_leaks import CheckoutLeakCheck
from qaloop.sandbox.context import SandboxContext
from qaloop.sandbox.env_files import is_env_file
from qaloop.sandbox.environment import populate_home, toolchain_paths
from qaloop.sandbox.files import stamps_under
from qaloop.sandbox.workspace import copy_files

_NOT_SCRIPTS = ("flows", "walkers", "personas", "prompts", "__pycache__")


@dataclass(frozen=True)
class Populated:
    tracked: set[str]
    """The files that git tracks, by their path from the top of the work tree."""
    copied: list[Path]
    imports: list[Path]
    """The work tree's folders that Python must search before an editable install of the checkout."""
    leak_check: CheckoutLeakCheck


def check_out(context: SandboxContext, commit: str | None, emit: Emit) -> str:
    """Checks the commit out, and returns a hash of its content. Without git the files are copied, once."""
    if (work_tree := context.work_tree) and commit:
        work_tree.check_out(commit)
        for path in work_tree.missing_submodules:
            text = f"The submodule {path} lacks the commit that the app needs, so it is left empty."
            emit(Notice(text=f"{text} Run `git submodule update --init --recursive`."))
        return work_tree.content_of(commit)
    copied = context.layout.metadata / "copied"
    if not copied.exists():
        shutil.copytree(
            context.project.root, context.code, symlinks=True, ignore=_left_out, dirs_exist_ok=True
        )
        stamps = sorted((path, *stamp[:2]) for path, stamp in stamps_under(context.code).items())
        copied.write_text(hashlib.sha256(ascii(stamps).encode()).hexdigest())
    return copied.read_text()


def populate(context: SandboxContext, emit: Emit) -> Populated:
    layout, files = context.layout, context.files
    tracked = context.work_tree.tracked() if context.work_tree else set()
    populate_home(layout.home)
    copied = files.copy_into(context.code, layout.tree, tracked) + _copy_scripts(context)
    if context.work_tree and copied:
        context.work_tree.ignore(copied)
    for path, file in files.env_files.items():
        if file.withheld:
            names = ", ".join(f'"{name}"' for name in file.withheld)
            text = f"Keys in {path.name} are withheld from the app."
            emit(Notice(text=f"{text} If it needs them, add keys = [{names}] under [app]."))
    code = tracked if context.work_tree else stamps_under(layout.tree, _is_installed)
    leak_check = CheckoutLeakCheck(context.workspace.checkout, layout.tree, code)
    leak_check.check_commands(context.project.config, context.values, context.variables)
    imports = leak_check.editable_installs([*context.installations, *toolchain_paths()])
    for folder, install in imports.items():
        emit(
            Notice(
                text=f"{install} is an editable install, which would run your checkout. "
                f"The work tree's {folder.relative_to(layout.tree)}/ is put first on PYTHONPATH instead."
            )
        )
    return Populated(tracked, copied, list(imports), leak_check)


def _copy_scripts(context: SandboxContext) -> list[Path]:
    """Copies the scripts in `qa/` from the checkout, committed or not, like the config that names them."""
    given = context.project.given
    if not any(re.search(r"\bqa[/.]", command) for command in context.app.commands):
        return []
    scripts = [
        f"qa/{path}" for path in stamps_under(given / "qa", lambda folder: folder.name in _NOT_SCRIPTS)
    ]
    copy_files(scripts, given, context.code)
    return [context.code / path for path in scripts]


def _left_out(folder: str, names: list[str]) -> list[str]:
    """With no git to say what is ignored, env files come in only through `env_file` and `copy`."""
    return [
        name
        for name in names
        if name in (".qaloop", ".git") or is_env_file(Path(folder, name)) or Path(folder, name).is_socket()
    ]


def _is_installed(folder: os.DirEntry[str]) -> bool:
    return folder.name == "node_modules" or Path(folder, "pyvenv.cfg").exists()
