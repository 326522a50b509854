import asyncio

import pytest

from qaloop.core.errors import AppError
from qaloop.sandbox import build_cache, handover
from tests.support.projects import commit, git, write_files
from tests.support.sandboxes import Bench, in_app, output_of

BUILD = "mkdir -p dist/empty && cp page dist/$(cat page)"
FILES = {"page": "one", ".gitignore": "dist\n"}


async def test_an_unchanged_commit_is_built_once_across_rounds_sandboxes_and_nights(bench):
    root = bench.project(FILES, build=BUILD)
    first, second = git(root, "rev-parse", "HEAD"), commit(root, {"page": "two"})
    with Bench(bench.folder, bench.level) as night:
        workspace = night.workspace(root)
        for name, version in [
            ("main", first),
            ("main", first),
            ("main", second),
            ("bisect", first),
            ("main", first),
        ]:
            sandbox = await night.prepared(workspace, name, version)
            assert (await output_of(sandbox, "ls dist")).split() == [
                "empty",
                "one" if version == first else "two",
            ]
    git(root, "commit", "--amend", "--quiet", "--message", "Reworded")
    assert (await output_of(await bench.prepared(root, "fix"), "ls dist")).split() == ["empty", "two"]
    assert (night.count("build"), night.count("setup"), bench.count("build")) == (2, 0, 0)
    assert git(root, "status", "--short") == ""


async def test_sandboxes_that_need_the_same_build_at_once_share_it(usual):
    workspace = usual.workspace(usual.project(FILES, build=BUILD))
    both = await asyncio.gather(usual.prepared(workspace, "one"), usual.prepared(workspace, "two"))
    assert usual.count("build") == 1
    assert all((sandbox.code / "dist/one").exists() for sandbox in both)


async def test_a_build_that_bakes_in_its_folder_and_address_fits_another_sandbox(usual):
    baking = (
        "printf '\\0%s\\0http://localhost:%s' $PWD {port} > baked; chmod +x baked; ln -s $PWD/app.py link"
    )
    workspace = usual.workspace(usual.project(build=baking))
    await usual.prepared(workspace, "main")
    other = await usual.started(workspace, "a much longer name")
    assert (
        other.code / "baked"
    ).read_text() == f"\0{other.code}\0http://localhost:{other.context.ports['app']}"
    assert in_app(other, "test -x baked && readlink link") == str(other.code / "app.py")
    assert usual.count("build") == 1


async def test_a_build_that_holds_a_bare_port_is_made_again_for_another_port(usual):
    workspace = usual.workspace(usual.project(build="echo {port} > port"))
    await usual.prepared(workspace, "main")
    other = await usual.prepared(workspace, "other")
    assert (other.code / "port").read_text() == f"{other.context.ports['app']}\n"


async def test_a_change_to_the_env_file_makes_a_new_build(usual):
    root = usual.project(build="echo $NAME > name", env_file=".env")
    for name in ("one", "two"):
        write_files(root, {".env": f"NAME={name}"})
        assert await output_of(await usual.prepared(root), "cat name") == name


async def test_what_a_build_writes_into_tracked_files_comes_back_with_it(usual):
    workspace = usual.workspace(usual.project({"version": "none"}, build="echo built > version"))
    for name in ("main", "main", "other"):
        assert await output_of(await usual.prepared(workspace, name), "cat version") == "built"
    assert usual.count("build") == 1


async def test_a_failed_build_is_not_kept(usual):
    workspace = usual.workspace(usual.project(build="echo half > out; exit 1"))
    for _ in range(2):
        with pytest.raises(AppError, match=r"app\.build failed"):
            await usual.prepared(workspace)


async def test_cache_folders_survive_between_work_trees_and_nights_and_look_older_than_the_code(usual):
    keys = {
        "setup": "mkdir -p modules ~/.m2; echo set-up | tee -a modules/log >> ~/.m2/log",
        "build": "mkdir -p target; test target/log -nt page || cat page >> target/log",
        "cache": ["modules", "target", "~/.m2"],
    }
    root = usual.project({"page": "one\n"}, **keys)
    with Bench(usual.folder, usual.level) as night:
        await night.prepared(root)
    commit(root, {"page": "two\n"})
    sandbox = await usual.prepared(root)
    assert (await output_of(sandbox, "cat modules/log ~/.m2/log target/log")).split() == [
        *["set-up"] * 4,
        "one",
        "two",
    ]


async def test_a_cached_virtualenv_on_the_path_can_be_set_up_again_on_a_later_night(usual):
    setup = "python3 -m venv --without-pip .venv && echo set-up >> .venv/log"
    root = usual.project(setup=setup, cache=[".venv"], env={"PATH": ".venv/bin:$PATH"})
    with Bench(usual.folder, usual.level) as night:
        await night.prepared(root)
    assert (await output_of(await usual.prepared(root), "cat .venv/log")).split() == ["set-up"] * 2


async def test_a_build_that_leaves_its_cache_untouched_is_still_kept_whole(usual):
    build = "mkdir -p target; cmp -s page target/page || cp page target/page"
    root = usual.project({"page": "one"}, build=build, cache=["target"])
    sandbox = await usual.prepared(root)
    await sandbox.prepare(untouched := commit(root, {"README": "words"}))
    await sandbox.prepare(commit(root, {"page": "two"}))
    assert await output_of(await usual.prepared(root, "other", untouched), "cat target/page") == "one"
    assert usual.count("build") == 3


async def test_set_up_runs_once_a_work_tree_until_a_lock_file_changes(usual):
    root = usual.project({"package-lock.json": "1"}, setup="cp package-lock.json installed")
    sandbox = await usual.prepared(root)
    await sandbox.prepare(commit(root, {"page": "two"}))
    assert (usual.count("setup"), await output_of(sandbox, "cat installed")) == (1, "1")
    await sandbox.prepare(commit(root, {"package-lock.json": "2"}))
    assert (usual.count("setup"), await output_of(sandbox, "cat installed")) == (2, "2")


async def test_old_builds_make_way(usual, monkeypatch):
    monkeypatch.setattr(build_cache, "BUILDS_KEPT", 2)
    root = usual.project(FILES, build=BUILD)
    sandbox = await usual.prepared(root)
    for page in ("two", "three"):
        await sandbox.prepare(commit(root, {"page": page}))
    assert sorted(blob.read_text() for blob in (root / ".qaloop/builds/blobs").iterdir()) == ["three", "two"]


async def test_an_empty_folder_of_the_set_up_stays_and_one_of_an_earlier_build_goes(usual):
    root = usual.project(setup="mkdir logs", build="mkdir dist dist/empty")
    sandbox = await usual.prepared(root)
    for version in (git(root, "rev-parse", "HEAD"), commit(root, {"page": "two"})):
        await output_of(sandbox, "touch logs/today")
        await sandbox.prepare(version)
        assert await output_of(sandbox, "find logs dist") == "logs\ndist\ndist/empty"


HANDED_OVER = {
    "setup": "mkdir -p modules ~/.cache && echo $PWD > modules/where && echo tool > ~/.cache/tool && rm page",
    "seed": "mkdir -m 700 {data}/empty && echo {data} > {data}/where && cat rows.db > made.db",
    "cache": ["modules"],
    "copy": ["rows.db"],
}


async def after_doctor(bench, **keys):
    root = bench.project({"page": "one"}, **HANDED_OVER | keys)
    write_files(root, {"rows.db": "rows"})
    with Bench(bench.folder, bench.level) as doctor:
        await doctor.prepared(doctor.workspace(root).model_copy(update={"hands_over": True}))
    return root


async def test_what_doctor_set_up_and_seeded_is_taken_over_as_if_it_were_made_here(usual):
    sandbox = await usual.started(await after_doctor(usual))
    data = sandbox.data.folder
    shown = in_app(sandbox, f"cat modules/where ~/.cache/tool {data}/where made.db")
    assert shown.split() == [str(sandbox.code), "tool", str(data), "rows"]
    assert ((data / "empty").stat().st_mode & 0o777, (sandbox.code / "page").exists()) == (0o700, False)
    assert (usual.count("setup"), usual.count("seed")) == (0, 0)


@pytest.mark.parametrize("change", ["commit", "copied file", "an hour"])
async def test_doctors_work_is_done_again_after_a_change(usual, change, monkeypatch):
    root = await after_doctor(usual)
    if change == "commit":
        commit(root, {"page": "two", ".gitignore": "rows.db"})
    elif change == "copied file":
        write_files(root, {"rows.db": "more"})
    else:
        monkeypatch.setattr(handover, "FRESH_SECONDS", 0)
    await usual.prepared(root)
    assert (usual.count("setup"), usual.count("seed")) == (1, 1)


@pytest.mark.parametrize(
    "keys", [{"disposable": ["localhost:1"]}, {"seed": "printf '\\0%s' $PWD > {data}/db"}]
)
async def test_a_seed_whose_data_cannot_be_moved_is_run_again(usual, keys):
    await usual.prepared(await after_doctor(usual, **keys))
    assert (usual.count("setup"), usual.count("seed")) == (0, 1)
