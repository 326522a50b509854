"""Projects as they really are, from `init` to a ticket, through the installed program."""

import hashlib
import json
import re
import shutil
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support import postgres
from tests.support.command_line import PROGRAM, qaloop, start_qaloop
from tests.support.fixing import FEW_WALKERS
from tests.support.installs import readme_examples
from tests.support.projects import NO_SEQUENCES, commit, git, write_files
from tests.support.sandboxes import get
from tests.support.virtualenvs import make_virtualenv

HERE = Path(__file__).parent
NODE_MODULES = HERE.parent / "node" / "node_modules"


def project(name, folder):
    root = shutil.copytree(
        HERE / name, folder / f"mon {name} préféré", ignore=shutil.ignore_patterns("__pycache__")
    )
    git(root, "init", "--quiet", "--initial-branch=main")
    commit(root, {".gitignore": ".env\n.venv\nnode_modules\ndist\ndb.sqlite3\n"}, "Begin")
    return root


def succeeds(root, *arguments, program=PROGRAM):
    ran = qaloop(root, *arguments, program=program)
    assert ran.exit_code == 0, ran.out + ran.err
    return ran


def night_and_its_ticket(root, arguments=("run", "15m", "--only", "survey"), program=PROGRAM):
    with (root / "qaloop.toml").open("a") as config:
        config.write(f"\n{NO_SEQUENCES}{FEW_WALKERS}")
    night = succeeds(root, *arguments, program=program)
    tickets = succeeds(root, "tickets", "--json").json
    assert [(each["walker"], each["confidence"]) for each in tickets] == [("unnamed-control", "proved")], (
        night.out
    )
    return night, tickets[0]["id"]


def write_flow(root, button, *expectation):
    steps = [{"do": "click", "target": {"role": "button", "name": button}}, *expectation]
    (root.parent / "flow.json").write_text(json.dumps({"version": 1, "name": "It writes", "steps": steps}))
    return root.parent / "flow.json"


def results(root, *flows):
    ran = qaloop(root, "replay", "--json", *flows)
    return [each["result"] for each in ran.json], ran.out


def ticket_served_by(root, arguments, program, ticket):
    """The user's browser is a program that notes the address."""
    browser, opened = root.parent / "browser", root.parent / "opened"
    browser.write_text(f'#!/bin/sh\necho "$1" > {opened}\n')
    browser.chmod(0o755)
    with start_qaloop(root, *arguments, program=program, BROWSER=str(browser)) as server:
        try:
            address = server.stdout.readline()
            assert address, server.stderr.read()
            page = get(f"{address.strip()}tickets/{ticket}")
        finally:
            server.send_signal(signal.SIGINT)
    assert (server.returncode, opened.read_text()) == (0, address)
    return page


@pytest.fixture(scope="module")
def users_database():
    with postgres.OwnServer() as server:
        server.sql(
            "create table items (id serial, name text); insert into items (name) values ('Mine'), ('Dear')"
        )
        yield server


@pytest.fixture
def shop(tmp_path, users_database):
    root = project("shop", tmp_path)
    shutil.copytree(NODE_MODULES, root / "node_modules", symlinks=True)
    make_virtualenv(root / "api/.venv", "flask", "psycopg", "psycopg-binary")
    variables = f"DATABASE_URL={users_database.url}\nVITE_API_URL=http://localhost:1\nVITE_TITLE=Épicerie\n"
    write_files(root, {".env": f"{variables}OPENAI_API_KEY=made-up\n"})
    assert "Found Vite with Flask" in succeeds(root, "init").out
    return root


@pytest.mark.xdist_group("shop")
def test_vite_with_a_python_api_postgres_and_an_env_file(shop, users_database):
    rows = users_database.dump()
    night, ticket = night_and_its_ticket(shop)
    assert "OPENAI_API_KEY" in night.out and "Containment: " in night.out
    flow = write_flow(
        shop,
        "Add an item",
        {"expect": "count", "target": {"role": "listitem"}, "equals": 2},
        {"expect": "visible", "target": {"text": "Milk"}},
        {"expect": "visible", "target": {"role": "heading", "name": "Épicerie"}},
    )
    outcomes, said = results(shop, *[flow, ticket] * 3)
    assert outcomes == ["passed", "failed"] * 3, said
    assert users_database.dump() == rows


@pytest.mark.xdist_group("shop")
def test_the_same_app_pointed_at_the_users_own_postgres_leaves_every_row(shop, users_database):
    rows, config = users_database.dump(), (shop / "qaloop.toml").read_text()
    config = re.sub(r'(?m)^DATABASE_URL = .*\n|\[\[app.services\]\]\nname = "db"\n(.+\n)+', "", config)
    (shop / "qaloop.toml").write_text(re.sub(r"postgresql://\S+", "$DATABASE_URL", config))
    assert "schema.sql" in config
    night, _ = night_and_its_ticket(shop)
    assert f"DATABASE_URL in .env names localhost:{users_database.port}" in night.out
    blocked = qaloop(shop, "replay", write_flow(shop, "Add an item"))
    assert blocked.exit_code == 3 and "disposable = " in blocked.out
    assert users_database.dump() == rows


@pytest.mark.long
@pytest.mark.xdist_group("installed")
def test_the_readmes_commands_on_django_with_a_virtualenv_and_a_database_in_its_checkout(installed, tmp_path):
    init, doctor, run, triage = readme_examples("qaloop")
    root = project("polls", tmp_path)
    make_virtualenv(root / ".venv", "django")
    with closing(sqlite3.connect(root / "db.sqlite3")) as connection:
        connection.executescript("create table votes (n); insert into votes values (1), (1);")

    def contents():
        paths = [root / "db.sqlite3", *(root / ".venv").rglob("*")]
        return {path: path.is_file() and hashlib.sha256(path.read_bytes()).digest() for path in paths}

    before = contents()
    assert "Found Django" in succeeds(root, *init, program=installed).out
    assert "`qa/gate.sh` exited with 0" in succeeds(root, *doctor, program=installed).out
    _, ticket = night_and_its_ticket(root, run, installed)
    assert "has no name" in ticket_served_by(root, triage, installed, ticket)
    flow = write_flow(root, "Vote", {"expect": "text", "target": {"role": "status"}, "equals": "3 votes"})
    outcomes, said = results(root, *[flow, ticket] * 3)
    assert outcomes == ["passed", "failed"] * 3, said
    assert contents() == before
