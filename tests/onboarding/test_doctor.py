import asyncio
import json
import re

import pytest
from PIL import Image

from qaloop.core.events import CommandStarted
from qaloop.core.project import find_project
from qaloop.onboarding.doctor import run_checks
from qaloop.sandbox.sandbox import Sandbox
from qaloop.sandbox.workspace import open_workspace
from tests.support.command_line import qaloop
from tests.support.messages_api import MessagesApi, call, fail
from tests.support.projects import STATIC, make_project, use_model
from tests.support.site import HEAD

LOGIN = {
    "version": 1,
    "name": "Log in",
    "steps": [{"do": "click", "target": {"role": "button", "name": "Buy"}}],
}
FULL = f'{STATIC}login = "qa/login.json"\nbuild = "cp page index.html"\n[fix]\ngate = "sh gate.sh"\n'
SHOP = f"""{HEAD}<h1>Shop</h1><button onclick="localStorage.user = 'Ann'">Buy</button>
    <script>if (localStorage.user) document.write("<a href='/'>Log out</a>")</script>"""
FILES = {"page": SHOP, "qa/login.json": json.dumps(LOGIN), "gate.sh": "test -e index.html"}


def states(ran):
    found = re.findall(r"(?m)^(ok|FAILED|skipped) +(\w+(?: \w+)?)  ", ran.out)
    return {part: state for state, part in found}


def doctor_with(root, reply):
    with MessagesApi([reply]) as api:
        use_model(root, api)
        return qaloop(root, "doctor", ANTHROPIC_API_KEY=api.key)


def test_each_part_is_proved_by_using_it_and_the_night_repeats_none_of_the_preparing(tmp_path):
    steps = 'setup = "echo {port} > port"\nseed = "touch {data}/rows"\n[fix]'
    root = make_project(tmp_path, FILES, FULL.replace("[fix]", steps))
    ran = doctor_with(root, lambda request: call("answer", word=request.first_prompt))
    parts = ["versions", "code", "browser", "build", "start", "containment", "login", "screenshot", "gate"]
    assert (ran.exit_code, states(ran)) == (0, dict.fromkeys([*parts, "clean start", "back end"], "ok")), (
        ran.out
    )
    assert Image.open(root / ".qaloop/doctor.png").size == (1280, 800)
    assert re.search(r"Level: (contained|tracked)\.", ran.out)

    with open_workspace(find_project(root)) as workspace:
        sandbox = Sandbox(workspace.lane(1), "main", (events := []).append)
        asyncio.run(sandbox.prepare(workspace.source.base_commit))
        assert (sandbox.data.folder / "rows").exists() and (sandbox.code / "port").exists()
    assert not any(isinstance(each, CommandStarted) for each in events)


def test_each_failure_has_its_remedy_and_stops_only_what_depends_on_it(tmp_path):
    root = make_project(
        tmp_path, {**FILES, "page": "<h1>No button</h1>", "gate.sh": "echo 2 failed; exit 1"}, FULL
    )
    ran = doctor_with(root, fail(401, "invalid x-api-key"))
    failed = [part for part, state in states(ran).items() if state == "FAILED"]
    assert (ran.exit_code, failed, states(ran)["screenshot"]) == (
        3,
        ["login", "gate", "back end"],
        "skipped",
    ), ran.out
    assert (ran.out.count("Remedy: "), "2 failed" in ran.out) == (3, True)


def test_a_red_gate_alone_does_not_keep_a_newcomer_from_a_first_night(tmp_path):
    ran = qaloop(make_project(tmp_path, {**FILES, "gate.sh": "exit 1"}, FULL), "doctor")
    assert (ran.exit_code, "Ready to find bugs" in ran.out, "Mend what failed" in ran.out) == (1, True, False)


def test_all_that_a_red_gate_printed_is_kept(tmp_path):
    root = make_project(tmp_path, {**FILES, "gate.sh": "echo The cause; seq 5000; exit 1"}, FULL)
    kept = root / ".qaloop/doctor-gate.log"
    assert str(kept) in qaloop(root, "doctor").out
    assert "The cause" in kept.read_text()


CASE = "import unittest\nclass Case(unittest.TestCase):\n    def test_it(self): assert {}\n"
UNITTEST = 'test = "python3 -m unittest {test_names}"\n'


@pytest.mark.parametrize(
    ("config", "files", "state", "said"),
    [
        (UNITTEST, {}, "ok", "  python3 -m unittest test_a\nok       tests        1 passed in 1 file."),
        ('test = "python3 -m no_runner {tests}"', {}, "FAILED", "No module named no_runner"),
        (UNITTEST, {"test_b.py": CASE.format(False)}, "ok", "1 test fails with fix.test"),
        (UNITTEST, {"shop/tests/tests_cart.py": CASE.format(True)}, "ok", "leaves out shop/tests/tests_cart"),
        (UNITTEST + 'tests = ["spec/**"]', {}, "skipped", "leaves out test_a.py"),
    ],
    ids=["sound", "no runner", "some fail", "some unmatched", "none matched"],
)
def test_the_test_command_is_tried_as_a_fix_would_run_it(tmp_path, config, files, state, said):
    files = {"gate.sh": "true", "test_a.py": CASE.format(True), **files}
    root = make_project(tmp_path, files, f'{STATIC}[fix]\ngate = "sh gate.sh"\n{config}')
    ran = qaloop(root, "doctor")
    assert (states(ran).get("tests"), said in ran.out, "Mend what" in ran.out) == (state, True, False), (
        ran.out
    )


def test_a_failed_build_and_a_missing_browser_are_both_told(tmp_path):
    ran = qaloop(
        make_project(tmp_path, {**FILES, "page": ""}, FULL.replace("cp page", "cp gone")),
        "doctor",
        QALOOP_BROWSER="none",
    )
    assert (ran.exit_code, states(ran)["browser"], states(ran)["build"]) == (3, "FAILED", "FAILED")
    assert "Install Chromium" in ran.out and "app.build failed" in ran.out and "Mend build first" in ran.out


def test_a_first_page_that_is_not_there_fails(tmp_path):
    ran = qaloop(make_project(tmp_path, {}, STATIC.replace('}/"', '}/gone"')), "doctor")
    assert (ran.exit_code, states(ran)["screenshot"], "404" in ran.out) == (1, "FAILED", True)


async def diagnosed(folder, site, page, config=""):
    site.pages["/"] = HEAD + page
    (folder / "qaloop.toml").write_text(f'[app]\nurl = "{site.url}"\n{config}')
    await run_checks(find_project(folder), (shown := []).append)
    return {each.part: each for each in shown}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("effect", "expected", "state"),
    [
        ("this.after('No such user')", None, "failed"),
        ("this.after('No such user')", "Shop", "failed"),
        ("document.body.innerText = 'Welcome'", "Welcome", "ok"),
    ],
)
async def test_a_login_passes_only_if_it_changes_something(tmp_path, site, effect, expected, state):
    check = [{"expect": "visible", "target": {"text": expected}}] if expected else []
    (tmp_path / "login.json").write_text(json.dumps({"steps": LOGIN["steps"] + check}))
    page = f'<h1>Shop</h1><button onclick="{effect}">Buy</button>'
    assert (await diagnosed(tmp_path, site, page, 'login = "login.json"'))["login"].state == state


@pytest.mark.slow
async def test_a_first_page_that_asks_for_a_password_gets_a_login_flow_proposed(tmp_path, site):
    form = '<input aria-label="Nom"><input aria-label="Code" type="password"><button>Entrer</button>'
    note = (await diagnosed(tmp_path, site, form))[""].observed
    steps = json.loads(note.partition("\n")[2])["steps"]
    assert [(each["target"]["name"], each.get("text")) for each in steps] == [
        ("Nom", "USER"),
        ("Code", "PASSWORD"),
        ("Entrer", None),
    ]


@pytest.mark.slow
@pytest.mark.parametrize("config", ['[fix]\nrequirements = "gone"', '[walkers]\ndark = "gone"'])
async def test_a_path_in_the_config_that_is_not_there_is_named(tmp_path, site, config, monkeypatch):
    monkeypatch.setenv("QALOOP_BROWSER", "none")
    files = (await diagnosed(tmp_path, site, "<h1>Shop</h1>", config))["files"]
    assert (files.state, "gone" in files.observed) == ("failed", True)
