"""The next start, made while the present one is in use."""

import pytest

from qaloop.sandbox import spare
from tests.support.sandboxes import eventually, in_app, output_of, processes_with

pytestmark = pytest.mark.usefixtures("at_once")
PLACES = "$DATA/item $HOME/item beside.json"


@pytest.fixture
def at_once(monkeypatch):
    for limit in ("WORTH_SECONDS", "LEAST_RESTARTS", "LEAST_FREE_MEMORY"):
        monkeypatch.setattr(spare, limit, 0)
    monkeypatch.setattr("os.cpu_count", lambda: 2)


def project(bench, **sandbox):
    start = "echo started >> {data}/starts; python3 app.py {port}"
    return bench.project(None, sandbox, start=start, seed="echo seeded > {data}/kept", env={"DATA": "{data}"})


def next_folder(sandbox):
    folder = sandbox.context.layout.folder
    return folder.with_name(f"{folder.name}.next")


async def test_a_restart_takes_the_spare_which_has_the_same_paths_and_nothing_of_the_last_start(contained):
    sandbox = await contained.started(project(contained))
    paths = in_app(sandbox, "pwd; echo $DATA $HOME")
    for _ in range(4):
        assert in_app(sandbox, f"cat $DATA/kept $DATA/starts {PLACES} 2>/dev/null").split() == [
            "seeded",
            "started",
        ]
        assert in_app(sandbox, "pwd; echo $DATA $HOME") == paths
        before = sandbox.data.stamp()
        in_app(sandbox, f"echo used | tee $DATA/kept {PLACES}")
        assert sandbox.data.stamp() != before and (sandbox.data.folder / "item").exists()
        coming = next_folder(sandbox)
        eventually(lambda: (coming / "data/starts").exists() and not (coming / "data/item").exists())  # noqa: B023
        inode = coming.stat().st_ino
        await sandbox.restart()
        assert sandbox.context.layout.folder.stat().st_ino == inode
    in_app(sandbox, "echo used > $DATA/item")
    await sandbox.relaunch()
    assert await output_of(sandbox, "cat $DATA/item") == in_app(sandbox, "cat $DATA/item") == "used"
    await sandbox.restart()
    sandbox.stop()
    assert not next_folder(sandbox).exists() and not processes_with(
        f"app.py {sandbox.context.values['port']}"
    )


async def test_the_spare_begins_from_the_data_that_is_asked_for(contained):
    sandbox = await contained.started(project(contained))
    in_app(sandbox, f"echo saved | tee {PLACES}")
    assert sandbox.save_checkpoint()
    for from_checkpoint in (True, True, True, False, False, True):
        await sandbox.restart(from_checkpoint)
        assert in_app(sandbox, f"cat {PLACES} 2>/dev/null").split() == ["saved"] * 3 * from_checkpoint
        in_app(sandbox, f"echo used | tee {PLACES}")


@pytest.mark.parametrize("setting", [{"spare": False}, {"network": True}])
async def test_there_is_none_where_it_is_not_wanted_or_could_share_something(contained, setting):
    sandbox = await contained.started(project(contained, **setting))
    await sandbox.restart()
    assert not next_folder(sandbox).exists()
