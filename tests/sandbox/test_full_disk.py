import shutil
from types import SimpleNamespace

import pytest

from qaloop.core.errors import CannotRun
from tests.support.sandboxes import LIMIT


async def test_a_gate_that_fails_on_a_full_disk_is_not_called_red(usual, monkeypatch):
    sandbox = await usual.prepared(usual.project())
    assert (await sandbox.run("gate", "false", LIMIT)).exit_code == 1

    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=0))

    assert (await sandbox.run("gate", "true", LIMIT)).exit_code == 0
    with pytest.raises(CannotRun, match="was full"):
        await sandbox.run("gate", "false", LIMIT)
