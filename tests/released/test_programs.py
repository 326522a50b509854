"""Flows and programs that were written for a release still run."""

import json
import subprocess
import sys

import pytest

from tests.released.project import HERE, PROGRAMS, Shop
from tests.released.surface import json_keys
from tests.support.command_line import environment, qaloop
from tests.support.projects import make_project


def test_version_1_flows_pass(tmp_path, still_has):
    ran = Shop(tmp_path).qaloop("replay", HERE / "flows", "--json")
    assert ran.exit_code == 0, ran
    assert [each["result"] for each in ran.json] == ["passed", "passed"]
    still_has("json_of_replay", json_keys("replay", ran.json))


@pytest.mark.slow
def test_a_program_uses_the_api(tmp_path, site):
    site.pages["/"] = site.pages["/search.html"] = HERE / "shop" / "search.html"
    command = [sys.executable, PROGRAMS / "uses_api.py", site.url, HERE / "flows" / "search.json"]
    ran = subprocess.run(command, cwd=tmp_path, env=environment(), capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr


def test_a_driver_of_a_native_app_runs_flows(tmp_path):
    def counts(number):
        return {"expect": "text", "target": {"role": "status"}, "equals": str(number)}

    press = {"do": "press", "key": "a"}
    flows = {
        "1.json": [press, press, counts(2), {"do": "relaunch"}, counts(0), press],
        "2.json": [press, counts(2)],
        "3.json": [{"do": "back"}, counts(0)],
    }
    files = {f"flows/{name}": json.dumps({"steps": steps}) for name, steps in flows.items()}
    files["app.py"] = (PROGRAMS / "counter_app.py").read_text()
    make_project(tmp_path, files, '[app]\ndriver = "counter"\nstart = "python3 app.py"\n')
    ran = qaloop(tmp_path, "replay", "flows", "--json", PYTHONPATH=str(PROGRAMS))
    assert [each["result"] for each in ran.json] == ["passed", "failed", "could-not-run"], ran
    assert ran.exit_code == 3


def test_check_and_contracts_keep_their_json_keys(tmp_path, site, still_has):
    site.pages |= {"/": HERE / "shop" / "index.html", "/controls": HERE / "shop" / "controls.html"}
    checked = qaloop(tmp_path, "check", site.url, "--json")
    tried = qaloop(tmp_path, "contracts", "--url", f"{site.url}controls", "--json")
    assert (checked.exit_code, tried.exit_code) == (1, 0)
    cases = [each | {"input": None} for each in tried.json if "input" in each]
    still_has("json_of_checks", [*json_keys("check", checked.json), *json_keys("contracts", cases)])
