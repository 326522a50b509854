import json
from pathlib import Path

import pytest

from qaloop.core.flow import Flow
from qaloop.engine.run import run_flow
from tests.support.command_line import qaloop
from tests.support.electron import app_window
from tests.support.projects import make_project
from tests.support.site import HEAD

AGENT = {each.name: each.read_text() for each in Path(__file__).with_name("agent").glob("*.*")}
KEYS = {"AGENT_KEY": "made-up-agent-key", "OTHER_KEY": "made-up-other-key"}
APPS = {
    "web": 'start = "python3 server.py {port}"\nurl = "http://127.0.0.1:{port}/"',
    "cdp": f"""driver = "cdp"\nstart = '{app_window("http://127.0.0.1:{port.api}/")}'
services = [{{ name = "api", start = "python3 server.py {{port}}" }}]""",
}
CARDS = {
    "card": {"role": "region", "name": "Request"},
    "command": {"css": "code"},
    "option": {"role": "radio"},
    "reason": {"role": "textbox"},
    **{
        key: {"role": "button", "name": name}
        for key, name in {
            "allow": "Allow",
            "always": "Always allow",
            "refuse": "Deny",
            "send": "Send",
        }.items()
    },
}
DONE = {"expect": "visible", "target": {"text": "Done"}}


def agent(folder, driver, seed):
    steps = [
        {"do": "click", "target": {"role": "button", "name": "Build it"}},
        {"expect": "eventually", "that": DONE, "seconds": 60, "answering": CARDS},
        {"expect": "text", "target": {"role": "status"}, "matches": '^Done with ."AGENT_KEY":"•+".$'},
        {"expect": "command", "run": "cat {data}/answers.jsonl", "contains": '["cat README.md","Allow"]'},
        {"expect": "command", "run": "grep 'left-pad.*Deny.*Nothing may be installed' {data}/answers.jsonl"},
        {"expect": "command", "run": "grep 'push.*Deny.*Nothing is pushed' {data}/answers.jsonl"},
    ]
    files = AGENT | {"build.json": json.dumps({"needs": ["AGENT_KEY"], "steps": steps})}
    config = f'[app]\nkeys = ["AGENT_KEY"]\nenv = {{ SEED = {seed}, DATA = "{{data}}" }}\n{APPS[driver]}'
    return make_project(folder, files, config)


@pytest.mark.parametrize(("driver", "seed"), [("web", 1), ("cdp", 2)])
def test_cards_are_answered_by_the_policy_in_whatever_order_they_come(tmp_path, driver, seed):
    ran = qaloop(
        agent(tmp_path, driver, seed), "replay", "build.json", "--json", "--html", "out.html", **KEYS
    )
    assert ran.exit_code == 0, ran
    assert {each["card"].split()[1]: each["answer"] for each in ran.json[0]["cards"]} == {
        "run": "always allowed",
        "README.md": "allowed",
        "install": "refused",
        "test": "refused",
        "style?": 'chose "Spaces (Recommended)"',
        "parser.": 'chose "Write one"',
    }
    page = (tmp_path / "out.html").read_text()
    assert page.count("before its answer") == 6 and KEYS["AGENT_KEY"] not in page


def test_a_flow_that_needs_a_key_is_skipped_visibly_without_it(tmp_path):
    ran = qaloop(agent(tmp_path, "web", 1), "replay", "build.json", "--junit", "out.xml")
    assert (ran.exit_code, ran.out) == (
        0,
        "skipped: build (build.json)\n  It needs AGENT_KEY, which is not set.\n",
    )
    assert 'skipped="1"' in (tmp_path / "out.xml").read_text()


async def test_it_fails_when_its_time_runs_out(attached_stage, site):
    site.pages["/"] = f"{HEAD}<p>Thinking</p>"
    step = {"expect": "eventually", "that": DONE, "seconds": 0.2, "answering": CARDS}
    verdict = (await run_flow(attached_stage, Flow.model_validate({"steps": [step]}))).verdict
    assert (verdict.result, verdict.observed) == ("failed", "after 0.2 s it is not there")
