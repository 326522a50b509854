import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qaloop.core.flow import Flow
from qaloop.core.targets import Target
from qaloop.proof.fingerprints import of_flow, of_opinion, of_steps


def saving(item=7, typed="Milk", css="css-1x9k2p", button="Save", page="notes", count=2, more=(), **changes):
    expectation = {
        "expect": "text",
        "target": {"css": f"#row-{item} .{css}"},
        "equals": f"{typed}: {count} items",
    }
    flow = Flow(
        steps=[
            {"do": "goto", "url": f"/{page}/{item}/edit"},
            {"do": "type", "target": {"role": "textbox", "name": "Title"}, "text": typed},
            {"do": "click", "target": {"role": "button", "name": button}},
            *more,
            expectation | changes.get("expectation", {}),
        ]
    )
    return of_flow(flow, f"/{page}?saved={item}", changes.get("observed", f'it is "{count - 1} item"'))


names = st.from_regex(r"[A-Z]q[a-z]{2,8}( q[a-z]{2,8})?", fullmatch=True)
hashes = st.from_regex(r"(css|sc|svelte)-[a-zA-Z0-9]{5,7}", fullmatch=True)


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(item=st.integers(0, 10**9) | st.uuids(), typed=names, css=hashes, count=st.integers(1, 500))
def test_other_ids_counts_typed_words_and_generated_names_are_the_same_bug(item, typed, css, count):
    assert saving(item, typed, css, count=count).digest == saving().digest


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(st.lists(names, min_size=2, max_size=2, unique=True), st.sampled_from(["button", "page", "css"]))
def test_another_control_page_or_target_is_another_bug(pair, part):
    assert saving(**{part: pair[0]}).digest != saving(**{part: pair[1]}).digest


def test_the_hash_in_a_css_module_s_class_does_not_count():
    assert saving(css="Row_title__x8Kq2") == saving(css="Row_title__3fAb9") != saving(css="Row_total__3fAb9")


@pytest.mark.parametrize(
    "other",
    [
        {"typed": "   "},
        {"typed": "milk"},
        {"typed": "<b>Milk</b>"},
        {"typed": "Milk" * 20},
        {"typed": "Müsli"},
        {"typed": "-1"},
        {"observed": "it is not there"},
        {"observed": 'it is "NaN items"'},
        {"expectation": {"expect": "value"}},
        {"more": [{"do": "reload"}]},
    ],
    ids=str,
)
def test_two_faults_on_one_control_stay_apart(other):
    assert saving(**other).digest != saving().digest


def test_the_same_steps_are_known_under_another_title_but_not_at_another_size():
    flow = Flow(name="One", steps=[{"do": "goto", "url": "/"}])
    assert of_steps(flow) == of_steps(flow.model_copy(update={"name": "Two"}))
    assert of_steps(flow) != of_steps(flow.model_copy(update={"viewport": (390, 844)}))


def test_opinions_merge_only_on_the_same_words_about_the_same_thing():
    save = [Target(name="Save")]
    first = of_opinion("/notes/1", "Save is hard to find.", save)
    assert first == of_opinion("/notes/2", "save is hard to find", save)
    assert first != of_opinion("/notes/1", "Save is too bright", save)
    assert first != of_opinion("/settings", "Save is hard to find", save)
