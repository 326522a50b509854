"""The package as users get it, away from this checkout."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.command_line import qaloop
from tests.support.projects import git

CHECKOUT = Path(__file__).parents[2]
UV = Path(sys.executable).with_name("uv")
PLANTED = ["contrast", "cut-off", "failed-request", "overlap", "script-error", "unnamed-control"]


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


def demo_tickets(program, folder, *flags):
    folder.mkdir()
    ran = qaloop(folder, "demo", "notes", *flags, program=program)
    assert ran.exit_code == 0, ran
    assert Path(ran.out.rpartition("Report: ")[2].strip()).is_file()
    assert "nothing is explored by a persona or fixed" in ran.out
    return ran, qaloop(folder / "notes", "tickets", "--all", "--json", program=program).json


def test_a_wheel_built_from_the_sdist_finds_the_demos_bugs(source, tmp_path):
    uv(
        "build", "--python", sys.executable, "--out-dir", tmp_path / "dist", source
    )  # The sdist, then a wheel.
    shutil.rmtree(source)
    program = install(next(tmp_path.glob("dist/*.whl")), tmp_path / "venv")
    _, tickets = demo_tickets(program, tmp_path / "elsewhere")
    assert sorted(ticket["walker"] for ticket in tickets) == PLANTED


def test_an_install_from_a_git_url_finds_nothing_in_the_mended_demo(source, tmp_path):
    git(source, "init", "--quiet")
    git(source, "add", "--all")
    git(source, "commit", "--quiet", "--message", "All")
    program = install(f"git+{source.as_uri()}", tmp_path / "venv")
    shutil.rmtree(source)
    ran, tickets = demo_tickets(program, tmp_path / "elsewhere", "--mended")
    assert tickets == []
    assert "/archive" in ran.out, "silence counts only if the pages were walked"
