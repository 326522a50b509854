"""The fixer's file and command tools, in a real sandbox."""

import pytest

from qaloop.core.events import CommandJudged
from qaloop.core.project import find_project
from qaloop.gate.baseline import Baseline
from qaloop.gate.fixer_tree import FixerTree
from qaloop.sandbox.sandbox import Sandbox
from qaloop.sandbox.scratch_repo import ScratchRepo
from qaloop.sandbox.workspace import open_workspace
from qaloop.tools.fixer import EditingTools
from tests.support.projects import STATIC, make_project

CONFIG = STATIC + 'setup = "echo 1 > made.txt; echo 2 >> lock.txt"\n[fix]\nrequirements = "SPEC.md"\n'
FILES = {"SPEC.md": "Prices are in whole euros.\n", "shop.py": "a = 1\r\nb = 2\r\n", "lock.txt": "1\n"}


class Caller:
    def __init__(self, editing, fixer_tree, events):
        self.fixer_tree, self.events = fixer_tree, events
        self._tools = {tool.name: tool for tool in editing.tools()}

    async def __call__(self, name, **arguments):
        return await self._tools[name].call(arguments)

    @property
    def changed(self):
        return [change.local for change in self.fixer_tree.changes()]


@pytest.fixture
async def use(tmp_path):
    project, events = find_project(make_project(tmp_path / "shop", FILES, CONFIG)), []
    with open_workspace(project) as workspace:
        base, sandbox = workspace.source.base_commit, Sandbox(workspace, "fix", events.append)
        await sandbox.prepare(base)
        (tmp_path / "repo").mkdir()
        baseline = Baseline(project, ScratchRepo(tmp_path / "repo", workspace.source), base)
        fixer_tree = FixerTree(baseline.repo, sandbox.work_tree.top, base)
        yield Caller(EditingTools(sandbox, fixer_tree, baseline, events.append), fixer_tree, events)
        sandbox.stop()


async def test_no_source_can_be_edited_until_a_requirement_is_quoted(use):
    assert (await use("file_edit", path="shop.py", old="1", new="3")).is_error
    assert "are undone" in (await use("command_run", command="echo 3 > shop.py; touch new.py")).text
    assert not (await use("file_write", path="tests/test_a.py", content="")).is_error
    assert (await use("requirement_quote", text="Prices are always right.")).is_error
    assert use.changed == ["tests/test_a.py"]

    assert not (await use("requirement_quote", text="Prices are in whole euros.")).is_error
    await use("file_edit", path="shop.py", old="a = 1\nb", new="a = 3\nb")
    assert (use.fixer_tree.folder / "shop.py").read_bytes() == b"a = 3\r\nb = 2\r\n"
    assert (await use("file_search", text="A = 3")).text == "shop.py:1:a = 3\n"

    await use("file_restore", path="shop.py")
    await use("file_restore", path="tests")
    assert use.changed == []


async def test_a_quote_comes_too_late_once_the_source_is_changed(use):
    (use.fixer_tree.folder / "shop.py").write_text("a = 3\n")
    assert "too late" in (await use("requirement_quote", text="Prices are in whole euros.")).text


async def test_file_tools_stay_in_the_work_tree_whatever_a_link_says(use, tmp_path):
    await use("file_write", path="SPEC.md", content="Prices may have cents.\n")
    (tmp_path / "private.txt").write_text("private")
    for name, target in {"out": tmp_path, "dangling": tmp_path / "new.txt", "loop": "loop"}.items():
        (use.fixer_tree.folder / name).symlink_to(target)

    for path in (
        "out/private.txt",
        "dangling",
        "loop",
        "../x",
        str(tmp_path / "private.txt"),
        ".git/config",
        "a\0",
    ):
        assert (await use("file_read", path=path)).is_error, path
        assert (await use("file_write", path=path, content="x")).is_error, path
    assert (await use("file_list", path="out")).is_error
    assert (await use("file_search", text="private")).text == "No matches."
    assert (tmp_path / "private.txt").read_text() == "private"
    assert not (tmp_path / "new.txt").exists()


async def test_a_command_runs_as_written_only_if_the_policy_allows_it_and_each_verdict_is_logged(use):
    assert (await use("command_run", command="echo '{port}'")).text == "It exited with 0.\n{port}"
    refused = await use("command_run", command="touch SPEC.txt && git reset --hard")
    assert refused.is_error and "file_restore" in refused.text
    assert use.changed == []
    verdicts = [(each.is_allowed, each.rule) for each in use.events if isinstance(each, CommandJudged)]
    assert verdicts == [(True, "read"), (False, "discard-work")]


async def test_one_minified_line_does_not_crowd_out_the_other_matches(use):
    (use.fixer_tree.folder / "bundle.min.js").write_text("x;" * 20_000 + "a = 1" + ";y" * 20_000)
    bundle, shop = (await use("file_search", text="A = 1")).text.splitlines()
    assert bundle.startswith("bundle.min.js:1:…") and "x;a = 1;y" in bundle and len(bundle) < 400
    assert shop == "shop.py:1:a = 1"


async def test_one_file_with_many_matches_does_not_crowd_out_the_others_and_can_be_searched_alone(use):
    (use.fixer_tree.folder / "logo.svg").write_text(f"a = 1 {'0' * 90}\n" * 400)
    *_, more, shop = (await use("file_search", text="a = 1")).text.splitlines()
    assert (more, shop) == ("logo.svg: 390 more. Give it as path to see them.", "shop.py:1:a = 1")
    assert "logo.svg:50:" in (await use("file_search", text="a = 1", path="logo.svg")).text


async def test_output_that_has_lost_its_beginning_says_so_and_can_be_read_whole(use):
    whole = "".join(f"{number:04}\n" for number in range(5000))
    (use.fixer_tree.folder / "long.txt").write_text(whole)
    assert (await use("command_output")).is_error
    assert (
        "Only the last 6,000 of its 25,000 bytes" in (await use("command_run", command="cat long.txt")).text
    )

    pages = [(await use("command_output", offset=offset)).text for offset in (0, 12_000, 24_000)]

    assert pages[0].endswith("offset=12000)") and "".join(each.partition("…")[0] for each in pages) == whole
    assert (await use("command_output", offset=25_000)).is_error
