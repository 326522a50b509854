"""Which Python runs a project, and how its packages get there."""

import re
import shlex
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from qaloop.onboarding.stacks.part import Part, text_of, under

_VIRTUALENVS = (".venv", "venv", "env", ".env")
_EXTRAS = re.compile(r"\[project\.optional-dependencies\](.*?)(?:^\[|\Z)|extras_require(.*)", re.M | re.S)
_FOR_TESTS = re.compile(r"""\b(tests?|testing|dev)["']?\s*[:=]\s*\[""")


def virtualenv_in(root: Path, folders: Iterable[str] = (".",)) -> str | None:
    found = (under(folder, name) for folder in folders for name in _VIRTUALENVS)
    return next((each for each in found if (root / each / "pyvenv.cfg").is_file()), None)


def path_with(virtualenv: str) -> dict[str, str]:
    return {"PATH": f"{{project}}/{virtualenv}/bin:$PATH"}


def with_interpreter(root: Path, part: Part) -> Part:
    """The project's own virtualenv if it has one, which is only read.

    Otherwise one is made in the work tree.
    """
    folders = list(dict.fromkeys((part.folder, ".")))
    listed = [
        under(folder, name) for folder in folders for name in ("requirements.txt", "requirements-dev.txt")
    ]
    listed = [path for path in listed if (root / path).is_file()]
    package = next((each for each in folders if _description_of(root / each)), None)
    description = _description_of(root / package) if package else text_of(root / "pyproject.toml")
    own = virtualenv_in(root, folders)
    needs = " ".join((*(text_of(root / path) for path in listed), description))
    has_pytest = any((root / own).glob("lib/*/site-packages/pytest")) if own else "pytest" in needs
    if has_pytest and part.tests and (part.stack != "Django" or "pytest-django" in needs):
        part = replace(part, test="python -m pytest {tests}", gate="python")
    if own:
        return replace(part, env=path_with(own))
    extra = _extra_for_tests(description)
    if package and (root / package / "uv.lock").exists():
        venv = under(package, ".venv")
        setup = f"uv sync --frozen --project {shlex.quote(package)}" + (f" --extra {extra}" if extra else "")
    elif listed or package:
        itself = f"./{package}".removesuffix("/.") + (f"[{extra}]" if extra else "")
        wanted = [f"-r {shlex.quote(path)}" for path in listed] or [f"-e {shlex.quote(itself)}"]
        venv, setup = ".venv", f"python3 -m venv .venv && .venv/bin/pip install --quiet {' '.join(wanted)}"
    else:
        return _with_the_systems(part)
    return replace(part, setup=setup, cache=(venv,), env={"PATH": f"{venv}/bin:$PATH"})


def _description_of(place: Path) -> str:
    """Empty where pip could not install the folder."""
    described = text_of(place / "pyproject.toml")
    return described if "[project]" in described else text_of(place / "setup.py")


def _extra_for_tests(description: str) -> str | None:
    extras = "".join(part for found in _EXTRAS.findall(description) for part in found)
    return max(_FOR_TESTS.findall(extras), default=None)  # "test" comes after "dev".


def _with_the_systems(part: Part) -> Part:
    note = "No virtualenv or list of requirements was found, so python3 must have the packages it needs."
    commands = (part.start, part.build, part.seed, part.test)
    start, build, seed, test = (re.sub(r"\bpython ", "python3 ", each or "") for each in commands)
    return replace(
        part, start=start, build=build or None, seed=seed or None, test=test or None, notes=(note,)
    )
