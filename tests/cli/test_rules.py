import json
from pathlib import Path

import pytest

from qaloop.core.flow import load_flow
from tests.support.command_line import qaloop
from tests.support.projects import go_deep_for
from tests.support.rules import COUNT, FIELD, LAST, NEVER, OUTGROWN, PAGE, keep, with_rules
from tests.support.sequences import one_page


@pytest.mark.long
def test_each_rule_gets_an_honest_result_and_a_broken_one_a_short_flow(tmp_path):
    root = with_rules(tmp_path, LAST, COUNT, NEVER, OUTGROWN)

    ran = qaloop(root, "rules", "--for", "60s", "--seed", "1", "--json")

    assert ran.exit_code == 1, ran
    assert [each["result"] for each in ran.json] == ["broken", "held", "never-applied", "could-not-run"]
    assert [bool(each["cases"]) for each in ran.json] == [True, True, False, False]
    [ticket] = qaloop(root, "tickets", "--json").json
    assert [each["flow"] for each in ran.json] == [ticket["flow"], None, None, None]
    assert sum(getattr(step, "do", "") == "type" for step in load_flow(Path(ticket["flow"])).steps) == 3
    assert qaloop(root, "replay", ticket["flow"]).exit_code == 1


@pytest.mark.long
def test_a_night_tries_the_rules_and_files_a_flow_of_the_projects_that_fails(tmp_path):
    flows = {
        "counts": {"expect": "text", "target": {"role": "status"}, "equals": "7"},
        "sound": {"expect": "visible", "target": FIELD},
        "old": {"do": "click", "target": {"role": "button", "name": "Clear"}},
    }
    files = {f"qa/flows/{name}.json": json.dumps({"steps": [step]}) for name, step in flows.items()}
    keep(root := with_rules(tmp_path, NEVER, **files), COUNT)
    go_deep_for(root, "1s")

    night = qaloop(root, "run", "10m", "--only", "survey")

    assert [each["title"] for each in qaloop(root, "tickets", "--json").json] == ["A flow fails: counts"], (
        night
    )
    assert "qa/flows/old.json could not be followed" in night.out
    page = (root / ".qaloop/reports/night-1.html").read_text()
    assert "Held:</strong> The count is right" in page and "Never applied:</strong> A dialog" in page
    assert "None got past step 1: Assume" in page
    assert "Models wrote 1 of these" in page


def test_a_project_with_no_rules_is_told_so(tmp_path):
    ran = qaloop(one_page(tmp_path, PAGE), "rules")
    assert (ran.exit_code, "There is no rule in qa/rules" in ran.err) == (2, True)


def test_models_rules_are_listed_and_adopted_by_name(tmp_path):
    keep(root := one_page(tmp_path, PAGE), COUNT, LAST)

    assert qaloop(root, "adopt", "No such").exit_code == 2
    assert "qa/rules/the-count-is-right.json" in qaloop(root, "adopt", COUNT["name"]).out
    assert [(each["rule"], each["state"]) for each in qaloop(root, "adopt", "--json").json] == [
        (LAST["name"], "kept")
    ]
