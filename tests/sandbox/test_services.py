import os
import secrets
import signal
import subprocess
import sys

import psutil
import pytest

from qaloop.core.errors import AppError, UsageError
from qaloop.core.project import find_project
from qaloop.process.command_runner import PROGRAM
from qaloop.sandbox.cleanup import run_stop_commands
from qaloop.sandbox.layout import Layout
from qaloop.sandbox.workspace import Workspace
from tests.support import postgres
from tests.support.sandboxes import eventually, get, in_app, output_of, processes_with

ASK = 'python3 -c "import sys, urllib.request as r; print(r.urlopen(sys.argv[1]).read().decode().strip())"'
ROUND = """
import asyncio, sys, time
from pathlib import Path
from qaloop.core.project import find_project
from qaloop.sandbox.sandbox import Sandbox
from qaloop.sandbox.workspace import open_workspace

with open_workspace(find_project(Path.cwd())) as workspace:
    sandbox = Sandbox(workspace, "main", lambda event: None)
    asyncio.run(sandbox.prepare(workspace.source.base_commit))
    asyncio.run(sandbox.restart())
    (sandbox.context.layout.home / "stopped").unlink(missing_ok=True)
    print(workspace.model_dump_json(), flush=True)
    time.sleep(1000)
"""


def service(name, **more):
    diary = f"echo start {name} >> $TMPDIR/diary; python3 app.py {{port}}"
    return {"name": name, "start": diary, "stop": f"echo stop {name} >> $TMPDIR/diary", **more}


async def test_services_start_in_order_on_ports_of_their_own_and_stop_in_reverse(bench):
    services = [service("db"), service("api", ready="http://127.0.0.1:{port.api}/")]
    root = bench.project(services=services, env={"API": "http://127.0.0.1:{port.api}/"})
    sandbox = await bench.prepared(root)
    (diary := sandbox.context.layout.temp / "diary").unlink()
    await sandbox.restart()
    ports = sandbox.context.ports
    assert len(set(ports.values())) == 3
    assert in_app(sandbox, f"{ASK} $API") == get(f"http://127.0.0.1:{ports['api']}/") == "hello"
    sandbox.stop()
    assert diary.read_text().splitlines() == ["start db", "start api", "stop api", "stop db"]
    assert (bench.notices, await output_of(sandbox, f"{ASK} $API")) == ("", "hello")


async def test_a_service_is_waited_for_until_its_ready_command_passes(usual):
    slow = {
        "name": "queue",
        "start": "sleep 0.3; touch $TMPDIR/up; sleep 1000",
        "ready": "rm $TMPDIR/up && touch up",
    }
    sandbox = await usual.started(usual.project(services=[slow], start="test -e up && python3 app.py {port}"))
    assert sandbox.is_running


async def test_a_service_that_fails_is_named_and_the_earlier_ones_are_stopped(usual):
    broken = {"name": "api", "start": "echo bad settings; exit 4 # {port}"}
    sandbox = await usual.prepared(usual.project(services=[service("db"), broken]))
    with pytest.raises(AppError, match=r"(?s)The service api did not start.*exited with 4.*bad settings"):
        await sandbox.restart()
    assert (sandbox.context.layout.temp / "diary").read_text().endswith("stop db\n")


async def test_a_service_may_need_what_the_seed_makes(usual):
    api = {"name": "api", "start": "cat {data}/rows && python3 app.py {port}"}
    sandbox = await usual.started(usual.project(services=[api], seed="touch {data}/rows"))
    await sandbox.require_alive()


async def test_reset_runs_at_each_start_after_the_services(usual):
    root = usual.project(
        services=[service("db")], reset=f"{ASK} http://127.0.0.1:{{port.db}}/ >> $TMPDIR/resets"
    )
    sandbox = await usual.started(root)
    await sandbox.restart()
    assert in_app(sandbox, "cat $TMPDIR/resets").split() == ["hello", "hello"]


async def test_a_service_outside_the_containment_is_reached_from_inside(contained, home):
    db = {"name": "db", "start": f"touch {home}/outside; python3 app.py {{port}}", "contain": False}
    sandbox = await contained.started(
        contained.project(services=[db], env={"DB": "http://127.0.0.1:{port.db}/"})
    )
    assert (in_app(sandbox, f"{ASK} $DB"), contained.notices) == ("hello", "")
    assert (home / "outside").exists()


async def test_postgres_as_a_service_comes_back_as_seeded(bench):
    psql = f"{postgres.BIN}/psql -XAtq $DATABASE_URL -c"
    seed = f"{psql} 'create table items as select 1 as n'"
    root = bench.project(services=[postgres.SERVICE], seed=seed, env={"DATABASE_URL": postgres.SERVICE_URL})
    sandbox = await bench.started(root)
    assert in_app(sandbox, f"{psql} 'insert into items values (2); select count(*) from items'") == "2"
    await sandbox.restart()
    assert in_app(sandbox, f"{psql} 'select count(*) from items'") == "1"
    sandbox.stop()
    assert not processes_with(str(sandbox.data.folder))
    assert bench.notices == ""


class Crash:
    """A round in a process of its own, with a service whose `stop` leaves a file."""

    def __init__(self, bench):
        self.mark = f"3000.{secrets.randbelow(10**9)}"
        worker = {"name": "worker", "start": f"setsid sleep {self.mark} &", "stop": "echo once >> ~/stopped"}
        self.root = bench.project(services=[worker])
        with subprocess.Popen(
            [sys.executable, "-c", ROUND], cwd=self.root, stdout=subprocess.PIPE
        ) as self.round:
            self.workspace = Workspace.model_validate_json(self.round.stdout.readline())
            self.stopped = Layout.of(self.workspace.top, self.workspace.folder, "main").home / "stopped"
            eventually(lambda: processes_with(self.mark))
            self.kill()

    def kill(self):
        self.round.kill()


class CrashWithRunners(Crash):
    def kill(self):
        lock = str(self.workspace.folder / "kept/main/keeper.lock")
        runners = [each for each in processes_with(str(PROGRAM)) if holds(each, lock)]
        assert runners
        for number in (signal.SIGSTOP, signal.SIGKILL):
            for process in (*runners, psutil.Process(self.round.pid)):
                process.send_signal(number)


def holds(process, path):
    try:
        return any(file.path == path for file in process.open_files())
    except psutil.Error:
        return False


def test_services_are_stopped_when_their_round_is_killed(bench):
    crash = Crash(bench)
    eventually(lambda: not processes_with(crash.mark))
    run_stop_commands(crash.workspace.folder)
    assert crash.stopped.read_text() == "once\n"
    bench.workspace(crash.root)
    assert not crash.workspace.folder.exists()


def test_services_are_stopped_afterwards_when_their_runner_is_killed_too(tracked):
    crash = CrashWithRunners(tracked)
    assert processes_with(crash.mark) and not crash.stopped.exists()
    for _ in range(2):
        run_stop_commands(crash.workspace.folder)
    assert (crash.stopped.read_text(), processes_with(crash.mark)) == ("once\n", [])
    tracked.workspace(crash.root)


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"env": {"DB": "{port.pg}"}}, 'no .* has name = "pg"'),
        ({"services": [{"name": "db", "start": "a"}] * 2}, 'the name "db" is taken'),
        ({"services": [{"name": "db"}]}, r"app.services\[1\].start is required"),
        ({"copy": ["../secrets"]}, "inside the project"),
        ({"cache": "/"}, "inside the project"),
        ({"origins": ["fonts.example.test"]}, "is not an origin"),
    ],
)
def test_a_mistake_in_the_config_is_named(usual, keys, complaint):
    with pytest.raises(UsageError, match=complaint):
        find_project(usual.project(**keys))


@pytest.mark.skipif(os.geteuid() != 0, reason="PostgreSQL refuses only root.")
async def test_a_postgres_that_refuses_root_gets_the_remedy_for_that(usual):
    database = {"name": "db", "start": f"{postgres.BIN}/initdb -D {{data}}/pg", "ready": "false"}
    with pytest.raises(AppError, match=r"refuses to run as root.*setpriv"):
        await usual.started(usual.project(services=[database]))
