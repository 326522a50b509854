import json
import subprocess
import sys

import pytest

from tests.support.command_line import environment
from tests.support.projects import write_files
from tests.support.site import HEAD

pytestmark = pytest.mark.slow

BY_HAND = """
import pytest
from qaloop.core.errors import CannotRun

def test_by_hand(qaloop_app):
    row = qaloop_app.get(role="listitem", text="Eggs")
    row.get(role="textbox").type("12")
    row.get(role="textbox").expect("value", equals="12")
    assert (qaloop_app.get(role="textbox").count, row.text.strip(), qaloop_app.location) == (2, "Eggs", "/")
    with pytest.raises(CannotRun, match="matches 2 elements"):
        qaloop_app.get(role="textbox").click()

def test_after_a_clean_start(qaloop_app):
    assert qaloop_app.get(role="textbox", nth=1).value == ""
"""


def run_pytest(folder, *arguments):
    command = [sys.executable, "-m", "pytest", "-q", *arguments]
    return subprocess.run(command, cwd=folder, env=environment(), text=True, capture_output=True).stdout


def flow(step):
    return json.dumps({"steps": [step]})


def test_flows_are_collected_beside_tests_that_use_the_same_locators(site, tmp_path):
    site.pages["/"] = HEAD + "<ul><li>Milk <input><li>Eggs <input></ul>"
    files = {
        "qaloop.toml": f'[app]\nurl = "{site.url}"\n',
        "qa/flows/listed.json": flow({"expect": "visible", "target": {"text": "Milk"}}),
        "qa/flows/users.json": "[]",
        "qa/login.json": flow({"do": "goto", "url": "/"}),
        "tests/three.flow.json": flow({"expect": "count", "target": {"css": "li"}, "equals": 3}),
        "tests/test_by_hand.py": BY_HAND,
    }
    write_files(tmp_path, files)
    out = run_pytest(tmp_path)
    assert "1 failed, 3 passed" in out and "step 1. Expect exactly 3 of li: there are 2" in out, out


def test_a_flow_with_variables_passes_or_fails_with_its_values_in_words(site, tmp_path):
    site.pages["/"] = HEAD + "<ul><li>20.00<li>19.00</ul><p role=status>41.50</p><input aria-label=Note>"
    note, reads = {"role": "textbox"}, {"rows": "listitem", "total": "status"}
    typed = [
        {"do": "type", "target": note, "text": "${word}"},
        {"expect": "value", "target": note, "equals": "tea"},
    ]
    summed = [{"read": name, "target": {"role": role}} for name, role in reads.items()]
    summed.append({"expect": "holds", "that": "number(total[0].text) == sum(rows.map(r, number(r.text)))"})
    files = {
        "qaloop.toml": f'[app]\nurl = "{site.url}"\n',
        "qa/flows/typed.json": json.dumps(
            {"version": 2, "given": {"word": {"const": "tea"}}, "steps": typed}
        ),
        "qa/flows/summed.json": json.dumps({"version": 2, "steps": summed}),
    }
    write_files(tmp_path, files)
    out = run_pytest(tmp_path)
    assert "1 failed, 1 passed" in out and "the total is 41.50, but the rows add up to 39.00" in out, out


def test_a_project_without_qaloop_is_left_alone(tmp_path):
    check = """import sys
def test_nothing_is_loaded():
    assert {name for name in sys.modules if name.startswith(("qaloop.", "playwright", "pydantic"))} == {
        "qaloop.pytest_plugin"}
"""
    write_files(tmp_path, {"test_a.py": check, "other.flow.json": "{"})
    assert "1 passed" in (out := run_pytest(tmp_path)) and "error" not in out, out


def test_an_app_on_another_machine_needs_the_flag(tmp_path):
    """There is no such driver, so nothing is ever sent."""
    config = '[app]\ndriver = "absent"\nurl = "https://shop.invalid/"\n'
    write_files(tmp_path, {"qaloop.toml": config, "a.flow.json": flow({"do": "reload"})})
    assert "shop.invalid is not this machine" in run_pytest(tmp_path)
    assert 'no driver called "absent"' in run_pytest(tmp_path, "--qaloop-allow-remote")
