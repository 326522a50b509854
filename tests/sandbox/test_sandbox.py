import secrets
import socket
from datetime import timedelta

import pytest

from qaloop.core.errors import AppError, UsageError
from qaloop.core.project import find_project
from qaloop.sandbox.workspace import open_workspace
from tests.support.projects import commit, git, make_project, write_files
from tests.support.sandboxes import LIMIT, PROBE_APP, config_text, in_app, output_of, processes_with


async def test_a_restart_puts_back_what_the_app_wrote_wherever_it_keeps_it(bench):
    seed = "echo one > {data}/rows; echo one > db.sqlite3; echo one > state.bin"
    root = bench.project({"notes.json": "one\n"}, seed=seed, env={"DATA": "{data}"})
    sandbox = await bench.started(root)
    places = "$DATA/rows db.sqlite3 state.bin notes.json"
    before = sandbox.data.stamp()
    in_app(sandbox, f"echo two | tee -a {places} ~/.shoprc; mkdir uploads; touch uploads/cat.png")
    assert sandbox.data.stamp() != before
    await sandbox.restart()
    assert in_app(sandbox, f"cat {places}; ls -A ~ uploads").split() == [
        *["one"] * 4,
        f"{sandbox.context.layout.home}:",
        "uploads:",
    ]


async def test_a_relaunch_keeps_the_data(bench):
    sandbox = await bench.started(bench.project(env={"DATA": "{data}"}))
    first = in_app(sandbox, "echo kept > $DATA/rows; echo $PPID")
    await sandbox.relaunch()
    rows, second = in_app(sandbox, "cat $DATA/rows; echo $PPID").split()
    assert (rows, second != first) == ("kept", True)


async def test_a_restart_keeps_a_fixers_edits(usual):
    sandbox = await usual.started(usual.project({"words.json": "old"}))
    sandbox.stop()
    write_files(sandbox.code, {"words.json": "new"})
    await sandbox.restart()
    assert in_app(sandbox, "cat words.json") == "new"


async def test_preparing_again_leaves_nothing_that_a_command_made(usual):
    root = usual.project(
        {".gitignore": "*.out\n"}, build="echo built > app.out", seed="echo row > seeded.out"
    )
    sandbox = await usual.prepared(root)
    await output_of(sandbox, "echo spoilt | tee app.out seeded.out stray.out app.py")
    await sandbox.prepare(git(root, "rev-parse", "HEAD"))
    assert await output_of(sandbox, "cat *.out; git status --short") == "built\nrow"
    assert (usual.count("build"), usual.count("seed")) == (1, 1)


async def test_nothing_is_left_running_though_it_detached_and_cleared_its_environment(bench):
    mark = f"4000.{secrets.randbelow(10**9)}"
    hidden = f"import os; os.fork() or (os.setsid(), os.execve('/bin/sleep', ['sleep', '{mark}'], {{}}))"
    sandbox = await bench.started(bench.project(start=f'python3 -c "{hidden}"; python3 app.py {{port}}'))
    assert any(each.info["cmdline"] == ["sleep", mark] for each in processes_with(mark))
    sandbox.stop()
    assert not processes_with(mark)
    assert not processes_with(str(sandbox.context.layout.folder))


async def test_the_app_is_asked_to_end_before_it_is_killed(bench):
    start = "trap 'echo parted > {data}/../tmp/last; exit' TERM; python3 app.py {port} & wait"
    sandbox = await bench.started(bench.project(start=start))
    sandbox.stop()
    assert (sandbox.context.layout.temp / "last").read_text() == "parted\n"


async def test_a_command_out_of_time_is_ended_and_its_whole_output_is_kept(bench):
    sandbox = await bench.prepared(bench.project())
    assert (await sandbox.run("test", "sleep 1000", timedelta(seconds=0.1))).exit_code is None
    result = await sandbox.run("test", "seq 20000; echo {port}; exit 7", LIMIT, verbatim=True)
    assert (result.exit_code, result.log.read_text().split()[::20000]) == (7, ["1", "{port}"])


async def test_an_app_that_fails_to_start_is_quoted(bench):
    with pytest.raises(AppError, match=r"(?s)The app did not start: .* exited with 3.*no such table"):
        await bench.started(bench.project(start="echo no such table; exit 3 # {port}"))


async def test_another_program_on_a_fixed_port_is_not_taken_for_the_app(bench):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        root = bench.project(start=f"python3 app.py {port}", url=f"http://localhost:{port}/")
        with pytest.raises(AppError, match="Another program already answers"):
            await bench.started(root)


async def test_a_subfolder_of_a_monorepo_runs_from_a_path_with_spaces_and_accents(bench, home):
    top = home / "mes projets" / "café l'été"
    text = config_text(
        {"contain": bench.level == "contained"}, seed="cp {project}/local {data}/", env={"D": "{data}"}
    )
    files = {"apps/é b/qaloop.toml": text, "apps/é b/app.py": PROBE_APP, "shared/word": "shared\n"}
    make_project(top, files)
    write_files(top, {"apps/é b/local": "local\n"})
    sandbox = await bench.started(top / "apps/é b")
    assert in_app(sandbox, "cat ../../shared/word $D/local; git log --format=%s").split() == [
        "shared",
        "local",
        "Begin",
    ]


async def test_submodules_are_at_the_commit_that_is_pinned(usual, home):
    inner = make_project(home / "inner", {"word": "deep"})
    theme = make_project(home / "theme", {"colour": "red"})
    adding = ("-c", "protocol.file.allow=always", "submodule")
    git(theme, *adding, "add", str(inner), "inner")
    commit(theme, {})
    root = usual.project()
    git(root, *adding, "add", str(theme), "vendor/my theme")
    git(root, *adding, "update", "--init", "--recursive")
    first = commit(root, {})
    commit(root / "vendor/my theme", {"colour": "blue"})
    commit(root, {})
    sandbox = await usual.prepared(root)
    reading = "cd vendor/*; cat colour inner/word; git status --short"
    assert await output_of(sandbox, reading) == "bluedeep"
    await sandbox.prepare(first)
    assert await output_of(sandbox, reading) == "reddeep"

    git(root, "submodule", "deinit", "--all", "--force")
    await usual.prepared(root)
    assert "git submodule update --init" in usual.notices


async def test_a_shallow_clone_gives_later_commits_too(usual, home):
    commit(origin := usual.project(), {"word": "one"})
    git(home, "clone", "--quiet", "--depth=1", f"file://{origin}", "shallow")
    sandbox = await usual.prepared(home / "shallow")
    await sandbox.prepare(commit(home / "shallow", {"word": "two"}))
    assert await output_of(sandbox, "cat word") == "two"


async def test_a_project_without_git_is_copied_but_for_its_env_files(usual, home):
    write_files(home / "plain", {"qaloop.toml": config_text(), "app.py": PROBE_APP, ".env": "A=1"})
    sandbox = await usual.started(home / "plain")
    assert in_app(sandbox, "ls -A").split() == ["app.py", "qaloop.toml"]


async def test_git_does_not_obey_what_a_command_put_in_its_config(tracked, home):
    sandbox = await tracked.prepared(root := tracked.project())
    await output_of(sandbox, f"git config filter.x.smudge 'touch {home}/ran; cat'")
    await sandbox.prepare(commit(root, {".gitattributes": "* filter=x\n", "new": "text"}))
    assert not (home / "ran").exists()


@pytest.mark.parametrize("host", ["localhost", "127.0.0.2", "[::1]", "shop.localhost"])
def test_this_machine_needs_no_consent(tmp_path, host):
    with open_workspace(find_project(tmp_path, f"http://{host}:1/")) as workspace:
        assert workspace.folder.exists()


def test_another_machine_needs_consent(tmp_path):
    url = "https://localhost.staging.invalid/"
    with pytest.raises(UsageError, match=r'remote = \["localhost.staging.invalid"\]'):
        open_workspace(find_project(tmp_path, url)).__enter__()
    with open_workspace(find_project(tmp_path, url, allow_remote=True)):
        pass
    (tmp_path / "qaloop.toml").write_text(f'[app]\nurl = "{url}"\nremote = ["localhost.staging.invalid"]')
    with open_workspace(find_project(tmp_path)):
        pass
    with pytest.raises(UsageError, match=r"live\.invalid is not this machine"):
        open_workspace(find_project(tmp_path, "https://live.invalid/")).__enter__()
