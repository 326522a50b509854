from hypothesis import given, settings
from hypothesis import strategies as st

from qaloop.walkers.widths import GRID, NARROWEST, WIDEST, first_widths, most_telling, next_split, ranges_of

WIDTHS = st.integers(NARROWEST + 1, WIDEST)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.sets(WIDTHS, max_size=6), st.data())
def test_splitting_finds_both_ends_of_any_range_that_a_first_width_falls_in(breakpoints, data):
    looked = first_widths(breakpoints)
    inside = data.draw(st.sampled_from(sorted(looked)))
    low, high = data.draw(st.integers(NARROWEST, inside)), data.draw(st.integers(inside, WIDEST))

    while split := next_split(looked, lambda a, b: (low <= a <= high) != (low <= b <= high), breakpoints):
        looked.add(split)

    is_seen = {width: low <= width <= high for width in looked}
    assert ranges_of(is_seen) == ((low, high),)
    assert low <= most_telling(is_seen, breakpoints) <= high


def test_a_fault_that_barely_reaches_a_usual_width_is_shown_at_one_deeper_inside():
    is_seen = {width: width <= 393 for width in (*GRID, 393, 394)}

    assert most_telling(is_seen, breakpoints=()) == 360
    assert most_telling(is_seen, breakpoints=(394,)) == 390
