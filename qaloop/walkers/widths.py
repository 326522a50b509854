"""Which widths to look at, and the ranges that the looks add up to."""

from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import groupby, pairwise

from qaloop.core.conditions import Condition

NARROWEST, WIDEST = 320, 1920
NARROWEST_WINDOW = 300
"""For an app that is no page, and so is not bounded by the smallest phone."""
SHORT, TALL = 500, 800
PHONE = Condition(width=390, height=844)
GRID = (1280, 390, 768, 1024, 360, 1400, 320, 1920, 430, 520, 600, 680, 880, 1150)
"""Always looked at; the most used first."""
NEAR = 20
"""A breakpoint this close to a width of the grid stands in for it."""
CLEAR_OF_THE_EDGE = 24
"""Nearer to the end of its range, a fault is too slight to show in a picture."""
ALWAYS = (NARROWEST, 390, 1280, WIDEST)

Range = tuple[int, int]


def first_widths(breakpoints: Collection[int]) -> set[int]:
    """Both ends of each layout, where it is most and least cramped, and a grid between them."""
    ends = {width for start in breakpoints for width in (start - 1, start)}
    return {*ends, *ALWAYS, *(width for width in GRID if all(abs(width - end) > NEAR for end in ends))}


def one_width_a_layout(breakpoints: Sequence[int], taken: Collection[int]) -> set[int]:
    """`taken`, and the start of each layout that none of those falls in."""
    spans = pairwise((NARROWEST, *breakpoints, WIDEST + 1))
    return {*taken, *(start for start, end in spans if not any(start <= width < end for width in taken))}


def next_split(
    widths: Collection[int], differ: Callable[[int, int], bool], breakpoints: Collection[int]
) -> int | None:
    """A width between two neighbours that differ. The widest gap comes first, in case the looks run out."""
    gaps = [(low, high) for low, high in pairwise(sorted(widths)) if high - low > 1 and differ(low, high)]
    if not gaps:
        return None
    low, high = max(gaps, key=lambda gap: gap[1] - gap[0])
    middle = (low + high) // 2
    likely = [width for start in breakpoints for width in (start - 1, start) if low < width < high]
    return min(likely, key=lambda width: abs(width - middle), default=middle)


def ranges_of(is_seen: Mapping[int, bool]) -> tuple[Range, ...]:
    runs = [list(run) for seen, run in groupby(sorted(is_seen), is_seen.__getitem__) if seen]
    return tuple((run[0], run[-1]) for run in runs)


def joined(ranges: Collection[Range]) -> tuple[Range, ...]:
    covered = {width for low, high in ranges for width in range(low, high + 1)}
    return ranges_of({width: width in covered for width in range(NARROWEST_WINDOW, WIDEST + 1)})


def most_telling(is_seen: Mapping[int, bool], breakpoints: Collection[int]) -> int:
    """A much-used width well inside a range, or else the width that is deepest inside one."""
    ranges = ranges_of(is_seen)

    def depth(width: int) -> int:
        low, high = next((low, high) for low, high in ranges if low <= width <= high)
        # At a breakpoint a fault starts at full strength; elsewhere it grows from nothing.
        below = WIDEST if low <= NARROWEST or low in breakpoints else width - low
        above = WIDEST if high == WIDEST or high + 1 in breakpoints else high - width
        return min(below, above)

    seen = sorted(width for width in is_seen if is_seen[width])
    usual = (width for width in GRID if width in seen and depth(width) >= CLEAR_OF_THE_EDGE)
    return next(usual, max(seen, key=depth))
