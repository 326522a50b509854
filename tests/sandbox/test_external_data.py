import socket
import sqlite3
from contextlib import closing

import pytest

from qaloop.core.errors import AppError
from qaloop.sandbox.external_data.discovery import named_in_settings, named_in_variables
from tests.support import postgres
from tests.support.projects import write_files
from tests.support.sandboxes import LIMIT, eventually, in_app, output_of

pytestmark = pytest.mark.xdist_group("users-postgres")

PSQL = f"{postgres.BIN}/psql -XAtq -v ON_ERROR_STOP=1"
WIPE = "-c 'delete from items'"
CALL = "python3 call.py"
CALLER = {
    "call.py": """
import http.client, sys
connection = http.client.HTTPConnection("127.0.0.1", int(sys.argv[2]))
connection.request(sys.argv[1], "/items", b"x" if sys.argv[1] == "POST" else None)
print(connection.getresponse().status)
"""
}


@pytest.fixture(scope="module")
def server():
    with postgres.OwnServer() as server:
        yield server


@pytest.fixture
def database(server):
    server.sql("drop table if exists items; create table items as select generate_series(1, 3) as n")
    return server


def rows(database):
    return database.sql("select count(*) from items")


async def test_a_pasted_url_gets_no_seed_and_only_reads(bench, database):
    wiping = f"{PSQL} $DATABASE_URL {WIPE}"
    root = bench.project(
        env_file=".env", seed=wiping, reset=wiping, start=f"{wiping}; python3 app.py {{port}}"
    )
    write_files(root, {".env": f"DATABASE_URL={database.url}\n"})
    sandbox = await bench.started(root)
    assert in_app(sandbox, f"{PSQL} $DATABASE_URL -c 'select count(*) from items'") == "3"
    for write in (
        "delete from items",
        "begin read write; drop table items; commit",
        "set default_transaction_read_only = off; commit; delete from items",
        "set session characteristics as transaction read write; commit; truncate items",
    ):
        in_app(sandbox, f"{PSQL} $DATABASE_URL -c '{write}'")
    assert "read-only transaction" in await output_of(sandbox, wiping)
    assert (rows(database), bench.count("seed"), bench.count("reset")) == ("3", 0, 0)
    assert f"DATABASE_URL in .env names localhost:{database.port}" in bench.notices
    assert f'disposable = ["localhost:{database.port}"]' in bench.notices
    assert "pass-word" not in bench.notices


@pytest.mark.parametrize("name", ["127.0.0.1:{port}", "DATABASE_URL"])
async def test_a_disposable_database_is_seeded(bench, database, name):
    keys = {"env": {"DATABASE_URL": database.url}, "disposable": [name.format(port=database.port)]}
    await bench.prepared(bench.project(seed=f"{PSQL} $DATABASE_URL {WIPE}", **keys))
    assert (rows(database), bench.notices) == ("0", "")


async def test_a_database_that_only_the_code_names_is_caught_at_its_first_connection(contained, database):
    files = {"wipe": f"{PSQL} {database.url} {WIPE}"}
    workspace = contained.workspace(
        contained.project(files, seed="sh wipe", start="sh wipe && python3 app.py {port}")
    )
    with pytest.raises(AppError, match=rf"(?s)read-only.*The app connected to localhost:{database.port}"):
        await contained.started(workspace)
    await contained.prepared(workspace, "another")
    assert (rows(database), contained.count("seed")) == ("3", 1)


async def test_a_database_on_a_unix_socket_is_only_read(contained, database):
    url = f"postgresql://shop@/postgres?host={database.folder}/pg&port={database.port}"
    sandbox = await contained.started(contained.project(env={"DATABASE_URL": url}))
    assert in_app(sandbox, f"{PSQL} \"$DATABASE_URL\" -c 'select count(*) from items' {WIPE}").split()[
        :2
    ] == ["3", "ERROR:"]
    assert rows(database) == "3"


async def test_what_only_the_gate_reaches_is_safe_and_leaves_the_app_writable(contained, database):
    sandbox = await contained.prepared(contained.project())
    assert (await sandbox.run("gate", f"{PSQL} {database.url} {WIPE}", LIMIT)).exit_code == 1
    assert (rows(database), sandbox.external_data.servers) == ("3", [])
    assert f"A command connected to localhost:{database.port}" in contained.notices


async def test_uncontained_an_app_whose_settings_name_a_database_is_not_started(tracked, database):
    files = {
        "shop/settings.py": f'DEBUG = True\nDATABASE = "{database.url}"\n',
        "wipe": f"{PSQL} {database.url} {WIPE}",
    }
    sandbox = await tracked.prepared(
        tracked.project(files, seed="sh wipe", start="sh wipe; python3 app.py {port}")
    )
    with pytest.raises(
        AppError, match=rf"The app is not run.*shop/settings.py, line 2, names localhost:{database.port}"
    ):
        await sandbox.restart()
    assert "is not run" in await output_of(sandbox, "sh wipe")
    assert rows(database) == "3"


async def test_uncontained_a_connection_is_seen_and_ends_the_app(tracked, database):
    files = {"hold": f"{PSQL} {database.url} -c 'select pg_sleep(100)' &"}
    with pytest.raises(AppError, match=f"The app connected to localhost:{database.port}"):
        sandbox = await tracked.started(tracked.project(files, start="sh hold; python3 app.py {port}"))
        eventually(lambda: not sandbox.is_running)
        await sandbox.require_alive()


async def test_the_users_api_answers_reads_and_the_login_but_no_other_write(contained, site):
    site.pages["/items"] = "[]"
    port = site.url.rstrip("/").rpartition(":")[2]
    sandbox = await contained.started(contained.project(CALLER))
    blocked = []
    sandbox.external_data.on_blocked = blocked.append
    assert in_app(sandbox, f"{CALL} GET {port}; {CALL} POST {port}").split() == ["200", "403"]
    assert (len(site.requests), blocked) == (1, [f"POST /items to localhost:{port}"])
    with sandbox.external_data.logging_in():
        assert in_app(sandbox, f"{CALL} POST {port}") != "403"
    assert len(site.requests) == 2


async def test_a_server_that_cannot_be_held_to_reading_is_never_reached(contained):
    with socket.create_server(("127.0.0.1", 0)) as cache:
        port = cache.getsockname()[1]
        sandbox = await contained.started(contained.project())
        talk = (
            f"import socket; s = socket.create_connection(('localhost', {port})); "
            f"s.send(b'FLUSHALL'); s.recv(1)"
        )
        in_app(sandbox, f'python3 -c "{talk}"')
        cache.setblocking(False)
        with pytest.raises(BlockingIOError):
            cache.accept()
    assert f"localhost:{port} cannot be reached at all" in contained.notices


async def test_a_database_file_in_the_checkout_is_not_written(bench):
    writing = "python3 -c \"import os, sqlite3; sqlite3.connect(os.environ['DB']).execute('drop table t')\""
    root = bench.project(
        env={"DB": "{project}/db.sqlite3"}, seed=writing, start=f"{writing} && echo {{port}}"
    )
    with closing(sqlite3.connect(root / "db.sqlite3")) as connection:
        connection.execute("create table t (n)")
    before = (root / "db.sqlite3").read_bytes()
    with pytest.raises(AppError, match=r"DB in app\.env names .*db\.sqlite3"):
        await bench.started(root)
    assert (root / "db.sqlite3").read_bytes() == before


async def test_the_configs_own_database_wins_over_the_env_files(usual, database):
    db = {"name": "db", "start": "python3 app.py {port}"}
    root = usual.project(
        services=[db], env_file=".env", env={"DATABASE_URL": postgres.SERVICE_URL}, seed="true"
    )
    write_files(root, {".env": f"DATABASE_URL={database.url}\n"})
    sandbox = await usual.prepared(root)
    assert (usual.notices, usual.count("seed")) == ("", 1)
    assert str(database.port) not in (sandbox.code / ".env").read_text()


@pytest.mark.parametrize(
    ("variables", "addresses"),
    [
        ({"DATABASE_URL": "postgres://me:p@ss@db.invalid/shop"}, ["db.invalid:5432"]),
        ({"DB": "postgresql+psycopg:///shop"}, ["localhost:5432"]),
        ({"DB": "jdbc:mysql://[::1]:3307/shop"}, ["localhost:3307"]),
        ({"CACHE": "redis://127.0.0.1/0"}, ["localhost:6379"]),
        ({"PGHOST": "localhost", "PGPORT": "5433"}, ["localhost:5433"]),
        ({"MYSQL_HOST": "db.invalid"}, ["db.invalid:3306"]),
        ({"DSN": "host=db.invalid port=6432 dbname=shop"}, ["db.invalid:6432"]),
        ({"DATABASE_URL": "sqlite:////srv/shop/db.sqlite3"}, ["/srv/shop/db.sqlite3"]),
        ({"SUPABASE_URL": "https://shop.invalid"}, ["shop.invalid:443"]),
        ({"DATABASE_URL": "sqlite:///db.sqlite3", "HOST": "0.0.0.0", "PORT": "3000", "DB_NAME": "shop"}, []),
        ({"DOCS": "https://docs.invalid", "DB_SUPPORT": "yes", "DB_HOST": ""}, []),
    ],
)
def test_what_variables_name(variables, addresses):
    assert [
        each.address for each in named_in_variables(variables, dict.fromkeys(variables, ".env"))
    ] == addresses


@pytest.mark.parametrize(
    ("text", "is_named"),
    [
        ("DATABASES = {'default': {\n'ENGINE': 'django.db.backends.postgresql',\n'PORT': PORT_,\n}}", True),
        ("URL = os.environ.get('OTHER', 'postgres://localhost:PORT_/shop')", True),
        ("URL = os.environ.get(\n'DATABASE_URL',\n'postgres://localhost:PORT_/shop')", False),
        ("# URL = 'postgres://localhost:PORT_/shop'", False),
        ("API = 'http://localhost:PORT_/'", True),
        ("CORS_ORIGINS = ['http://localhost:PORT_']", False),
    ],
)
def test_what_settings_name(tmp_path, server, text, is_named):
    write_files(tmp_path, {"settings.py": text.replace("PORT_", str(server.port))})
    found = [each.port for each in named_in_settings(tmp_path, ["settings.py"], ["DATABASE_URL"])]
    assert found == [server.port] * is_named


def test_the_address_that_the_app_calls_its_own_is_not_a_server_that_it_uses(site):
    variables = dict.fromkeys(("CORS_ORIGINS", "NEXT_PUBLIC_SITE_URL", "ORDERS_URL"), site.url)
    assert [each.variable for each in named_in_variables(variables, variables)] == ["ORDERS_URL"]


OWN_DATABASE = [{"name": "db", "start": "python3 -m http.server {port.db} --bind 127.0.0.1"}]


@pytest.mark.parametrize(
    ("in_file", "env"),
    [
        ("", {"DB_HOSTNAME": "127.0.0.1", "PGPORT": "{port.db}"}),
        ("DB_HOST=localhost", {"DB_PORT": "{port.db}"}),
    ],
)
async def test_a_host_whose_port_is_a_services_is_not_taken_for_the_users_database(bench, in_file, env):
    await bench.prepared(bench.project({".env": in_file}, env=env, services=OWN_DATABASE, seed="true"))
    assert (bench.notices, bench.count("seed")) == ("", 1)


@pytest.mark.parametrize(
    "env", [{"DB_HOST": "127.0.0.1"}, {"DATABASE_URL": "postgres://localhost/shop", "PGPORT": "6000"}]
)
async def test_a_database_whose_port_is_a_guess_is_protected_but_never_offered_as_disposable(bench, env):
    await bench.prepared(bench.project(env=env, seed="true"))
    assert "but not its port, so it may be localhost:5432" in bench.notices
    assert ("disposable" in bench.notices, bench.count("seed")) == (False, 0)


async def test_the_users_database_on_a_port_that_a_service_wanted_is_not_offered_as_disposable(
    tracked, database
):
    services = [{"name": "db", "start": f"python3 -m http.server {database.port}"}]
    env = {"DB_HOST": "127.0.0.1", "PGPORT": database.port}
    await tracked.prepared(tracked.project(env=env, services=services, seed="true"))
    assert f"listen on port {database.port}, which that server has taken" in tracked.notices
    assert ("disposable" in tracked.notices, tracked.count("seed")) == (False, 0)
