from pathlib import Path
from xml.etree import ElementTree

import pytest
from mcp import Client, StdioServerParameters

from qaloop.core.events import AppReached, NightEnded
from qaloop.core.project import find_project
from qaloop.core.record import now
from qaloop.tracker.tracker import Tracker
from tests.support.command_line import PROGRAM, environment, qaloop
from tests.support.projects import STATIC, commit, git, make_project, only_walkers, write_files
from tests.support.site import HEAD

QUICK = STATIC + only_walkers("script-error")
FILES = {"index.html": HEAD + '<h1>Shop</h1><script src="app.js"></script>', "app.js": "let a = 1;\n"}
OUTPUTS = ("--junit", "../out.xml", "--markdown", "../out.md", "--html", "../out.html")


def test_uncommitted_work_with_a_new_bug_exits_1_in_every_format(tmp_path):
    root = make_project(tmp_path / "shop", FILES, QUICK)
    write_files(root, {"app.js": "missing();\n"})

    ran = qaloop(root, "diff", "--uncommitted", "--for", "1s", "--json", *OUTPUTS)

    assert ran.exit_code == 1, ran
    [bug] = ran.json
    assert (bug["kind"], bug["url"], bug["after"]) == ("bug", "/", "ReferenceError: missing is not defined")
    assert all(Path(bug[key]).is_file() for key in ("flow", "before_picture", "after_picture"))
    assert ElementTree.parse(tmp_path / "out.xml").getroot().get("failures") == "1"
    assert all("missing is not defined" in (tmp_path / name).read_text() for name in ("out.md", "out.html"))
    assert git(root, "status", "--porcelain") == "M app.js"


def test_a_change_alone_exits_0_and_uncommitted_work_is_said_to_be_left_out(tmp_path):
    root = make_project(tmp_path / "shop", FILES, QUICK)
    commit(root, {"index.html": FILES["index.html"].replace("Shop", "Store")})
    write_files(root, {"app.js": "missing();\n"})

    ran = qaloop(root, "diff", "HEAD~", "--for", "1s")

    assert ran.exit_code == 0, ran
    assert 'change  The heading "Shop" is now "Store"' in ran.out and "--uncommitted" in ran.err
    assert Path(ran.out.splitlines()[-1]).is_file()


async def test_an_agent_asks_over_mcp_what_its_uncommitted_work_breaks(tmp_path):
    root = make_project(tmp_path / "shop", FILES, QUICK)
    write_files(root, {"app.js": "missing();\n"})
    server = StdioServerParameters(command=str(PROGRAM), args=["mcp"], cwd=root, env=environment())
    async with Client(server) as client:
        wrong = await client.call_tool("diff", {"base": "nope"})
        text, picture = (await client.call_tool("diff", {"seconds": 1})).content
    assert wrong.is_error and 'no commit "nope"' in wrong.content[0].text
    assert "1 new bug." in text.text and "1. Open /" in text.text and picture.mime_type == "image/png"


@pytest.mark.long
def test_a_night_files_what_is_new_since_the_last_and_reports_what_changed(tmp_path):
    root = make_project(tmp_path / "shop", FILES, QUICK + '[night]\ndiff = "1s"\n')
    nights = Tracker(find_project(root)).nights
    last = nights.begin(now(), git(root, "rev-parse", "HEAD"), None).id
    nights.record_all(last, [(None, AppReached(url="/")), (None, NightEnded(state="finished", reason=""))])
    commit(root, {"app.js": "missing();\n"})

    assert qaloop(root, "run", "10m", "--only", "diff").exit_code == 0

    [ticket] = qaloop(root, "tickets", "--json").json
    [entry] = qaloop(root, "report", "--format", "json", "--output", "-").json["diff"]
    assert (entry["kind"], entry["ticket"], entry["title"]) == ("bug", ticket["id"], ticket["title"])
    assert "What changed since yesterday" in (root / ".qaloop/reports/night-2.html").read_text()
    assert "no earlier night's commit" in qaloop(root, "run", "10m", "--only", "diff").out


def test_a_commit_that_does_not_build_is_named_and_exits_3(tmp_path):
    root = make_project(tmp_path / "shop", {**FILES, "build.sh": "true"}, STATIC + 'build = "sh build.sh"\n')
    commit(root, {"build.sh": "echo Syntax error; exit 1"}, "Tidy up")

    ran = qaloop(root, "diff", "HEAD~", "--json", *OUTPUTS)

    assert (ran.exit_code, ran.out) == (3, "")
    assert '"Tidy up"' in ran.err and "does not build" in ran.err and "Syntax error" in ran.err
    assert ElementTree.parse(tmp_path / "out.xml").getroot().get("errors") == "1"
    assert "Syntax error" in (tmp_path / "out.md").read_text()


@pytest.mark.parametrize(
    ("arguments", "config", "complaint"),
    [
        ((), STATIC, "Name the commit"),
        (("main", "main", "--uncommitted"), STATIC, "leave out main"),
        (("main", "--for", "soon"), STATIC, "--for"),
        (("main",), STATIC.replace("{port}", "8123"), "no {port}"),
    ],
)
def test_wrong_usage_exits_2(tmp_path, arguments, config, complaint):
    ran = qaloop(make_project(tmp_path, FILES, config), "diff", *arguments)
    assert ran.exit_code == 2 and complaint in ran.err
