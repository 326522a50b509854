from collections import Counter
from types import SimpleNamespace

import pytest

from qaloop.survey.turns import Turns


def turns_taken(is_slow_to_load, waiting, count, is_first=True):
    turns, taken = Turns(SimpleNamespace(is_slow_to_load=is_slow_to_load), is_first), []
    for _ in range(count):
        taken.append(work := next(each for each in turns.order() if each in waiting(len(taken))))
        turns.charge(work, 10)
    return taken


@pytest.mark.parametrize(("is_slow_to_load", "most"), [(False, "wide"), (True, "sequences")])
def test_the_cheapest_way_to_go_wide_gets_most_turns_and_nothing_starves(is_slow_to_load, most):
    counts = Counter(turns_taken(is_slow_to_load, lambda _: ("wide", "walk", "other", "sequences"), 300))
    assert len(counts) == 4 and counts[most] > counts.total() / 2


def test_work_that_comes_late_has_not_saved_up_turns():
    taken = turns_taken(False, lambda turn: ("other", "walk") if turn >= 100 else ("other",), 110)
    assert taken[100:].count("walk") in (5, 6)


@pytest.mark.parametrize("is_first", [True, False])
def test_only_the_first_round_of_a_night_keeps_checks_and_sequences_waiting(is_first):
    taken = turns_taken(False, lambda _: ("wide", "data", "sequences"), 6, is_first)
    assert set(taken) == ({"wide"} if is_first else {"wide", "data", "sequences"})
