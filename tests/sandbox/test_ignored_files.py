import os
import sqlite3
from contextlib import closing

import pytest

from qaloop.core.errors import AppError, UsageError
from qaloop.sandbox.env_files import is_key, read_env_file
from tests.support.projects import git, write_files
from tests.support.sandboxes import in_app, output_of
from tests.support.virtualenvs import make_virtualenv

ENV_FILE = """# The shop
export NAME="Café shop"
SECRET_KEY=django-made-up
OPENAI_API_KEY=made-up-1
AWS_SECRET_ACCESS_KEY=made-up-2
STRIPE_SECRET_KEY=made-up-3
MINE=sk-ant-made-up
BORROWED=${ANTHROPIC_API_KEY}
TITLE=${NAME}!
"""


def executable(path, text):
    write_files(path.parent, {path.name: f"#!/bin/sh\n{text}\n"})
    path.chmod(0o755)


async def test_keys_reach_the_app_neither_as_variables_nor_in_its_files_unless_named(bench, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up-4")
    root = bench.project(env_file=".env", copy=["api/.env"], keys=["STRIPE_SECRET_KEY"])
    write_files(root, {".env": ENV_FILE, "api/.env": ENV_FILE})
    seen = in_app(await bench.started(root), "env; cat .env api/.env; git status --short")
    assert [seen.count(value) for value in ("made-up-1", "made-up-2", "sk-ant", "made-up-4")] == [0] * 4
    assert [seen.count(value) for value in ("made-up-3", "django-made-up", "TITLE=Café shop!")] == [3, 3, 1]
    assert "??" not in seen
    assert 'keys = ["OPENAI_API_KEY", "AWS_SECRET_ACCESS_KEY", "MINE"]' in bench.notices


@pytest.mark.parametrize(
    "name",
    [
        "ANTHROPIC_AUTH_TOKEN",
        "VITE_OPENAI_KEY",
        "AWS_ACCESS_KEY_ID",
        "GH_TOKEN",
        "GOOGLE_APPLICATION_CREDENTIALS",
    ],
)
def test_a_providers_key_is_known_by_its_name(name):
    assert is_key(name, "made-up")


@pytest.mark.parametrize(
    "name",
    ["SECRET_KEY", "JWT_SECRET", "AWS_REGION", "OPENAI_MAX_TOKENS", "AIRLINE_KEY", "STRIPE_PUBLISHABLE_KEY"],
)
def test_an_apps_own_setting_is_no_key(name):
    assert not is_key(name, "made-up")


def test_an_env_file_from_windows_reads_the_same(tmp_path):
    (tmp_path / "clean").write_text("A=1\nB='two $words'\n")
    (tmp_path / "windows").write_bytes(b"\xef\xbb\xbfA=1\r\n\r\nB = 'two $words' \r\n")
    assert [read_env_file(tmp_path / name, (), {}).variables for name in ("clean", "windows")] == [
        {"A": "1", "B": "two $words"}
    ] * 2


def test_a_broken_env_file_is_refused_by_its_line_without_quoting_it(tmp_path):
    (tmp_path / ".env").write_text("A=1\n\nmy secret words\n")
    with pytest.raises(UsageError, match=r"\.env, line 3, is not of the form") as refusal:
        read_env_file(tmp_path / ".env", (), {})
    assert "secret" not in str(refusal.value)


async def test_copies_are_the_apps_to_change(bench):
    root = bench.project({"media/logo": "committed"}, copy=["db.sqlite3", "media", "certs/*.pem"])
    write_files(
        root, {"db.sqlite3": "rows", "media/logo": "edited", "media/cat": "cat", "certs/a.pem": "pem"}
    )
    sandbox = await bench.started(root)
    assert in_app(sandbox, "cat db.sqlite3 media/* certs/*; echo more >> db.sqlite3") == "rowscatcommittedpem"
    await sandbox.restart()
    assert in_app(sandbox, "cat db.sqlite3") == (root / "db.sqlite3").read_text() == "rows"


@pytest.mark.parametrize("keys", [{"copy": ["gone"]}, {"env_file": "gone"}, {"sandbox": {"read": ["gone"]}}])
async def test_a_file_that_the_config_names_must_exist(contained, keys):
    with pytest.raises(UsageError, match='names "gone", but there is no'):
        await contained.started(contained.project(**keys))


async def test_version_managers_work_despite_the_private_home(bench, home, monkeypatch):
    executable(
        home / ".pyenv/shims/snake", 'exec "${PYENV_ROOT:-$HOME/.pyenv}/versions/$PYENV_VERSION/snake"'
    )
    executable(home / ".pyenv/versions/3.99/snake", "echo snake")
    executable(home / ".cargo/bin/crab", 'cat "${RUSTUP_HOME:-$HOME/.rustup}/default"')
    write_files(home, {".nvm/nvm.sh": "nvm() { echo nvm; }", ".rustup/default": "crab\n"})
    write_files(
        home,
        {
            ".cargo/credentials.toml": "made-up",
            ".npmrc": "registry=http://npm.invalid/\n//x/:_authToken=made-up\n",
        },
    )
    monkeypatch.setenv("PATH", f"{home}/.pyenv/shims:{home}/.cargo/bin:{os.environ['PATH']}")
    monkeypatch.setenv("PYENV_VERSION", "3.99")
    said = await output_of(
        await bench.prepared(bench.project()), "snake; crab; . ~/.nvm/nvm.sh; nvm; cat ~/.npmrc; ls ~/.cargo"
    )
    assert said.split() == ["snake", "crab", "nvm", "registry=http://npm.invalid/", "bin"]


@pytest.mark.parametrize("install", ["path file", "import hook"])
async def test_an_editable_install_of_the_checkout_is_noticed_and_the_work_tree_runs(bench, install):
    root = bench.project(
        {"src/shop/__init__.py": "print('committed')"}, env={"PATH": "{project}/.venv/bin:$PATH"}
    )
    hook = f"import sys; MAPPING = {{'shop': '{root}/src/shop'}}; sys.path.append(MAPPING['shop'][:-5])"
    files = (
        {"shop.pth": f"{root}/src\n"}
        if install == "path file"
        else {"shop.pth": "import __editable___shop_finder\n", "__editable___shop_finder.py": hook}
    )
    write_files(make_virtualenv(root / ".venv"), files)
    write_files(root, {"src/shop/__init__.py": "print('uncommitted')"})
    assert in_app(await bench.started(root), "python -c 'import shop'") == "committed"
    assert "is an editable install, which would run your checkout" in bench.notices


@pytest.mark.parametrize(
    "keys",
    [
        {"start": "python3 {project}/app.py {port}"},
        {"start": "cd {project} && python3 app.py {port}"},
        {"env": {"PYTHONPATH": "{project}"}},
    ],
)
async def test_a_command_that_runs_the_checkout_is_refused(usual, keys):
    with pytest.raises(UsageError, match="every proof would be about your checkout"):
        await usual.prepared(usual.project(**keys))


async def test_a_script_that_runs_the_checkout_is_caught_running(tracked, home):
    root = tracked.project({"serve": f'cd "{home}/shop" && python3 app.py $1'}, start="sh serve {port}")
    with pytest.raises(AppError, match=f"is using {root}, so every proof"):
        await tracked.started(root)


async def test_a_shared_node_modules_that_links_to_the_checkouts_packages_is_refused(usual):
    root = usual.project({"packages/ui/index.js": ""}, setup="ln -s {project}/node_modules .")
    (root / "node_modules/@shop").mkdir(parents=True)
    (root / "node_modules/@shop/ui").symlink_to("../../packages/ui")
    with pytest.raises(UsageError, match=r"node_modules/@shop/ui leads to .*packages/ui"):
        await usual.prepared(root)
    assert git(root, "status", "--short") == "?? node_modules/"


async def test_a_script_in_qa_is_the_checkouts_whether_committed_or_not(usual):
    root = usual.project({"qa/seed.sh": "echo committed > $1/rows"}, seed="sh qa/seed.sh {data}")
    write_files(root, {"qa/seed.sh": ". qa/rows.sh > $1/rows", "qa/rows.sh": "echo edited"})
    assert await output_of(await usual.prepared(root), "cat {data}/rows") == "edited"


async def test_a_copied_database_has_its_latest_rows_and_keeps_what_the_seed_added(usual):
    script = "import sqlite3, sys; print(*sqlite3.connect('a.db', isolation_level=None).execute(sys.argv[1]))"
    sql = f'python3 -c "{script}"'
    root = usual.project(copy=["a.db"], seed=f"{sql} 'insert into t values (2)'")
    with closing(sqlite3.connect(root / "a.db")) as in_use:
        in_use.executescript("pragma journal_mode = wal; create table t (n); insert into t values (1)")
        workspace = usual.workspace(root)
        for _ in range(2):
            assert await output_of(await usual.prepared(workspace), f"{sql} 'select n from t'") == "(1,) (2,)"


@pytest.mark.parametrize("prefix", [".pyenv/versions/3.11.0", ".local"])
async def test_an_editable_install_outside_any_virtualenv_is_noticed_too(usual, home, prefix):
    root = usual.project({"src/shop.py": "print('committed')"})
    write_files(home, {f"{prefix}/lib/python3.11/site-packages/shop.pth": f"{root}/src"})
    assert await output_of(await usual.prepared(root), "python3 -c 'import shop'") == "committed"
    assert "shop.pth is an editable install" in usual.notices
