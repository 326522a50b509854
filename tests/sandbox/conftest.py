import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.support.sandboxes import Bench


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """A made-up user, whose environment holds nothing but a PATH."""
    folders = [Path(sys.executable).resolve().parent, Path(shutil.which("git")).parent]
    path = os.pathsep.join([*map(str, folders), "/usr/bin", "/bin", "/usr/sbin", "/sbin"])
    for name in list(os.environ):
        if not name.startswith("PYTEST"):
            monkeypatch.delenv(name)
    (tmp_path / "home").mkdir()
    for name, value in {"HOME": str(tmp_path / "home"), "PATH": path, "LANG": "C.UTF-8"}.items():
        monkeypatch.setenv(name, value)
    return tmp_path / "home"


def bench_at(level, folder):
    if level == "contained" and sys.platform != "linux":
        pytest.skip("Bubblewrap exists only on Linux.")
    with Bench(folder, level) as bench:
        yield bench


@pytest.fixture(params=["contained", "tracked"])
def bench(request, home):
    """For what must hold at both levels."""
    yield from bench_at(request.param, home)


@pytest.fixture
def contained(home):
    yield from bench_at("contained", home)


@pytest.fixture
def tracked(home):
    yield from bench_at("tracked", home)


@pytest.fixture
def usual(home):
    """For what does not depend on the level."""
    yield from bench_at("contained" if sys.platform == "linux" else "tracked", home)
