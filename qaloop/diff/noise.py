"""What varies between two runs of one commit, and so says nothing about a change: ids, times, order."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from qaloop.diff.alignment import align
from qaloop.diff.differences import Difference, between, general, in_pixels, shared_ends
from qaloop.diff.moments import Line, Moment

PARTS = ("text", "value", "url")
ANYWHERE = ""
LEAST_WORDS = 6
"""A text with this many letters that stay is known wherever it stands, like "Rendered in … ms"."""
_PIECE = re.compile(r"[^\s/?&=#\"'(),;]+|.", re.S)


class Noise:
    def __init__(self) -> None:
        self._patterns: defaultdict[str, dict[re.Pattern[str], str]] = defaultdict(dict)
        """By where they hold, each with the text that stands for its matches."""
        self._unordered: defaultdict[str, set[str]] = defaultdict(set)
        """The areas of each place."""
        self._spots: set[str] = set()

    def compare(self, old: Moment, new: Moment) -> list[Difference]:
        """The differences that are not known to be noise, the most telling first."""
        if not (old.lines and new.lines):
            return []
        found = between(self._steady(old.lines, old.place), self._steady(new.lines, old.place), old.place)
        if not found and (pixels := in_pixels(old, new)):
            found = [pixels]
        return [each for each in found if each.spot not in self._spots]

    def learn(self, one: Moment, other: Moment) -> bool:
        """From two runs of the same steps on one commit. False if they did not even end on the same page."""
        if not (one.lines and other.lines) or one.status != other.status:
            return False
        if general(one.place) != general(other.place) and one.structure != other.structure:
            return False
        place = one.place
        for area in {line.area for line in one.lines}:
            ours, theirs = (
                [_sorting(each) for each in side.lines if each.area == area] for side in (one, other)
            )
            if ours != theirs and Counter(ours) == Counter(theirs):
                self._unordered[place].add(area)
        old, new = self._steady(one.lines, place), self._steady(other.lines, place)
        raw_old, raw_new = self._ordered(one.lines, place), self._ordered(other.lines, place)
        for first, second in align(old, new).mates.items():
            for part in PARTS:
                if getattr(old[first], part) != getattr(new[second], part):
                    self._add(raw_old[first], part, getattr(raw_new[second], part), place)
        for each in self.compare(one, other):
            where = each.spot.partition("|")[2]
            # What comes and goes may as well be there with other words.
            aspects = ("added", "removed", "text") if each.aspect in ("added", "removed") else (each.aspect,)
            self._spots.update(f"{aspect}|{where}" for aspect in aspects)
        return True

    def ignore(self, difference: Difference) -> None:
        self._spots.add(difference.spot)

    def _add(self, line: Line, part: str, other: str, place: str) -> None:
        ours, theirs = _PIECE.findall(getattr(line, part)), _PIECE.findall(other)
        if len(ours) == len(theirs):
            ends_a_word = (part != "url" and after.isspace() for after in (*ours[1:], " "))
            parts = [
                (re.escape(a), a) if a == b else (_wildcard(a, b, is_last), "…")
                for a, b, is_last in zip(ours, theirs, ends_a_word, strict=True)
            ]
        else:
            start, end = ("".join(each) for each in shared_ends(ours, theirs))
            parts = [(re.escape(start), start), (".*", "…"), (re.escape(end), end)]
        pattern, shown = ("".join(each) for each in zip(*parts, strict=True))
        is_telling = len(re.findall(r"[^\W\d]", shown)) >= LEAST_WORDS and len(ours) == len(theirs)
        where = ANYWHERE if is_telling else f"{place}|{line.slot}"
        self._patterns[f"{part}|{line.role}|{where}"][re.compile(pattern, re.S)] = shown

    def _steady(self, lines: Sequence[Line], place: str) -> Sequence[Line]:
        lines = self._ordered(lines, place)
        return [self._masked(line, place) for line in lines] if self._patterns else lines

    def _ordered(self, lines: Sequence[Line], place: str) -> Sequence[Line]:
        for area in self._unordered.get(place, ()):
            inside = iter(sorted((each for each in lines if each.area == area), key=_sorting))
            lines = [next(inside) if each.area == area else each for each in lines]
        return lines

    def _masked(self, line: Line, place: str) -> Line:
        for part in PARTS:
            scopes = (f"{part}|{line.role}|{where}" for where in (f"{place}|{line.slot}", ANYWHERE))
            known = [each for scope in scopes for each in self._patterns.get(scope, {}).items()]
            # The newest is the widest: it was learned from texts that the others did not cover.
            if shown := next((text for each, text in known[::-1] if each.fullmatch(getattr(line, part))), ""):
                line = replace(line, **{part: shown})  # type: ignore[arg-type]
        return line


def _sorting(line: Line) -> tuple[str, str]:
    return line.role, general(line.text)


def _wildcard(one: str, other: str, ends_a_word: bool) -> str:
    """As narrow as fits both. A token in base 64 holds a slash or an equals sign only now and then."""
    shapes = {re.sub(r"\d+", r"\\d+", re.escape(each)) for each in (one, other)}
    return shapes.pop() if len(shapes) == 1 else r"\S+" if ends_a_word else r"[^\s/?&=#]+"
