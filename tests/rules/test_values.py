import re
from importlib import import_module
from itertools import islice

import jsonschema
import pytest

from qaloop.core.flow import Flow
from qaloop.rules.rule import Rule
from qaloop.rules.values import draw_values
from tests.support.lists import holds


def drawn(count, seed=1, **given):
    rule = Rule(Flow.model_validate({"version": 2, "given": given, "steps": [holds("true")]}))
    return list(islice(draw_values(rule, seed), count))


@pytest.mark.parametrize(
    ("schema", "edges"),
    [
        ({"type": "integer", "minimum": -3, "exclusiveMaximum": 500}, [-3, 499, 0]),
        ({"type": "number", "minimum": 0.01, "maximum": 99}, [0.01, 99.0]),
        ({"type": "string", "maxLength": 30}, ["", "a" * 30, " ", "a/b"]),
        ({"type": "string", "pattern": "^[a-z]{2,20}$"}, ["aa", "a" * 20]),
        ({"type": "array", "items": {"type": "integer"}, "maxItems": 3}, [[]]),
    ],
)
def test_the_edges_come_first_and_every_value_fits_and_can_be_typed(schema, edges):
    values = [each["x"] for each in drawn(150, x=schema)]
    assert all(each in values[:15] for each in edges) and len(set(map(str, values))) > 30
    for value in values:
        jsonschema.validate(value, schema)
        assert type(value) is type(edges[0]) and str(value).isprintable()


@pytest.mark.parametrize(
    ("pattern", "signs", "cases"),
    [
        ("^[a-z]{1,4}[_-]?[a-z]{1,4}$", "_-", 2),
        ("^[A-Za-z][A-Za-z0-9#%&+é]{5,12}$", "#%&+é", 1),
        (r"^[a-z]+( [a-z]+)?\.?$", " .", 1),
        ("^[a-z'日]$", "'日", 2),
    ],
)
def test_the_signs_that_a_pattern_names_are_in_the_first_few_cases(pattern, signs, cases):
    values = [each["x"] for each in drawn(cases, x={"type": "string", "pattern": pattern})]

    assert set(signs) <= set("".join(values)) and all(re.search(pattern, each) for each in values)


def test_a_seed_repeats_its_values_and_nothing_is_left_in_the_project(
    tmp_path, tmp_path_factory, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    given = {"a": {"type": "string"}, "b": {"type": "integer"}}
    first = drawn(200, 1, **given)
    module = tmp_path_factory.mktemp("loaded") / "words.py"
    module.write_text(f"WORDS = {[f'word{n}' for n in range(99)]}")
    monkeypatch.syspath_prepend(module.parent)
    import_module("words")
    assert first == drawn(200, 1, **given) != drawn(200, 2, **given)
    assert not list(tmp_path.iterdir())


def test_a_rule_with_no_variables_has_cases_too():
    assert drawn(2) == [{}, {}]
