"""The package as users get it, away from this checkout."""

import re
import shutil
from pathlib import Path

import pytest

from tests.support.command_line import qaloop, start_qaloop
from tests.support.installs import copy_source, install
from tests.support.projects import git

pytestmark = pytest.mark.long


def demo_tickets(program, folder, until):
    """Stops the night at the first line that holds `until`."""
    folder.mkdir()
    with start_qaloop(folder, "demo", "notes", program=program) as demo:
        assert any(until in line for line in demo.stdout)
        assert qaloop(folder / "notes", "stop", program=program).exit_code == 0
        out, err = demo.stdout.read(), demo.stderr.read()
    assert Path(out.rpartition("Report: ")[2].strip()).is_file(), out + err
    return qaloop(folder / "notes", "tickets", "--all", "--json", program=program).json


@pytest.mark.xdist_group("installed")
def test_a_wheel_built_from_the_sdist_finds_bugs_in_the_demo_by_a_walker_and_by_a_rule(installed, tmp_path):
    tickets = demo_tickets(installed, tmp_path / "elsewhere", "Broken rule")
    assert {"contrast", "rule"} <= {each["walker"] or each["labels"][-1] for each in tickets}


@pytest.mark.xdist_group("installed")
def test_doctor_names_the_extra_that_a_desktop_app_needs(installed, tmp_path):
    (tmp_path / "qaloop.toml").write_text('[app]\nstart = "gnome-calculator"\n')
    ran = qaloop(tmp_path, "doctor", program=installed)
    assert ran.exit_code == 3 and re.search(r"FAILED +desktop .*\[desktop\]", ran.out)
    assert "app.start must" not in ran.out


@pytest.mark.long
def test_an_install_from_a_git_url_finds_nothing_in_the_mended_demo(tmp_path):
    source = copy_source(tmp_path)
    git(source, "init", "--quiet")
    git(source, "add", "--all")
    git(source, "commit", "--quiet", "--message", "All")
    program = install(tmp_path, "tool", "install", f"git+{source.as_uri()}")
    shutil.rmtree(source)
    demo = qaloop(tmp_path, "demo", "notes", "--mended", program=program)
    assert demo.exit_code == 0 and "walked /" in demo.out, demo
    assert qaloop(tmp_path / "notes", "tickets", "--all", "--json", program=program).json == []
