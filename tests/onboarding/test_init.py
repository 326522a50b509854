import json
import os
import subprocess

import pytest

from qaloop.core.errors import UsageError
from qaloop.core.project import find_project
from qaloop.onboarding.init import initialise
from qaloop.onboarding.stacks import postgres
from qaloop.sandbox.sandbox import Sandbox
from qaloop.sandbox.workspace import open_workspace
from tests.support.command_line import qaloop
from tests.support.projects import SOUND_PAGE, write_files
from tests.support.sandboxes import LIMIT, get
from tests.support.virtualenvs import make_virtualenv

FASTAPI = 'from fastapi import FastAPI\n\napi = FastAPI()\napi.get("/")(lambda: "hello")\n'
FACTORY = (
    'import flask\n\ndef make():\n    app = flask.Flask("x")\n    app.get("/")(lambda: "hello")\n   '
    " return app\n"
)


def package(*needs, **scripts):
    return json.dumps({"devDependencies": dict.fromkeys(needs, "*"), "scripts": scripts})


def initialised(root, files):
    write_files(root, files)
    return initialise(root).stacks, find_project(root).config


@pytest.mark.parametrize(
    ("files", "stack", "start", "test"),
    [
        ({"package.json": package("vite", "vitest")}, "Vite", "vite preview", "vitest run {tests}"),
        (
            {"package.json": "\ufeff" + package("next", "jest"), "pnpm-lock.yaml": ""},
            "Next.js",
            "pnpm exec next start",
            "jest {tests}",
        ),
        (
            {"manage.py": "import django", "requirements.txt": "django"},
            "Django",
            "runserver",
            "test --noinput {test_names}",
        ),
        (
            {"src/shop/web.py": FASTAPI, "pyproject.toml": "[project]\n# pytest"},
            "FastAPI",
            "web:api --app-dir src/shop",
            "pytest {tests}",
        ),
        (
            {"Cargo.toml": "[package]", "index.html": "<link data-trunk>"},
            "Cargo with Trunk",
            "-d dist",
            "cargo test --offline",
        ),
        (
            {"package.json": package(start="node app", test="node --test")},
            "Node",
            "PORT={port} npm run start",
            "--test {tests}",
        ),
        ({"public/index.php": "<?php", "public/index.html": "x"}, "PHP", "-t public", ""),
        ({"mkdocs.yml": "site_name: x", "docs/index.html": "x"}, "MkDocs", "-d site", ""),
        ({"public/index.html": SOUND_PAGE}, "a static site", "-d public", ""),
    ],
)
def test_each_kind_of_project_gets_a_short_config_a_gate_and_requirements(
    tmp_path, files, stack, start, test
):
    stacks, config = initialised(tmp_path, files)
    assert (stacks, config.model.backend) == ([stack], "none")
    assert start in config.app.start and (config.fix.test or "").endswith(test)
    assert len((text := (tmp_path / "qaloop.toml").read_text()).splitlines()) < 30 and "\ntests = [" in text
    assert os.access(tmp_path / config.fix.gate, os.X_OK) and (tmp_path / config.fix.requirements).is_dir()
    subprocess.run(["sh", "-n", tmp_path / config.fix.gate], check=True)


@pytest.mark.parametrize(
    ("files", "packages", "spoilt"),
    [
        ({"app/__init__.py": "", "app/main.py": FASTAPI}, ["fastapi", "uvicorn"], "app/more.py"),
        ({"shop/__init__.py": FACTORY}, ["flask"], "shop/more.py"),
        ({"index.html": "hello", "app.js": "export const a = 1"}, [], "app.js"),
    ],
)
async def test_what_it_writes_starts_the_app_and_the_gate_can_fail(tmp_path, files, packages, spoilt):
    if packages:
        make_virtualenv(tmp_path / "venv", *packages)
    _, config = initialised(tmp_path, files)
    with open_workspace(find_project(tmp_path)) as workspace:
        sandbox = Sandbox(workspace, "main", lambda event: None)
        await sandbox.prepare(None)
        await sandbox.restart()
        assert "hello" in get(sandbox.url)
        assert (green := await sandbox.run("gate", config.fix.gate, LIMIT)).exit_code == 0, green.output
        write_files(sandbox.code, {spoilt: "not ( code"})
        assert (await sandbox.run("gate", config.fix.gate, LIMIT)).exit_code == 1
        sandbox.stop()


def test_an_api_takes_the_port_that_the_front_ends_proxy_has_written_in(tmp_path):
    proxy = "export default { server: { proxy: { '/api': 'http://localhost:8000' } } }"
    files = {"web/package.json": package("vite"), "web/vite.config.js": proxy, "server/main.py": FASTAPI}
    stacks, config = initialised(tmp_path, files)
    assert (stacks, config.app.services[0].start.split()[-2:]) == (["Vite", "FastAPI"], ["--port", "8000"])
    assert "cd web\n" in (gate := (tmp_path / "qa/gate.sh").read_text()) and "cd server\n" in gate


@pytest.mark.parametrize(
    ("scripts", "exit_code"),
    [
        ({}, 1),
        ({"test": 'echo "Error: no test specified" && exit 1'}, 1),
        ({"build": "true", "test": 'echo "Error: no test specified" && exit 1'}, 0),
        ({"build": "exit 7"}, 7),
        ({"lint": "true", "test": "exit 7"}, 7),
    ],
)
def test_a_node_gate_never_passes_without_having_run_something(tmp_path, scripts, exit_code):
    initialised(tmp_path, {"package.json": package(start="node app", **scripts)})
    assert subprocess.run(["qa/gate.sh"], cwd=tmp_path, capture_output=True).returncode == exit_code


def test_requirements_are_not_put_among_the_pages_of_a_docs_site(tmp_path):
    _, config = initialised(tmp_path, {"mkdocs.yml": "site_name: x", "docs/index.md": "# x"})
    assert config.fix.requirements == "requirements"


@pytest.mark.parametrize(
    "package",
    [
        {"setup.py": 'setup(extras_require={"docs": ["sphinx"], "test": ["pytest"]})'},
        {"pyproject.toml": '[project]\n[project.optional-dependencies]\ntest = ["pytest"]\n[x]\ntests = []'},
    ],
)
def test_a_python_project_with_a_server_of_its_own_is_still_installed_and_tested(tmp_path, package):
    write_files(tmp_path, package | {"tests/test_shop.py": ""})
    assert "Set start and url" in initialise(tmp_path).notes[0]
    config = find_project(tmp_path).config
    assert config.app.setup.endswith("-e '.[test]'") and config.app.start is None
    assert config.fix.test == "python -m pytest {tests}"
    assert "pytest" in (tmp_path / "qa/gate.sh").read_text()


def test_an_unknown_project_gets_its_virtualenv_on_the_path(tmp_path):
    _, config = initialised(tmp_path, {".venv/pyvenv.cfg": ""})
    assert config.app.env == {"PATH": "{project}/.venv/bin:$PATH"}


def test_an_unknown_project_gets_a_config_to_fill_in_and_a_gate_that_is_red(tmp_path):
    assert "not recognised" in initialise(tmp_path).notes[0]
    assert find_project(tmp_path).config.app.start is None
    assert subprocess.run([tmp_path / "qa/gate.sh"], capture_output=True).returncode == 1


@pytest.mark.parametrize(
    "config", [{}, {"qaloop.toml": '[app]\nurl = "http://localhost:1"\n[fix]\ngate = "qa/gate.sh"'}]
)
def test_nothing_is_overwritten(tmp_path, config):
    mine = {"index.html": "page", "qa/gate.sh": "mine", "docs/requirements/shop.md": "mine", **config}
    write_files(tmp_path, mine)
    assert initialise(tmp_path).written == ([] if config else ["qaloop.toml"])
    assert initialise(tmp_path).written == []
    assert {name: (tmp_path / name).read_text() for name in mine} == mine


def test_a_broken_package_file_is_named_and_nothing_is_written(tmp_path):
    write_files(tmp_path, {"package.json": "{"})
    with pytest.raises(UsageError, match=r"package\.json is malformed"):
        initialise(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["package.json"]


def test_back_ends_are_offered_and_only_turned_on_when_asked(tmp_path):
    write_files(
        tmp_path, {"bin/claude": f"#!/bin/sh\n: > {tmp_path}/ran", "one/index.html": "", "two/index.html": ""}
    )
    (tmp_path / "bin/claude").chmod(0o755)
    found = {"PATH": str(tmp_path / "bin"), "ANTHROPIC_API_KEY": "made-up"}
    offered = qaloop(tmp_path / "one", "init", **found).out
    assert 'backend = "claude-code"' in offered and 'backend = "anthropic"' in offered
    assert qaloop(tmp_path / "two", "init", "--backend", "anthropic", **found).exit_code == 0
    assert [find_project(tmp_path / name).config.model.backend for name in ("one", "two")] == [
        "none",
        "anthropic",
    ]
    assert not (tmp_path / "ran").exists() and "made-up" not in offered


def test_flask_migrates_migrations_are_the_seed(tmp_path):
    _, config = initialised(tmp_path, {"shop/__init__.py": FACTORY, "migrations/alembic.ini": ""})
    assert config.app.seed == "python3 -m flask --app shop:make db upgrade -d migrations"


def test_a_django_variable_for_the_sites_own_address_follows_the_port(tmp_path):
    files = {
        "manage.py": 'import django; "shop.settings"',
        "shop/settings.py": 'A = os.getenv("SITE", "http://localhost:8000")\nB = env("API", "http://localhost:9200")',
    }
    assert initialised(tmp_path, files)[1].app.env == {"SITE": "http://127.0.0.1:{port}"}


@pytest.mark.parametrize("listed", [["apps/*", "packages/*"], {"packages": ["packages/*", "apps/*"]}])
def test_a_workspace_is_installed_and_tested_once_at_its_top(tmp_path, listed):
    files = {
        "package.json": json.dumps({"workspaces": listed, "scripts": {"test": "vitest", "start": "all"}}),
        "apps/shop/package.json": package("vite"),
        "apps/orders/package.json": package("express", start="node ."),
        "packages/icons/package.json": package(dev="tsc --watch"),
    }
    stacks, config = initialised(tmp_path, files)
    assert (stacks, config.fix.test) == (["Vite", "Node"], "npx vitest run {tests}")
    assert config.app.setup.startswith("npm install") and "cd " not in config.app.setup
    assert "node_modules" in config.app.cache and "cd apps/orders" in config.app.services[0].start
    assert (gate := (tmp_path / "qa/gate.sh").read_text()).count("npm run") == 1 and "cd " not in gate


@pytest.mark.parametrize(
    ("files", "env"),
    [
        (
            {".env.example": "DB_HOSTNAME=db\nDB_USERNAME=root\nDB_DIALECT=mysql\nSECRET=x"},
            {
                "DB_HOSTNAME": "127.0.0.1",
                "DB_USERNAME": "postgres",
                "DB_DIALECT": "postgres",
                "PGPORT": "5432",
            },
        ),
        ({".env": "DB_HOST=localhost\nDB_PORT=5432"}, {"DB_HOST": "127.0.0.1", "DB_PORT": "{port.db}"}),
        ({".env": "DB_HOST=localhost\nDB_DIALECT=mysql"}, {}),
        ({}, postgres.USUAL_VARIABLES),
    ],
)
def test_an_express_app_with_the_postgres_driver_gets_a_server_of_its_own(tmp_path, files, env):
    app = {"package.json": package("express", "pg", "knex", start="node ."), "migrations/1.js": ""}
    _, config = initialised(tmp_path, app | files)
    assert (config.app.env, config.app.env_file, len(config.app.services)) == (env, tuple(files), bool(env))
    assert config.app.seed == ("node_modules/.bin/knex migrate:latest" if env else None)


def test_a_django_project_that_names_no_settings_is_told_where_to_name_them(tmp_path):
    write_files(tmp_path, {"manage.py": "import django"})
    assert any("DJANGO_SETTINGS_MODULE under [app.env]" in note for note in initialise(tmp_path).notes)


@pytest.mark.parametrize(
    ("file", "text", "module"),
    [
        ("shop/settings/test.py", "from .base import *", "shop.settings.test"),
        ("shop/test_settings.py", "from shop.settings import *", "shop.test_settings"),
        ("shop/settings_testing.py", "from .settings import *", "shop.settings_testing"),
        ("shop/test_settings.py", "from .settings import *\ndef test_debug_is_off(): ...", None),
        ("shop/settings/latest.py", "from .base import *", None),
    ],
)
def test_djangos_tests_run_with_the_settings_that_the_project_keeps_for_them(tmp_path, file, text, module):
    config = initialised(tmp_path, {"manage.py": "import django", file: text})[1]
    command = "manage.py test --noinput" + (f" --settings={module}" if module else "")
    assert config.fix.test.endswith(f"{command} {{test_names}}")
    assert (tmp_path / "qa/gate.sh").read_text().endswith(f"{command}\n")
