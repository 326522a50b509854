"""Django, Flask, FastAPI, MkDocs, and any other Python project with tests."""

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from qaloop.onboarding.stacks.interpreter import with_interpreter
from qaloop.onboarding.stacks.part import Part, text_of, under

_NOT_THE_APP = re.compile(
    r"^\.|^(tests?|docs?|examples?|node_modules|migrations|build|dist)$|^test_|^conftest"
)
_DEPTH = 3
_TESTS = ("test_*.py", "*_test.py", "tests.py", "tests/**")
_APP = re.compile(
    r"^(?P<indent>[ \t]*)(?P<name>\w+)(?:\s*:[^=\n]+)?\s*=\s*(?:\w+\.)?(?P<stack>Flask|FastAPI)\(", re.M
)


def recognise(root: Path, folder: str) -> Part | None:
    part = _django(root, folder) or _flask_or_fastapi(root, folder)
    return with_interpreter(root, part) if part else None


def recognise_mkdocs(root: Path) -> Part | None:
    if not any((root / name).is_file() for name in ("mkdocs.yml", "mkdocs.yaml")):
        return None
    part = Part(
        stack="MkDocs",
        folder=".",
        build="python -m mkdocs build --quiet --site-dir site",
        start="python -m http.server {port} --bind 127.0.0.1 -d site",
        gate="mkdocs",
    )
    return with_interpreter(root, part)


def recognise_other(root: Path) -> Part | None:
    """How its server starts is for the user to say. How it is installed and tested can still be told."""
    if not any(root.glob("test*/**/test_*.py")):
        return None
    test = "python -m unittest {test_names}"
    return with_interpreter(root, Part("Python", ".", start="", gate="python", test=test, tests=_TESTS))


def _django(root: Path, folder: str) -> Part | None:
    if "django" not in text_of(root / folder / "manage.py").lower():
        return None
    manage = f"python {shlex.quote(under(folder, 'manage.py'))}"
    return Part(
        stack="Django",
        folder=folder,
        start=f"{manage} runserver 127.0.0.1:{{port}} --noreload",
        gate="django",
        seed=f"{manage} migrate --noinput",
        home=_first_page(root / folder),
        copy=_databases(root, folder),
        test=f"{manage} test --noinput {{test_names}}" if folder == "." else None,
        tests=_TESTS,
    )


def _first_page(place: Path) -> str:
    """A project with only the admin has nothing at `/`."""
    settings = re.search(r"""["']([\w.]+)\.settings""", text_of(place / "manage.py"))
    urls = text_of(place / (settings[1].replace(".", "/") if settings else "") / "urls.py")
    routes = re.findall(r"""\b(?:re_)?path\(\s*r?["']\^?([\w/-]*)\$?["']""", urls.rpartition('"""')[2])
    pages = sorted(routes, key=lambda route: (route != "", route.startswith(("admin", "api"))))
    return f"/{pages[0]}" if pages else "/"


def _flask_or_fastapi(root: Path, folder: str) -> Part | None:
    for file in _modules(root / folder):
        text = text_of(file)
        if not (app := _APP.search(text)):
            continue
        factories = re.findall(r"^def (\w+)\(", text[: app.start()], re.M) if app["indent"] else []
        made = factories and re.search(rf"^(\w+)\s*=\s*{factories[-1]}\(", text, re.M)
        name, is_factory = (
            (made[1], False) if made else (factories[-1], True) if factories else (app["name"], False)
        )
        base = file.parent
        while (base / "__init__.py").exists() and base != root:
            base = base.parent
        module = ".".join(file.relative_to(base).with_suffix("").parts).removesuffix(".__init__")
        where = base.relative_to(root)
        if app["stack"] == "Flask":
            target = shlex.quote(
                f"{where / module.replace('.', '/')}{'' if file.stem == '__init__' else '.py'}:{name}"
            )
            start = f"python -m flask --app {target} run --port {{port}}"
        else:
            options = " --factory" * is_factory + (
                f" --app-dir {shlex.quote(str(where))}" if where.parts else ""
            )
            start = f"python -m uvicorn {module}:{name}{options} --port {{port}}"
        has_home = app["stack"] == "Flask" or re.search(
            r"""\.(get|mount)\(\s*["']/["']|include_router""", text
        )
        seeds = [
            f"python {shlex.quote(under(folder, each))}"
            for each in ("seed.py",)
            if (root / folder / each).exists()
        ]
        if (root / folder / "alembic.ini").exists():
            seeds.insert(0, f"python -m alembic -c {shlex.quote(under(folder, 'alembic.ini'))} upgrade head")
        return Part(
            stack=app["stack"],
            folder=folder,
            start=start,
            gate="python",
            seed=" && ".join(seeds) or None,
            home="/" if has_home else "/docs",
            copy=_databases(root, folder),
            test="python -m unittest {test_names}",
            tests=_TESTS,
        )
    return None


def _modules(place: Path) -> Iterator[Path]:
    """The nearest first. A folder with requirements of its own is another part."""
    folders = [place]
    for folder in folders:
        entries = sorted(each for each in folder.iterdir() if not _NOT_THE_APP.search(each.name))
        yield from (each for each in entries if each.suffix == ".py")
        if len(folder.relative_to(place).parts) < _DEPTH:
            others = ("pyvenv.cfg", "requirements.txt", "pyproject.toml", "package.json")
            inner = (each for each in entries if each.is_dir() and os.access(each, os.R_OK | os.X_OK))
            folders += (each for each in inner if not any((each / name).exists() for name in others))


def _databases(root: Path, folder: str) -> tuple[str, ...]:
    patterns = (f"{place}*.{end}" for place in ("", "instance/") for end in ("sqlite3", "sqlite", "db"))
    return tuple(
        str(path.relative_to(root)) for pattern in patterns for path in sorted((root / folder).glob(pattern))
    )
