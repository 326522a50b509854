import asyncio
import os
import socket

import pytest

from qaloop.core.config import AppConfig, Config, SandboxConfig
from qaloop.core.errors import AppError
from qaloop.sandbox.containment.level import find_containment
from tests.support.projects import write_files
from tests.support.sandboxes import LIMIT, in_app, output_of

APP = AppConfig(start="serve {port}", url="http://127.0.0.1:{port}/")
NETWORK = "readlink /proc/self/ns/net"


async def test_commands_write_only_to_their_sandbox(contained, home, tmp_path):
    write_files(home, {"tools/note": "note"})
    root = contained.project(
        sandbox={"read": ["~/tools"]}, setup=f"touch {home}/setup {home}/tools/setup; true"
    )
    state = root / ".qaloop"  # qaloop itself keeps builds there.

    def files():
        return sorted(path for path in tmp_path.rglob("*") if not path.is_relative_to(state))

    before = files()
    sandbox = await contained.started(root)
    places = f"{home}/new {home}/tools/new {root}/new {root}/.git/objects/new {state}/new {tmp_path}/new"
    in_app(sandbox, f"touch {places}")
    assert "Read-only file system" in await output_of(sandbox, f"touch {places}")
    assert files() == before
    assert not (state / "new").exists()
    assert await output_of(sandbox, "touch here ~/here /tmp/here {data}/here && echo fine") == "fine"


async def test_commands_read_only_what_the_config_names(contained, home):
    write_files(home, {".ssh/id": "made-up", "notes": "made-up", "fonts/a": "granted", "seeds/b": "named"})
    root = contained.project(sandbox={"read": ["~/fonts"]}, seed=f"cat {home}/seeds/b; ls {home} /")
    write_files(root, {".env": "made-up"})
    sandbox = await contained.started(root)
    reading = (
        f"cat {home}/.ssh/id {home}/notes {root}/.env {root}/app.py {home}/fonts/a {home}/seeds/b 2>/dev/null"
    )
    assert in_app(sandbox, reading) == await output_of(sandbox, reading) == "grantednamed"


async def test_commands_do_not_see_other_processes(contained):
    sandbox = await contained.prepared(contained.project())
    assert "pytest" not in await output_of(sandbox, "cat /proc/[0-9]*/cmdline | cut -c1-40 -z")
    assert await output_of(sandbox, f"test -e /proc/{os.getpid()} || echo unseen") == "unseen"


@pytest.mark.parametrize("is_granted", [False, True])
async def test_only_set_up_has_the_network_unless_the_config_grants_it(contained, is_granted):
    keys = {"setup": f"{NETWORK} > at-setup", "build": f"{NETWORK} > at-build"}
    sandbox = await contained.started(contained.project(sandbox={"network": is_granted}, **keys))
    networks = [
        *in_app(sandbox, f"cat at-setup at-build; {NETWORK}").split(),
        await output_of(sandbox, NETWORK),
    ]
    assert [each == os.readlink("/proc/self/ns/net") for each in networks] == [True, *[is_granted] * 3]  # noqa: PTH115


async def test_large_answers_pass_whole_and_a_stopped_app_is_not_an_empty_answer(contained):
    sandbox = await contained.started(contained.project())
    assert in_app(sandbox, "seq 500000").split() == [str(number) for number in range(1, 500001)]
    await output_of(sandbox, "kill $(grep -l 'ap[p].py' /proc/[0-9]*/cmdline | cut -d/ -f3)")
    with pytest.raises(AppError, match="stopped answering"):
        while True:
            await sandbox.require_alive()
    with (
        pytest.raises(ConnectionResetError),
        socket.create_connection(("127.0.0.1", sandbox.context.ports["app"])) as door,
    ):
        door.recv(1)


async def test_a_failure_that_containment_caused_comes_with_the_line_that_mends_it(contained, home):
    write_files(home, {"models/big": ""})
    root = contained.project({"load.py": f"open('{home}/models/big')"}, build="python3 load.py")
    with pytest.raises(AppError, match=rf'read = \["{home}/models/big"\] under \[sandbox\]'):
        await contained.prepared(root)


async def test_a_failure_of_the_apps_own_gets_no_such_line(contained):
    with pytest.raises(AppError, match=r"No module named 'missing'$"):
        await contained.prepared(contained.project(build="python3 -c 'import missing'"))


def test_the_level_is_named_with_its_reason(contained):
    turned_off = find_containment(Config(app=APP, sandbox=SandboxConfig(contain=False)))
    assert str(turned_off).startswith("Containment: tracked") and "sandbox.contain is false" in str(
        turned_off
    )
    in_docker = Config(app=APP.model_copy(update={"start": "PORT={port} docker compose up"}))
    assert "container engine" in find_containment(in_docker).reason


async def test_without_working_bubblewrap_commands_are_tracked(contained, home, monkeypatch):
    path = os.environ["PATH"]
    monkeypatch.setenv("PATH", str(home))
    assert "not installed" in find_containment(Config(app=APP)).reason
    write_files(home, {"bwrap": "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1"})
    (home / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", f"{home}:{path}")
    root, contained.level = contained.project(), "tracked"
    sandbox = await contained.started(root)
    assert in_app(sandbox, "echo runs") == "runs"
    assert "cannot make namespaces here (bwrap: setting up uid map" in str(sandbox.context.containment)


async def test_the_tripwire_names_what_a_command_changed_outside(tracked, home):
    write_files(home, {".bashrc": "", "notes/todo": ""})
    root = tracked.project({"check.sh": f"echo x >> {home}/shop/app.py"})
    sandbox = await tracked.prepared(root)
    unnamed = f"cd $(dirname {home}/x); echo x >> .bashrc"
    result = await sandbox.run("gate", f"sh check.sh; rm {home}/notes/todo; {unnamed}", LIMIT)
    assert result.strayed == (home / ".bashrc", home / "notes/todo", root / "app.py")
    assert f"Tripwire: while `gate` ran, this changed outside its sandbox: {home}/.bashrc" in tracked.notices


async def test_the_tripwire_ignores_temporary_files_and_the_users_own_edits(tracked, home, tmp_path):
    sandbox = await tracked.prepared(root := tracked.project())
    waiting = f"mktemp; touch {tmp_path}/scratch ~/mine begun; until test -e edited; do sleep 0.02; done"
    running = asyncio.create_task(sandbox.run("gate", waiting, LIMIT))
    while not (sandbox.code / "begun").exists():
        await asyncio.sleep(0.02)
    write_files(root, {"app.py": "edited", "new.py": "", ".git/config": "", "../.bash_history": "ls"})
    (sandbox.code / "edited").touch()
    assert ((await running).strayed, tracked.notices) == ((), "")


async def test_the_tripwire_watches_an_agent_that_is_not_contained(contained):
    sandbox = await contained.prepared(root := contained.project())
    tripped = sandbox.set_tripwire("the agent")
    write_files(root, {".git/hooks/pre-commit": "exit 0"})
    assert tripped() == (root / ".git/hooks/pre-commit",)


async def test_a_disposable_folder_is_written_and_reset(contained, home):
    write_files(home, {"scratch/rows": ""})
    keys = {"reset": f"echo one > {home}/scratch/rows", "disposable": [f"{home}/scratch"]}
    sandbox = await contained.started(contained.project(**keys))
    in_app(sandbox, f"echo two >> {home}/scratch/rows")
    assert (home / "scratch/rows").read_text() == "one\ntwo\n"
    await sandbox.restart()
    assert (home / "scratch/rows").read_text() == "one\n"
