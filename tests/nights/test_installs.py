"""The package as users get it, away from this checkout."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.command_line import qaloop, start_qaloop
from tests.support.projects import git

CHECKOUT = Path(__file__).parents[2]
UV = Path(sys.executable).with_name("uv")


@pytest.fixture
def source(tmp_path):
    made = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "dist", "node_modules")
    return shutil.copytree(CHECKOUT, tmp_path / "source", ignore=made)


def uv(*arguments):
    subprocess.run([UV, "--quiet", *map(str, arguments)], check=True)


def install(requirement, folder):
    uv("venv", "--python", sys.executable, folder)
    uv("pip", "install", "--python", folder, "--constraints", CHECKOUT / "requirements.lock", requirement)
    return folder / "bin" / "qaloop"


def demo_tickets(program, folder, until, *flags):
    """Stops the night at the first line that holds `until`."""
    folder.mkdir()
    with start_qaloop(folder, "demo", "notes", *flags, program=program) as demo:
        assert any(until in line for line in demo.stdout)
        assert qaloop(folder / "notes", "stop", program=program).exit_code == 0
        out, err = demo.stdout.read(), demo.stderr.read()
    assert Path(out.rpartition("Report: ")[2].strip()).is_file(), out + err
    return qaloop(folder / "notes", "tickets", "--all", "--json", program=program).json


def test_a_wheel_built_from_the_sdist_finds_a_bug_in_the_demo(source, tmp_path):
    uv(
        "build", "--python", sys.executable, "--out-dir", tmp_path / "dist", source
    )  # The sdist, then a wheel.
    shutil.rmtree(source)
    program = install(next(tmp_path.glob("dist/*.whl")), tmp_path / "venv")
    tickets = demo_tickets(program, tmp_path / "elsewhere", "filed #1")
    assert tickets[0]["walker"] == "contrast"


def test_an_install_from_a_git_url_finds_nothing_in_the_mended_demo(source, tmp_path):
    git(source, "init", "--quiet")
    git(source, "add", "--all")
    git(source, "commit", "--quiet", "--message", "All")
    program = install(f"git+{source.as_uri()}", tmp_path / "venv")
    shutil.rmtree(source)
    assert demo_tickets(program, tmp_path / "elsewhere", "walked /archive", "--mended") == []
