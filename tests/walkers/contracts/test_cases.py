import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qaloop.walkers.contracts.cases import cases_for
from qaloop.walkers.contracts.input_schema import InputSchema, UnusableSchema


def tried(part, **more):
    schema = {"type": "object", "properties": {"x": part}, "required": ["x"], **more}
    cases = cases_for(InputSchema(schema))
    assert cases[0].kind == "happy" and cases[0].is_valid
    assert any(each.input == {} and not each.is_valid for each in cases)
    return [
        [each.input["x"] for each in cases if each.input and each.is_valid == side] for side in (True, False)
    ]


@pytest.mark.parametrize(
    ("part", "valid", "invalid"),
    [
        ({"type": "integer", "minimum": 1, "maximum": 10}, [3, 1, 10], [0, 11, 3.5, "plenty"]),
        ({"type": "integer", "exclusiveMinimum": 5}, [6], [5, 6.5, "plenty"]),
        ({"type": "number", "maximum": 0.07, "multipleOf": 0.01}, [0.07], [0.08, 0.065, "plenty"]),
        ({"type": "string", "minLength": 2, "maxLength": 4}, ["Gard", "Ga"], ["G", "Gardd", 12345]),
        ({"enum": ["S", "L"]}, ["S"], ["not-an-option"]),
        ({"anyOf": [{"type": "null"}, {"type": "boolean"}]}, [True], ["perhaps"]),
        ({"type": "array", "items": {"const": 1}, "maxItems": 2}, [[1], [1, 1]], [[1, 1, 1], "one"]),
    ],
)
def test_each_limit_is_tried_from_both_sides(part, valid, invalid):
    assert tried(part) == [valid, invalid]


def test_a_pattern_gets_a_text_that_fits_it_and_one_that_breaks_nothing_else():
    valid, invalid = tried({"type": "string", "pattern": r"^[A-Z]{3}-\d\d$", "minLength": 6})
    assert len(valid[0]) == 6 and "?!?!!!" in invalid


def test_nested_objects_in_arrays_are_reached_through_references():
    line = {"type": "object", "properties": {"n": {"type": "integer", "maximum": 4}}, "required": ["n"]}
    _, invalid = tried({"type": "array", "items": {"$ref": "#/$defs/line"}}, **{"$defs": {"line": line}})
    assert [{}] in invalid and [{"n": 5}] in invalid


def test_a_schema_that_holds_itself_comes_to_an_end():
    schema = {"type": "object", "properties": {"next": {"$ref": "#"}, "all": {"items": {"$ref": "#"}}}}
    assert 1 < len(cases_for(InputSchema(schema))) <= 80


@pytest.mark.parametrize(
    "schema",
    ["{", {"type": 7}, {"description": "x" * 300_000}, {"properties": {"x": {"$ref": "other.json"}}}],
    ids=["no JSON", "no schema", "too large", "elsewhere"],
)
def test_a_schema_that_cannot_be_used_says_so(schema):
    with pytest.raises(UnusableSchema, match="its input schema"):
        cases_for(InputSchema(schema))


LIMITS = st.integers(0, 6)
LEAVES = st.fixed_dictionaries(
    {"type": st.sampled_from(["integer", "number", "string", "boolean"])},
    optional=dict.fromkeys(("minimum", "exclusiveMaximum", "minLength", "maxLength"), LIMITS),
)
PARTS = st.recursive(
    LEAVES,
    lambda inner: (
        st.fixed_dictionaries({"type": st.just("array"), "items": inner}, optional={"minItems": LIMITS})
        | st.fixed_dictionaries(
            {"properties": st.fixed_dictionaries({"a": inner}), "required": st.just(["a"])}
        )
    ),
    max_leaves=3,
)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(PARTS)
def test_jsonschema_alone_says_which_cases_are_valid(part):
    schema = {"type": "object", "properties": {"x": part}}
    for case in cases_for(InputSchema(schema)):
        assert case.is_valid == jsonschema.Draft202012Validator(schema).is_valid(case.input)
