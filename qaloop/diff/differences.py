"""What differs between two screens, and which differences have one cause."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from io import BytesIO
from itertools import takewhile
from typing import Literal, get_args

from PIL import Image

from qaloop.core.nodes import Bounds
from qaloop.core.text import one_line
from qaloop.diff.alignment import align
from qaloop.diff.moments import OF_THE_PAGE, Line, Moment
from qaloop.engine.expectations.images import NOISE, unlike
from qaloop.screens.places import holds_a_record
from qaloop.screens.values import is_made_up

Aspect = Literal["text", "removed", "added", "value", "state", "link", "order", "looks", "pixels"]
"""The most telling first."""
FEWEST_PIXELS = 30
"""Two renderings of one page may differ in a few."""
_WORD = re.compile(r"[^\s/?&=#\"'(),;]+")
_SAYS_SOMETHING = re.compile(r"[^#\s|]")
_TOKEN = re.compile(r"\w+|\W")


@dataclass(frozen=True)
class Difference:
    aspect: Aspect
    old: Line | None
    new: Line | None
    before: str
    after: str
    """What each commit shows, in words."""
    spot: str
    """Where it is, which stays the same when it is looked for again."""
    causes: frozenset[str]
    """Differences that share one of these are taken to have one cause."""
    box: Bounds | None = None
    """Around the pixels that differ."""

    @property
    def line(self) -> Line:
        return self.old or self.new or Line("window", "")

    @property
    def rank(self) -> tuple[bool, int]:
        return self.line.role not in ("address", "status"), get_args(Aspect).index(self.aspect)

    @property
    def is_only_in_numbers(self) -> bool:
        """Then it may well be a time or an id."""
        return self.aspect in ("text", "value", "link") and general(self.before) == general(self.after)

    def __str__(self) -> str:
        before, after = (one_line(each, 80) for each in _from_where_they_part(self.before, self.after))
        line = self.line
        match self.aspect:
            case "text" if not (before and after):
                return f"The {line} has lost its name" if before else f'The {line} is now called "{after}"'
            case "text":
                return f'The {line.role} "{before}" is now "{after}"'
            case "removed" | "added":
                return f"The {line} is {'gone' if self.aspect == 'removed' else 'new'}"
            case "value":
                return f'The {line} holds "{after}", and no longer "{before}"'
            case "state":
                return f"The {line} is {after}, and was {before}"
            case "link":
                return f"The {line} leads to {after}, and no longer to {before}"
            case "order":
                return f"The {line} has another place in the order"
            case "looks":
                return f"The {line} has {one_line(self.after, 80)}, and had {one_line(self.before, 80)}"
        return f"The {line} has moved or changed its size" if self.old else "The page looks different"


def general(text: str) -> str:
    """Without the numbers, ids and typed words in which copies of one text differ."""
    return _WORD.sub(lambda word: "#" if re.search(r"\d", word[0]) or is_made_up(word[0]) else word[0], text)


def between(old: Sequence[Line], new: Sequence[Line], place: str) -> list[Difference]:
    alignment, found = align(old, new), list[Difference]()
    for ours, theirs in sorted(alignment.mates.items()):
        found += _of_mates(old[ours], new[theirs], place)
    for line in (old[each] for each in alignment.removed):
        found.append(_difference("removed", line, None, str(line), "", place, general(line.text)))
    for line in (new[each] for each in alignment.added):
        found.append(_difference("added", None, line, "", str(line), place, general(line.text)))
    for area, first in {old[each].area: each for each in reversed(alignment.moved)}.items():
        line, spot = old[first], f"order|{place}|{area}"
        orders = (
            ", ".join(each.text for each in lines if each.slot == line.slot or not line.is_in_row)
            for lines in ([each for each in side if each.area == area] for side in (old, new))
        )
        cause = spot if line.is_in_row else f"order|{line.role}|{general(line.text)}"
        before, after = _from_where_they_part(*orders)
        mate = new[alignment.mates[first]]
        found.append(Difference("order", line, mate, before, after, spot, frozenset([cause])))
    return sorted(found, key=lambda each: each.rank)


def _of_mates(old: Line, new: Line, place: str) -> Iterator[Difference]:
    if old.text != new.text:
        yield _difference("text", old, new, old.text, new.text, place, _edit(old.text, new.text))
        return
    name = general(old.text)
    if old.value != new.value:
        yield _difference("value", old, new, old.value, new.value, place, name)
    if old.states != new.states:
        before, after = (_states(each.states, other.states) for each, other in ((old, new), (new, old)))
        yield _difference("state", old, new, before, after, place, f"{name}|{after}")
    if old.url != new.url:
        yield _difference("link", old, new, old.url, new.url, place, _edit(old.url, new.url))
    theirs, here = dict(new.looks), f"{place}|{old.slot}"
    if changed := [(key, value) for key, value in old.looks if theirs.get(key, value) != value]:
        yield Difference(
            "looks",
            old,
            new,
            ", ".join(f"{key} {value}" for key, value in changed),
            ", ".join(f"{key} {theirs[key]}" for key, _ in changed),
            f"looks|{here}",
            frozenset(
                f"looks|{key}|{each}" for key, value in changed for each in (f"{value}|{theirs[key]}", here)
            ),
        )


def _difference(
    aspect: Aspect, old: Line | None, new: Line | None, before: str, after: str, place: str, what: str
) -> Difference:
    line = old or new
    assert line
    spot, causes = f"{aspect}|{place}|{line.slot}", set()
    if _SAYS_SOMETHING.search(what):
        # A page's title and its heading often say the same.
        causes.add(f"{aspect}|{line.role if line.is_control else ''}|{what}")
    if not causes or line.is_in_row or (holds_a_record(place) and aspect == "text"):
        causes.add(spot)  # Its words are data.
    return Difference(aspect, old, new, before, after, spot, frozenset(causes))


def _edit(old: str, new: str) -> str:
    """What was done to a text, whatever text it was done to."""
    if old.casefold() == new.casefold():
        return "letter case"
    if general(old) == general(new):
        shapes = [re.sub(r"\d+", "#", each) for each in (old, new)]
        if shapes[0] == shapes[1] or is_made_up(old):
            return general(old)
        old, new = shapes
    ours, theirs = _TOKEN.findall(old), _TOKEN.findall(new)
    start, end = map(len, shared_ends(ours, theirs))
    edit = "|".join(general("".join(each[start : len(each) - end])) for each in (ours, theirs))
    return edit if _SAYS_SOMETHING.search(edit) else f"{general(old)}|{general(new)}"


def shared_ends(one: list[str], other: list[str]) -> tuple[list[str], list[str]]:
    """What both begin with, and what both end with after that."""
    start = _shared_start(one, other)
    end = _shared_start(one[start:][::-1], other[start:][::-1])
    return one[:start], one[len(one) - end :]


def _shared_start(one: Sequence[str], other: Sequence[str]) -> int:
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False)))


def _states(own: tuple[str, ...], other: tuple[str, ...]) -> str:
    said = (each if each in own else f"not {each}" for each in sorted(set(own) ^ set(other)))
    return " and ".join(said)


def _from_where_they_part(one: str, other: str) -> tuple[str, str]:
    """Or two long texts would be cut before they differ."""
    start = one.rfind(" ", 0, max(0, _shared_start(one, other) - 20)) + 1
    if not start or max(len(one), len(other)) <= 80:
        return one, other
    return f"…{one[start:]}", f"…{other[start:]}"


def in_pixels(old: Moment, new: Moment) -> Difference | None:
    """Only for screens that say the same, since any other text moves what follows it."""
    if any(each.is_masked for each in old.lines):
        return None
    said = [
        [(each.key, each.value) for each in side.lines if each.role not in OF_THE_PAGE] for side in (old, new)
    ]
    if not (old.png and new.png and said[0] == said[1] and (box := differing_box(old.png, new.png))):
        return None
    spot = f"pixels|{old.place}"
    for ours, theirs in zip(old.lines, new.lines, strict=False):
        if ours.bounds and theirs.bounds and any(shift := _shift(ours.bounds, theirs.bounds)):
            before, after = _measures(ours.bounds), _measures(theirs.bounds)
            return Difference("pixels", ours, theirs, before, after, spot, frozenset([f"shift|{shift}"]), box)
    corner = f"pixels|{box.x // 32}|{box.y // 32}"
    return Difference(
        "pixels", None, None, "", f"other pixels, {_measures(box)}", spot, frozenset([corner]), box
    )


def differing_box(one: bytes, other: bytes) -> Bounds | None:
    if one == other:
        return None
    first, second = (Image.open(BytesIO(png)).convert("RGB") for png in (one, other))
    if first.size != second.size:
        return Bounds(0, 0, *second.size)
    mask = unlike(first, second, NOISE)
    if mask.histogram()[255] < FEWEST_PIXELS or not (box := mask.getbbox()):
        return None
    return Bounds(box[0], box[1], box[2] - box[0], box[3] - box[1])


def _shift(old: Bounds, new: Bounds) -> tuple[int, ...]:
    return tuple(map(round, (new.x - old.x, new.y - old.y, new.width - old.width, new.height - old.height)))


def _measures(box: Bounds) -> str:
    return f"{box.width:.0f}×{box.height:.0f} px at {box.x:.0f}, {box.y:.0f}"
