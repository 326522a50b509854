import json
import re
from pathlib import Path
from typing import get_args

import jsonschema
import pytest

from qaloop.core.errors import UsageError
from qaloop.core.flow import load_flow
from qaloop.core.steps import Action, Expectation, ExpectHolds, ExpectTemplate
from qaloop.engine.flow_files import flow_schema

DOCS = Path(__file__).parents[2] / "docs"
GOTO = {"do": "goto", "url": "/"}


def saved(folder, document):
    (folder / "a.json").write_text(json.dumps(document))
    return folder / "a.json"


def documented_steps():
    return [
        json.loads(step)
        for step in re.findall(r'^\| `(\{"(?:do|expect)".*?\})` \|', (DOCS / "flows.md").read_text(), re.M)
    ]


def test_the_published_schema_is_current():
    assert (DOCS / "flow.schema.json").read_text() == flow_schema(), "Run: qaloop replay --schema"


def test_each_kind_of_step_is_documented_fits_the_schema_and_survives_saving(tmp_path):
    document = {"$schema": "flow.schema.json", "steps": documented_steps()}
    jsonschema.validate(document, json.loads(flow_schema()))
    flow = load_flow(saved(tmp_path, document))
    of_version_2 = {ExpectHolds, ExpectTemplate}
    assert {type(step) for step in flow.steps} == {*get_args(Action), *get_args(Expectation)} - of_version_2
    assert load_flow(saved(tmp_path, json.loads(flow.to_json()))) == flow
    assert all(str(step)[0].isupper() for step in flow.steps)


@pytest.mark.parametrize("step", [{"url": "/"}, {"do": "click"}, {"do": "goto", "url": "/", "wait": 1}])
def test_the_schema_refuses_a_malformed_step(step):
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"steps": [step]}, json.loads(flow_schema()))


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ({"do": "clik"}, "step 2, do: 'do' is 'clik', not one of 'goto'"),
        ({"url": "/"}, 'step 2: a step needs "do" or "expect"'),
        ("click", 'step 2: a step needs "do" or "expect"'),
        ({"do": "click"}, "step 2, target is required"),
        ({"do": "click", "target": {"rol": "link"}}, "unknown key step 2, target.rol"),
        ({"do": "click", "target": {"css": "a", "nth": -1}}, "step 2, target.nth: Input should be greater"),
        ({"do": "type", "target": {"css": "a"}}, "step 2: text is required"),
        ({"do": "select", "target": {"css": "a"}, "option": 3}, "step 2, option: give a text"),
        ({"expect": "url", "matches": "("}, "step 2: matches is not a regular expression"),
        ({"expect": "same", "captures": ["a", "b"]}, 'step 2, captures: no earlier step captures "a"'),
        (
            {"expect": "never", "that": {"expect": "hidden"}, "during": GOTO},
            "step 2, that.target is required",
        ),
    ],
)
def test_a_malformed_flow_is_refused_by_file_step_and_field(tmp_path, step, message):
    with pytest.raises(UsageError) as raised:
        load_flow(saved(tmp_path, {"steps": [GOTO, step]}))
    assert f"a.json: {message}" in str(raised.value)


@pytest.mark.parametrize("count", [0, 1001])
def test_a_flow_past_the_limits_is_refused(tmp_path, count):
    with pytest.raises(UsageError, match="a flow has 1 to 1,000 steps"):
        load_flow(saved(tmp_path, {"steps": [GOTO] * count}))
