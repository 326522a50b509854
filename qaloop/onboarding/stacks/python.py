"""Django, Flask, FastAPI, MkDocs and other Python projects, and which interpreter runs them."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from qaloop.onboarding.stacks.part import AppPart, path_in, text_of
from qaloop.sandbox.file_kinds import declares_tests

_NOT_THE_APP = re.compile(
    r"^\.|^(tests?|docs?|examples?|node_modules|migrations|build|dist)$|^test_|^conftest"
)
_DEPTH = 3
_TESTS = ("test_*.py", "*_test.py", "tests.py", "**/tests/**")
_APP = re.compile(
    r"^(?P<indent>[ \t]*)(?P<name>\w+)(?:\s*:[^=\n]+)?\s*=\s*(?:\w+\.)?(?P<stack>Flask|FastAPI)\(", re.M
)

_USUAL_ADDRESS = re.compile(
    r"""\(\s*["']([A-Z_]+)["'],\s*(?:default=)?["']http://(?:localhost|127\.0\.0\.1):8000([\w/]*)["']"""
)

_TEST_SETTINGS = re.compile(r"\w+\.(settings[._]test(s|ing)?|test(s|ing)?_settings)")
_NO_SETTINGS = (
    "manage.py names no settings. Unless an env file does, set DJANGO_SETTINGS_MODULE under [app.env]."
)

_VIRTUALENVS = (".venv", "venv", "env", ".env")
_EXTRAS = re.compile(r"\[project\.optional-dependencies\](.*?)(?:^\[|\Z)|extras_require(.*)", re.M | re.S)
_FOR_TESTS = re.compile(r"""\b(tests?|testing|dev)["']?\s*[:=]\s*\[""")


def recognise(root: Path, folder: str) -> AppPart | None:
    part = _django(root, folder) or _flask_or_fastapi(root, folder)
    return with_interpreter(root, part) if part else None


def recognise_mkdocs(root: Path) -> AppPart | None:
    if not any((root / name).is_file() for name in ("mkdocs.yml", "mkdocs.yaml")):
        return None
    part = AppPart(
        stack="MkDocs",
        folder=".",
        build="python -m mkdocs build --quiet --site-dir site",
        start="python -m http.server {port} --bind 127.0.0.1 -d site",
        gate="mkdocs",
    )
    return with_interpreter(root, part)


def recognise_other(root: Path) -> AppPart | None:
    """Any project with Python tests. The user must add how its server starts."""
    if not any(root.glob("test*/**/test_*.py")):
        return None
    test = "python -m unittest {test_names}"
    return with_interpreter(root, AppPart("Python", ".", start="", gate="python", test=test, tests=_TESTS))


def _django(root: Path, folder: str) -> AppPart | None:
    if "django" not in (script := text_of(root / folder / "manage.py")).lower():
        return None
    manage = f"python {shlex.quote(path_in(folder, 'manage.py'))}"
    options = _test_settings(root / folder)
    return AppPart(
        stack="Django",
        folder=folder,
        start=f"{manage} runserver 127.0.0.1:{{port}} --noreload",
        gate="django",
        seed=f"{manage} migrate --noinput",
        home=_first_page(root / folder),
        env=_own_address(root / folder),
        copy=_databases(root, folder),
        test=f"{manage} test --noinput{options} {{test_names}}" if folder == "." else None,
        gate_options=options,
        tests=_TESTS,
        notes=() if "DJANGO_SETTINGS_MODULE" in script else (_NO_SETTINGS,),
    )


def _test_settings(place: Path) -> str:
    """The option that names the settings which the project keeps for its tests, if it does."""
    for file in sorted((*place.glob("*/*test*.py"), *place.glob("*/settings/test*.py"))):
        module = ".".join(file.relative_to(place).with_suffix("").parts)
        if _TEST_SETTINGS.fullmatch(module) and not declares_tests(text_of(file)):
            return f" --settings={module}"
    return ""


def _settings_folder(place: Path) -> Path:
    settings = re.search(r"""["']([\w.]+)\.settings""", text_of(place / "manage.py"))
    return place / (settings[1].replace(".", "/") if settings else "")


def _own_address(place: Path) -> dict[str, str]:
    """The variables that stand for `runserver`'s usual address. Links and allowed hosts come of them."""
    folder = _settings_folder(place)
    settings = "".join(map(text_of, (folder / "settings.py", *sorted(folder.glob("settings/*.py")))))
    return {name: f"http://127.0.0.1:{{port}}{path}" for name, path in _USUAL_ADDRESS.findall(settings)}


def _first_page(place: Path) -> str:
    """A project with only the admin has nothing at `/`."""
    urls = text_of(_settings_folder(place) / "urls.py")
    routes = re.findall(r"""\b(?:re_)?path\(\s*r?["']\^?([\w/-]*)\$?["']""", urls.rpartition('"""')[2])
    pages = sorted(routes, key=lambda route: (route != "", route.startswith(("admin", "api"))))
    return f"/{pages[0]}" if pages else "/"


def _flask_or_fastapi(root: Path, folder: str) -> AppPart | None:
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
        migrate = None
        if (root / folder / "alembic.ini").exists():
            migrate = f"python -m alembic -c {shlex.quote(path_in(folder, 'alembic.ini'))} upgrade head"
        if app["stack"] == "Flask":
            target = shlex.quote(
                f"{where / module.replace('.', '/')}{'' if file.stem == '__init__' else '.py'}:{name}"
            )
            start = f"python -m flask --app {target} run --no-reload --port {{port}}"
            if (
                root / (migrations := path_in(folder, "migrations")) / "alembic.ini"
            ).exists():  # Flask-Migrate's.
                migrate = f"python -m flask --app {target} db upgrade -d {shlex.quote(migrations)}"
        else:
            options = " --factory" * is_factory + (
                f" --app-dir {shlex.quote(str(where))}" if where.parts else ""
            )
            start = f"python -m uvicorn {module}:{name}{options} --port {{port}}"
        has_home = app["stack"] == "Flask" or re.search(
            r"""\.(get|mount)\(\s*["']/["']|include_router""", text
        )
        seeds = [
            f"python {shlex.quote(path_in(folder, each))}"
            for each in ("seed.py",)
            if (root / folder / each).exists()
        ]
        return AppPart(
            stack=app["stack"],
            folder=folder,
            start=start,
            gate="python",
            seed=" && ".join(filter(None, (migrate, *seeds))) or None,
            home="/" if has_home else "/docs",
            copy=_databases(root, folder),
            test="python -m unittest {test_names}",
            tests=_TESTS,
        )
    return None


def _modules(place: Path) -> Iterator[Path]:
    """The Python files, the least nested first. A folder with its own requirements is another part."""
    folders = [place]
    for folder in folders:
        entries = sorted(each for each in folder.iterdir() if not _NOT_THE_APP.search(each.name))
        yield from (each for each in entries if each.suffix == ".py")
        if len(folder.relative_to(place).parts) < _DEPTH:
            others = ("pyvenv.cfg", "requirements.txt", "pyproject.toml", "package.json")
            inner = (each for each in entries if each.is_dir() and os.access(each, os.R_OK | os.X_OK))
            folders += (each for each in inner if not any((each / name).exists() for name in others))


def _databases(root: Path, folder: str) -> tuple[str, ...]:
    files = (path for pattern in ("*", "instance/*") for path in sorted((root / folder).glob(pattern)))
    return tuple(
        str(path.relative_to(root)) for path in files if path.suffix.lower() in (".sqlite3", ".sqlite", ".db")
    )


def virtualenv_in(root: Path, folders: Iterable[str] = (".",)) -> str | None:
    found = (path_in(folder, name) for folder in folders for name in _VIRTUALENVS)
    return next((each for each in found if (root / each / "pyvenv.cfg").is_file()), None)


def path_with(virtualenv: str) -> dict[str, str]:
    return {"PATH": f"{{project}}/{virtualenv}/bin:$PATH"}


def with_interpreter(root: Path, part: AppPart) -> AppPart:
    """Uses the project's virtualenv, read-only, or else adds a set-up that makes one."""
    folders = list(dict.fromkeys((part.folder, ".")))
    listed = [
        path_in(folder, name) for folder in folders for name in ("requirements.txt", "requirements-dev.txt")
    ]
    listed = [path for path in listed if (root / path).is_file()]
    package = next((each for each in folders if _description_of(root / each)), None)
    description = _description_of(root / package) if package else text_of(root / "pyproject.toml")
    own = virtualenv_in(root, folders)
    needs = " ".join((*(text_of(root / path) for path in listed), description))
    has_pytest = any((root / own).glob("lib/*/site-packages/pytest")) if own else "pytest" in needs
    if has_pytest and part.tests and (part.stack != "Django" or "pytest-django" in needs):
        part = replace(part, test="python -m pytest {tests}", gate="python", gate_options="")
    if own:
        return replace(part, env=part.env | path_with(own))
    extra = _extra_for_tests(description)
    if package and (root / package / "uv.lock").exists():
        venv = path_in(package, ".venv")
        setup = f"uv sync --frozen --project {shlex.quote(package)}" + (f" --extra {extra}" if extra else "")
    elif listed or package:
        itself = f"./{package}".removesuffix("/.") + (f"[{extra}]" if extra else "")
        wanted = [f"-r {shlex.quote(path)}" for path in listed] or [f"-e {shlex.quote(itself)}"]
        venv, setup = ".venv", f"python3 -m venv .venv && .venv/bin/pip install --quiet {' '.join(wanted)}"
    else:
        return _with_system_python(part)
    return replace(part, setup=setup, cache=(venv,), env=part.env | {"PATH": f"{venv}/bin:$PATH"})


def _description_of(place: Path) -> str:
    """The text of its `pyproject.toml` or `setup.py`. Empty if pip could not install the folder."""
    described = text_of(place / "pyproject.toml")
    return described if "[project]" in described else text_of(place / "setup.py")


def _extra_for_tests(description: str) -> str | None:
    extras = "".join(part for found in _EXTRAS.findall(description) for part in found)
    return max(_FOR_TESTS.findall(extras), default=None)  # "test" comes after "dev".


def _with_system_python(part: AppPart) -> AppPart:
    note = "No virtualenv or list of requirements was found, so python3 must have the packages it needs."
    commands = (part.start, part.build, part.seed, part.test)
    start, build, seed, test = (re.sub(r"\bpython ", "python3 ", each or "") for each in commands)
    return replace(
        part,
        start=start,
        build=build or None,
        seed=seed or None,
        test=test or None,
        notes=(*part.notes, note),
    )
