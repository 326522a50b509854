"""Which line of one screen is which of another."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from qaloop.diff.moments import Line

LONGEST_EXACT = 1500
"""Beyond this many lines, those that are repeated all over no longer anchor, which would take minutes."""


@dataclass
class Alignment:
    """All numbers are places in the two lists."""

    mates: dict[int, int] = field(default_factory=dict)
    """Lines that are the same, have moved, or were reworded."""
    moved: list[int] = field(default_factory=list)
    removed: list[int] = field(default_factory=list)
    added: list[int] = field(default_factory=list)


def align(old: Sequence[Line], new: Sequence[Line]) -> Alignment:
    found, gaps = Alignment(), []
    for is_equal, ours, theirs in _blocks([each.key for each in old], [each.key for each in new]):
        if is_equal:
            found.mates.update(zip(ours, theirs, strict=True))
        else:
            gaps.append((ours, theirs))
    elsewhere: defaultdict[Hashable, deque[int]] = defaultdict(deque)
    for place in (place for _, theirs in gaps for place in theirs):
        elsewhere[new[place].key].append(place)
    for place in (place for ours, _ in gaps for place in ours):
        if same := elsewhere[old[place].key]:
            found.mates[place] = same.popleft()
            found.moved.append(place)
    taken = set(found.mates.values())
    for ours, theirs in gaps:
        left = [place for place in ours if place not in found.mates]
        right = [place for place in theirs if place not in taken]
        kinds = ([_kind(old[place]) for place in left], [_kind(new[place]) for place in right])
        for is_equal, lefts, rights in _blocks(*kinds):
            if is_equal:
                found.mates.update((left[a], right[b]) for a, b in zip(lefts, rights, strict=True))
            else:
                found.removed += [left[place] for place in lefts]
                found.added += [right[place] for place in rights]
    return found


def _kind(line: Line) -> Hashable:
    return line.role, line.slot if line.is_in_row else line.area


def _blocks(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[tuple[bool, range, range]]:
    if old == new:
        yield True, range(len(old)), range(len(new))
        return
    matcher = SequenceMatcher(None, old, new, autojunk=len(new) > LONGEST_EXACT)
    for tag, start, end, other_start, other_end in matcher.get_opcodes():
        yield tag == "equal", range(start, end), range(other_start, other_end)
