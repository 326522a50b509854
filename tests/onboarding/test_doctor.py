import json
import re

from PIL import Image

from tests.support.command_line import qaloop
from tests.support.messages_api import MessagesApi, call, fail
from tests.support.projects import SOUND_PAGE, STATIC, make_project, use_model

LOGIN = {
    "version": 1,
    "name": "Log in",
    "steps": [{"do": "click", "target": {"role": "button", "name": "Buy"}}],
}
FULL = f'{STATIC}login = "qa/login.json"\nbuild = "cp page index.html"\n[fix]\ngate = "sh gate.sh"\n'
FILES = {"page": SOUND_PAGE, "qa/login.json": json.dumps(LOGIN), "gate.sh": "test -e index.html"}


def states(ran):
    found = re.findall(r"(?m)^(ok|FAILED|skipped) +(\w+(?: \w+)?)  ", ran.out)
    return {part: state for state, part in found}


def doctor_with(root, reply):
    with MessagesApi([reply]) as api:
        use_model(root, api)
        return qaloop(root, "doctor", ANTHROPIC_API_KEY=api.key)


def test_each_part_is_proved_by_using_it(tmp_path):
    root = make_project(tmp_path, FILES, FULL)
    ran = doctor_with(root, lambda request: call("answer", word=request.first_prompt))
    parts = ["versions", "code", "browser", "build", "start", "containment", "login", "screenshot", "gate"]
    assert (ran.exit_code, states(ran)) == (0, dict.fromkeys([*parts, "clean start", "back end"], "ok")), (
        ran.out
    )
    assert Image.open(root / ".qaloop/doctor.png").size == (1280, 800)
    assert re.search(r"Level: (contained|tracked)\.", ran.out)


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
