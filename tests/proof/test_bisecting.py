from hypothesis import given, settings
from hypothesis import strategies as st

from qaloop.proof.dating import bounds, next_to_try


def search(history):
    probes = {0: "bad"}
    while (place := next_to_try(len(history), probes)) is not None:
        assert place not in probes
        probes[place] = history[place]
    return bounds(probes), len(probes) - 1


@settings(derandomize=True, database=None, deadline=None)
@given(
    bad=st.integers(1, 200), good=st.integers(1, 200), broken=st.frozensets(st.integers(1, 399), max_size=6)
)
def test_the_first_bad_commit_is_found_among_those_that_build(bad, good, broken):
    history = ["skip" if place in broken else "bad" if place < bad else "good" for place in range(bad + good)]
    (first_bad, last_good), builds = search(history)
    if "good" in history:
        assert last_good == history.index("good")
        assert first_bad == max(place for place, probe in enumerate(history) if probe == "bad")
        assert builds <= 18 + 2 * len(broken)


def test_a_short_time_in_which_the_feature_worked_is_not_missed():
    assert search(["bad"] * 5 + ["good"] * 2 + ["skip"] * 40)[0] == (4, 5)


def test_a_bug_as_old_as_the_project_has_no_good_commit_and_costs_few_builds():
    assert search(["bad"] * 500) == ((499, None), 10)
    assert search(["bad"]) == ((0, None), 0)
