"""A fix's whole way through git, whatever the user's settings and kind of repository."""

import os
import shutil
from datetime import date

import pytest

from qaloop.core.errors import AppError
from qaloop.core.project import find_project
from qaloop.gate.fixer_tree import FixerTree
from qaloop.rounds.exploring.charters import of_commits
from qaloop.sandbox.git import GitError, ask_git
from qaloop.sandbox.scratch_repo import ScratchRepo
from qaloop.sandbox.source import find_source
from qaloop.sandbox.work_tree import WorkTree
from qaloop.sandbox.workspace import open_workspace
from tests.support.projects import STATIC, commit, git, make_project, write_files

LINES = "".join(f"{number}\n" for number in range(20))
FIXED = LINES.replace("\n3\n", "\n3\nthree\n")
SUBJECT = "Spell the café's 3"
FILES = {"web/qaloop.toml": STATIC, "web/a.txt": LINES, "web/b.txt": "café\n", "web/dos.txt": "one\r\ntwo\n"}

SETTINGS = {
    "colour": "color.ui=always color.grep=always color.diff=always",
    "diff": "diff.noprefix=true diff.context=0 diff.external=false diff.renames=copies core.abbrev=4",
    "grep": "grep.patternType=fixed grep.column=true grep.fullName=true grep.lineNumber=true",
    "submodules": "submodule.recurse=true",
    "encoding": "i18n.commitEncoding=latin1 i18n.logOutputEncoding=latin1 core.quotePath=true",
    "identity": "commit.gpgSign=true user.useConfigOnly=true author.name=Ann",
    "index": "core.ignoreStat=true core.splitIndex=true feature.manyFiles=true status.showUntrackedFiles=no",
    "line ends": "core.autocrlf=true apply.whitespace=error",
    "safe line ends": "core.autocrlf=true core.safecrlf=true",
    "hardening": "protocol.file.allow=never safe.bareRepository=explicit transfer.fsckObjects=true",
    "new clones": "clone.defaultRemoteName=up init.defaultRefFormat=reftable init.defaultObjectFormat=sha256",
    "variables": "GIT_DIFF_OPTS=-u5 GIT_GLOB_PATHSPECS=1 GIT_NAMESPACE=other GIT_AUTHOR_NAME=Ann",
}


def fix_and_deliver(folder, home):
    for name in ("repo", "kept"):
        (home / name).mkdir()
    write_files(folder, {"web/draft.txt": "", "web/qa/flow.json": ""})
    source = find_source(find_project(folder / "web"))
    assert (source.base_branch, source.uncommitted()) == ("main", ["web/draft.txt"])
    tree, base = WorkTree(home / "tree", source, home / "kept"), source.base_commit
    tree.check_out(base)
    repo = ScratchRepo(home / "repo", source)
    fixer_tree = FixerTree(repo, tree.top, base)
    write_files(tree.folder, {"a.txt": FIXED})
    assert fixer_tree.search("THREE", tree.folder) == "a.txt:5:three\n"
    assert fixer_tree.search("CAFÉ", tree.folder).strip() == "b.txt:1:café"
    assert ask_git(tree.top, "grep", "-h", "three") == "three"
    [change] = fixer_tree.changes()
    assert [each.lines for each in change.insertions()] == [["three"]]
    assert "--- a/web/a.txt\n+++ b/web/a.txt\n@@ -2,6 +2,7 @@\n" in repo.git.patch(base, fixer_tree.tree())

    fix = repo.commit(fixer_tree.tree(), base, f"{SUBJECT}\n")
    moved = repo.commit(repo.tree_with_file(base, "web/a.txt", LINES + "more\n"), base)
    carried = repo.cherry_pick(fix, moved)
    repo.copy_to(carried, tree.top)
    tree.check_out(carried)
    repo.deliver(carried, branch := source.free_branch(date(2026, 12, 1)))

    assert (tree.folder / "a.txt").read_text() == FIXED + "more\n"
    assert git(folder, "log", "-1", "--format=%an: %s", branch) == f"qaloop: {SUBJECT}"
    assert SUBJECT in source.git.describe(carried)
    assert [each.subject for each in repo.git.log(carried, grep="^Spell")] == [SUBJECT]


@pytest.mark.parametrize("settings", SETTINGS.values(), ids=SETTINGS)
def test_a_users_setting_changes_nothing_of_a_fix(settings, home, monkeypatch):
    folder = make_project(home / "shop", FILES)
    for name, _, value in (setting.partition("=") for setting in settings.split()):
        if name.startswith("GIT_"):
            monkeypatch.setenv(name, value)
        else:
            git(home, "config", "--file", ".gitconfig", name, value)

    fix_and_deliver(folder, home)


@pytest.mark.parametrize(
    "commands",
    [
        ["clone --depth=1 file://{origin} ."],
        ["clone --filter=blob:none file://{origin} ."],
        ["clone --sparse file://{origin} .", "sparse-checkout add web"],
        ["clone --sparse --filter=blob:none file://{origin} .", "sparse-checkout add web"],
        ["clone --depth=1 file://{origin} .", "config --file ../.gitconfig clone.rejectShallow true"],
        ["-C {origin} checkout --detach", "-C {origin} worktree add ../shop main"],
        ["clone {origin} .", "tag main HEAD^"],
        ["clone {origin} .", "branch qaloop"],
        ["init --object-format=sha256 --initial-branch=main"],
    ],
    ids=" && ".join,
)
def test_any_kind_of_checkout_takes_a_fix(commands, home):
    origin, folder = make_project(home / "origin", {"web/a.txt": "old", "other/b.txt": "b"}), home / "shop"
    commit(origin, FILES)
    git(origin, "config", "uploadpack.allowFilter", "true")
    folder.mkdir()
    for command in commands:
        git(folder, *command.format(origin=origin).split())
    if not (folder / "web").exists():
        commit(folder, FILES)

    fix_and_deliver(folder, home)


def test_an_old_commit_that_a_partial_clone_lacks_is_one_that_cannot_be_built(home):
    commit(origin := make_project(home / "origin", {"a.txt": "old"}), {"a.txt": "new"})
    git(origin, "config", "uploadpack.allowFilter", "true")
    git(home, "clone", "--quiet", "--filter=blob:none", f"file://{origin}", "shop")
    tree = WorkTree(home / "tree", find_source(find_project(home / "shop")), home)

    with pytest.raises(AppError, match="is a partial clone"):
        tree.check_out(git(origin, "rev-parse", "HEAD^"))


def test_an_lfs_filter_that_only_the_repository_names_fills_the_work_tree(home):
    folder = make_project(home / "shop", {".gitattributes": "*.svg filter=lfs\n", "logo.svg": "a pointer"})
    write_files(folder, {".git/large/logo": "<svg/>"})
    git(folder, "config", "lfs.storage", "large")
    git(folder, "config", "filter.lfs.smudge", 'cat "$(git config lfs.storage)/logo"')
    source = find_source(find_project(folder))

    WorkTree(home / "tree", source, home).check_out(source.base_commit)

    assert (home / "tree/logo.svg").read_text() == "<svg/>"


@pytest.mark.parametrize(
    ("first", "said"),
    [
        (
            'case "$*" in *" version") exec echo git version 2.30.2;; esac',
            r"2\.30\.2, and qaloop needs 2\.32",
        ),
        ("export GIT_TEST_ASSUME_DIFFERENT_OWNER=1", r"git config --global --add safe\.directory"),
    ],
    ids=["too old", "another user's checkout"],
)
def test_a_git_that_cannot_do_the_work_is_not_taken_for_a_project_without_commits(first, said, home):
    folder = make_project(home / "shop", {})
    write_files(home, {"bin/git": f'#!/bin/sh\n{first}\nexec {shutil.which("git")} "$@"\n'})
    (home / "bin/git").chmod(0o755)
    os.environ["PATH"] = f"{home / 'bin'}:{os.environ['PATH']}"

    with pytest.raises(GitError, match=said):
        find_source(find_project(folder))


def test_reading_the_history_of_a_partial_clone_downloads_nothing(home):
    origin = make_project(home / "origin", {"a.txt": LINES})
    (origin / "a.txt").unlink()
    commit(origin, {"b.txt": FIXED}, "Rename")
    git(origin, "config", "uploadpack.allowFilter", "true")
    git(home, "clone", "--quiet", "--filter=blob:none", f"file://{origin}", "shop")
    packs = sorted((home / "shop/.git/objects/pack").iterdir())

    with open_workspace(find_project(home / "shop")) as workspace:
        assert "b.txt" in of_commits(workspace)[0].detail
    assert ask_git(home / "shop", "show", "HEAD^:a.txt") is None

    assert sorted((home / "shop/.git/objects/pack").iterdir()) == packs


@pytest.mark.parametrize("attributes", [".gitattributes", ".git/info/attributes"])
def test_a_filter_with_its_key_in_the_git_folder_opens_files_and_seals_a_fix(attributes, home):
    folder = make_project(home / "100% shop", {"crypt": 'tr a-z "$(cat "$(git rev-parse --git-dir)/key")"'})
    write_files(folder, {".git/key": "n-za-m", attributes: "secret filter=crypt\n"})
    for name, value in {"clean": "sh crypt", "smudge": "sh crypt", "required": "true"}.items():
        git(folder, "config", f"filter.crypt.{name}", value)
    base, source = commit(folder, {"secret": "one"}), find_source(find_project(folder))
    (home / "repo").mkdir()

    WorkTree(home / "tree", source, home).check_out(base)
    assert (home / "tree/secret").read_text() == "one"
    fixer_tree = FixerTree(repo := ScratchRepo(home / "repo", source), home / "tree", base)
    write_files(home / "tree", {"secret": "two", "crypt": "echo the script of the fixer"})

    assert repo.git.read(f"{fixer_tree.tree()}:secret") == "gjb"
    assert not (home / "tree/.git/key").exists()


@pytest.mark.skipif(os.geteuid() != 0, reason="Only root can give a folder to another user.")
def test_the_one_safe_directory_entry_that_git_asks_for_is_enough(home):
    folder = make_project(home / "shop", FILES)
    git(home, "config", "--file", ".gitconfig", "safe.directory", str(folder))
    for path in (folder, folder / ".git"):
        os.chown(path, 12345, 12345)
    source = find_source(find_project(folder))
    (home / "repo").mkdir()

    WorkTree(home / "tree", source, home).check_out(source.base_commit)
    repo = ScratchRepo(home / "repo", source)
    repo.deliver(fix := repo.commit(repo.tree_with_file("HEAD", "a", "a"), source.base_commit), "qaloop/fix")

    assert ((home / "tree/web/a.txt").read_text(), source.tip("qaloop/fix")) == (LINES, fix)
