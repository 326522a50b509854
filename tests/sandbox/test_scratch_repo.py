import pytest

from qaloop.core.project import find_project
from qaloop.gate.fixer_tree import FixerTree
from qaloop.sandbox.scratch_repo import ScratchRepo
from qaloop.sandbox.source import find_source
from tests.support.projects import commit, git, make_project

LINES = "".join(f"{number}\n" for number in range(20))
FIXED = LINES.replace("\n3\n", "\nthree\n")


def repo_of(folder, tmp_path):
    (tmp_path / "repo").mkdir()
    return ScratchRepo(tmp_path / "repo", find_source(find_project(folder)))


@pytest.mark.parametrize(
    ("since", "result"),
    [
        ({"a.txt": LINES.replace("\n5\n", "\nfive\n")}, "merged"),
        ({"a.txt": FIXED + "more\n", "new.txt": "new\n"}, "there already"),
        ({"a.txt": LINES.replace("\n3\n", "\ndrei\n")}, "conflict"),
    ],
)
def test_a_fix_is_put_on_a_base_that_has_moved(tmp_path, since, result):
    folder = make_project(tmp_path / "shop", {"a.txt": LINES})
    fix = commit(folder, {"a.txt": FIXED, "new.txt": "new\n"}, "Spell it")
    git(folder, "checkout", "--quiet", "--detach", "HEAD^")
    base = commit(folder, since)
    repo = repo_of(folder, tmp_path)

    picked = repo.cherry_pick(fix, base)

    assert {None: "conflict", base: "there already"}.get(picked, "merged") == result
    if result == "merged":
        assert repo.git.read(f"{picked}:a.txt") == FIXED.replace("\n5\n", "\nfive\n")
        assert repo.git.run("log", "-1", "--format=%P %s", picked) == f"{base} Spell it\n"


def test_a_shallow_clone_takes_a_commit_with_bytes_and_names_of_any_kind(tmp_path):
    commit(make_project(tmp_path / "origin", {}), {"a.txt": LINES})
    git(tmp_path, "clone", "--quiet", "--depth=1", f"file://{tmp_path}/origin", "shop")
    repo = repo_of(folder := tmp_path / "shop", tmp_path)
    fixer_tree = FixerTree(repo, folder, base := repo.source.base_commit)
    (folder / "café [1]*.txt").write_bytes(b"\xe9\r\n")

    repo.deliver(repo.commit(fixer_tree.tree(), base), "qaloop/tonight")

    assert git(folder, "cat-file", "-s", "qaloop/tonight:café [1]*.txt") == "3"
