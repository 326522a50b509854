import pytest
import yaml

from qaloop.core.errors import UsageError
from qaloop.onboarding.github_workflow import WORKFLOW, write_workflow
from tests.support.command_line import qaloop
from tests.support.projects import git, make_project


def test_the_workflow_fits_the_project_and_may_write_only_in_the_job_that_must_be_asked_for(tmp_path):
    make_project(tmp_path, {"my web/index.html": ""})
    git(tmp_path, "branch", "--move", "trunk")

    assert write_workflow(tmp_path / "my web")

    workflow = yaml.safe_load((tmp_path / WORKFLOW).read_text())
    assert (workflow["env"]["PROJECT"], workflow[True]["push"]["branches"]) == ("my web", ["trunk"])
    assert workflow["permissions"] == {"contents": "read"} and "permissions" not in workflow["jobs"]["diff"]
    assert "vars.QALOOP_COMMENT == 'true'" in workflow["jobs"]["comment"]["if"]


def test_it_needs_a_repository(tmp_path):
    with pytest.raises(UsageError, match="git repository"):
        write_workflow(tmp_path)


def test_init_offers_it_writes_it_when_asked_and_never_overwrites_it(tmp_path):
    make_project(tmp_path, {"index.html": ""})
    assert "--github" in qaloop(tmp_path, "init").out and not (tmp_path / WORKFLOW).exists()
    assert f"Wrote {WORKFLOW}" in qaloop(tmp_path, "init", "--github").out
    (tmp_path / WORKFLOW).write_text("mine")
    assert f"Kept {WORKFLOW}" in qaloop(tmp_path, "init", "--github").out
    assert (tmp_path / WORKFLOW).read_text() == "mine"
