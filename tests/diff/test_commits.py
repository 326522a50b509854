from contextlib import contextmanager

import pytest

from qaloop.core.errors import UsageError
from qaloop.core.project import find_project
from qaloop.diff.commits import find_commits
from qaloop.sandbox.workspace import open_workspace
from tests.support.projects import STATIC, commit, git, make_project, write_files


@contextmanager
def found(root, base, head):
    with open_workspace(find_project(root)) as workspace, find_commits(workspace, base, head) as commits:
        yield commits, workspace


def state_of(root):
    index = (root / ".git" / "index").read_bytes()
    return index, git(root, "count-objects"), git(root, "for-each-ref"), git(root, "stash", "list")


def test_uncommitted_work_is_every_file_that_git_would_add_and_the_checkout_stays_as_it_is(tmp_path):
    root = make_project(
        tmp_path, {"a.js": "1\n2\n3\n", "b.js": "1\n", "gone.js": "1\n", ".gitignore": "*.log\n"}
    )
    (root / ".git" / "info" / "exclude").write_text("mine.txt\n")
    write_files(root, {"b.js": "staged\n"})
    git(root, "add", "b.js")
    write_files(root, {"a.js": "1\ntwo\n3\n", "new dir/*.js": "1\n", "x.log": "", "mine.txt": ""})
    (root / "gone.js").unlink()
    before = state_of(root)

    with found(root, "HEAD", None) as (commits, _):
        assert commits.changed == {"a.js": {2}, "b.js": {1}, "gone.js": set(), "new dir/*.js": {1}}
        assert commits.read(commits.head, "b.js") == "staged\n"

    assert state_of(root) == before


def test_paths_are_from_the_project_where_that_is_one_folder_of_a_repository(tmp_path):
    make_project(tmp_path, {"web/qaloop.toml": STATIC, "web/a.js": "1\n", "lib.js": "1\n"})
    write_files(tmp_path, {"web/a.js": "2\n", "lib.js": "2\n"})
    with found(tmp_path / "web", "HEAD", None) as (commits, _):
        assert commits.changed == {"a.js": {1}, "../lib.js": {1}}


def test_each_commit_starts_in_its_own_way_but_is_granted_only_what_the_checkout_grants(tmp_path):
    app = '[app]\nstart = "{} {{port}}"\nurl = "http://127.0.0.1:{{port}}/"\nlogin = "qa/in.json"\n'
    root = make_project(tmp_path, {"qa/in.json": "old"}, app.format("old") + 'keys = ["MODEL_KEY"]\n')
    commit(root, {"qaloop.toml": app.format("new"), "qa/in.json": "new"})
    write_files(root, {"qaloop.toml": app.format("new") + 'build = "make"\n'})

    with found(root, "HEAD~", "HEAD") as (commits, workspace):
        old, new = (commits.workspace_for(each, workspace).project for each in (commits.base, commits.head))
        assert [(each.given / "qa/in.json").read_text() for each in (old, new)] == ["old", "new"]

    assert (old.config.app.start, new.config.app.start) == ("old {port}", "new {port}")
    assert (old.config.app.keys, old.config.app.build) == ((), "make")


@pytest.mark.parametrize(
    ("revision", "advice"), [("nope", 'no commit "nope"'), ("main..HEAD", "apart"), ("--all", "no commit")]
)
def test_what_is_no_commit_is_named(tmp_path, revision, advice):
    with pytest.raises(UsageError, match=advice), found(make_project(tmp_path, {}), revision, "HEAD"):
        pass
