"""Each mistake gives one message that names its cause, the right exit code, and no traceback."""

import pytest

from tests.support.command_line import qaloop
from tests.support.projects import SOUND_PAGE, STATIC, make_project


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("run 8x", '"8x" is not a duration'),
        ("run", "how long"),
        ("run 1m --only fly", '"fly" is no kind of round'),
        ("run 1m --only fix", "No model is configured"),
        ("run 1m --colour", "--colour"),
        ("rnu 1m", "rnu"),
        ("ticket 7", "no ticket 7"),
        ("replay lost.json", "lost.json"),
        ("check --baseline lost.json", "Write it once with --update-baseline"),
        ("demo .", "is not empty"),
    ],
)
def test_wrong_usage_exits_2(tmp_path, arguments, cause):
    ran = qaloop(make_project(tmp_path, {}), *arguments.split())
    assert (ran.exit_code, ran.out) == (2, "")
    assert cause in ran.err


def test_an_unknown_config_key_is_named(tmp_path):
    ran = qaloop(make_project(tmp_path, {}, STATIC + 'strat = "x"'), "run", "1m")
    assert ran.exit_code == 2
    assert "unknown key app.strat" in ran.err


def test_a_missing_browser_exits_3_with_the_remedy(tmp_path):
    project = make_project(tmp_path, {"index.html": SOUND_PAGE})
    ran = qaloop(project, "check", "--json", QALOOP_BROWSER="/no/such/browser")
    assert (ran.exit_code, ran.out) == (3, "")
    assert "/no/such/browser" in ran.err
    assert "Install Chromium" in ran.err


def test_an_app_that_does_not_start_exits_3_with_its_last_output(tmp_path):
    config = '[app]\nstart = "cat why.txt; exit 4"\nurl = "http://127.0.0.1:{port}/"'
    ran = qaloop(make_project(tmp_path, {"why.txt": "No module named shop"}, config), "check")
    assert ran.exit_code == 3
    assert "exited with 4" in ran.err
    assert "No module named shop" in ran.err


def test_a_terminal_without_accents_still_gets_the_answer(tmp_path):
    ran = qaloop(tmp_path, "policy", "test", "cat café", PYTHONIOENCODING="ascii")
    assert ran.exit_code == 0 and "Allowed: cat" in ran.out
