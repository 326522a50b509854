"""Reads a pair of runs step by step, for the first difference or fault that no entry explains yet."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from qaloop.core.findings import SEVERITIES, Finding, Fingerprint
from qaloop.core.steps import Action
from qaloop.diff.differences import Difference, general
from qaloop.diff.entries import Entries, Entry
from qaloop.diff.mirror import Pair
from qaloop.diff.moments import Moment
from qaloop.diff.noise import Noise

MOST_MISSES = 2
"""What has not shown again this often is given no more replays."""


@dataclass(frozen=True)
class SuspectFaults:
    """Those of one step, the most serious first."""

    findings: list[Finding]
    moment: Moment
    is_on_head: bool


@dataclass(frozen=True)
class SuspectChange:
    differences: list[Difference]
    moment: Moment
    """The base's."""
    on_head: Moment


@dataclass(frozen=True)
class SuspectObstacle:
    """The head could not make the base's move, though the control is there."""

    moment: Moment


Suspect = SuspectFaults | SuspectChange | SuspectObstacle


def only_among(ours: Sequence[Finding], theirs: Sequence[Finding]) -> list[Finding]:
    """A renamed class changes an old fault's fingerprint, so there must also be more of its kind."""
    known = {each.fingerprint for each in theirs}
    more = Counter(map(kind_of, ours)) - Counter(map(kind_of, theirs))
    return [each for each in ours if each.fingerprint not in known and kind_of(each) in more]


def kind_of(finding: Finding) -> tuple[str, str]:
    return finding.fingerprint.kind, finding.fingerprint.observed


class Suspects:
    def __init__(self, noise: Noise, entries: Entries) -> None:
        self.misses: Counter[str | Fingerprint] = Counter()
        """By cause or fingerprint: how often it was suspected in vain."""
        self._noise, self._entries = noise, entries

    def in_pair(self, pair: Pair) -> Iterator[Suspect]:
        """It also notes the screens on which known entries show."""
        base, head = (
            [each for moment in run.moments for each in moment.faults] for run in (pair.base, pair.head)
        )
        only_head, only_base = only_among(head, base), only_among(base, head)
        was_spoiled = False
        for old, new in pair.together():
            faults = [self._faults_at(new, old, only_head), self._faults_at(old, new, only_base)]
            for findings, moment in zip(faults, (new, old), strict=True):
                if unknown := self.unexplained(findings, moment.url):
                    yield SuspectFaults(unknown, moment, moment is new)
            entries = [entry for each in (*faults[0], *faults[1]) if (entry := self._entries.of_fault(each))]
            for entry in entries:
                entry.spoiled_places |= {old.place} if entry.spoiled_places else set()
            is_spoiled = bool(self._entries.of_place(old.place))
            has_used_it = was_spoiled and (old.has_written or new.has_written)
            if has_used_it or any(each.spoils for each in entries):
                return
            was_spoiled, differences = is_spoiled, [] if is_spoiled else self._noise.compare(old, new)
            explained = [self._entries.of_difference(each) for each in differences]
            for entry in filter(None, explained):
                entry.urls.add(new.url)
            if any(each and each.spoils for each in explained):
                return
            fresh = [
                each
                for each, entry in zip(differences, explained, strict=True)
                if not entry and all(self.misses[cause] < MOST_MISSES for cause in each.causes)
            ]
            if fresh:
                yield SuspectChange(fresh, old, new)
            if _have_parted(old, new):
                return
        yield from self._beyond(pair, only_head)

    def note_miss(self, suspect: SuspectChange) -> None:
        """If some of it has turned out to be noise, the rest has not had its try yet."""
        left = {each.spot for each in self._noise.compare(suspect.moment, suspect.on_head)}
        if all(each.spot in left for each in suspect.differences):
            self.misses.update({cause for each in suspect.differences for cause in each.causes})

    def spoiler_in(self, pair: Pair) -> Entry | None:
        """The known entry that the steps before the last have run into."""
        for old, new in list(pair.together())[:-1]:
            entries = [self._entries.of_difference(each) for each in self._noise.compare(old, new)]
            entries += [self._entries.of_fault(each) for each in (*old.faults, *new.faults)]
            spoilers = (each for each in entries if each and each.spoils)
            if spoiler := next(spoilers, None) or self._entries.of_place(old.place):
                return spoiler
        return None

    def unexplained(self, findings: Sequence[Finding], url: str) -> list[Finding]:
        unknown = []
        for finding in findings:
            if entry := self._entries.of_fault(finding):
                entry.urls.add(url)
            elif self.misses[finding.fingerprint] < MOST_MISSES:
                unknown.append(finding)
        return sorted(unknown, key=lambda each: SEVERITIES.index(each.severity))

    def _beyond(self, pair: Pair, only_head: list[Finding]) -> Iterator[Suspect]:
        """Where one commit could not follow the other."""
        both = min(len(pair.base.moments), len(pair.head.moments))
        if pair.head.obstacle == "covered":
            moment = pair.base.moments[both]
            cause = obstacle_cause(moment.actions[-1])
            if self.misses[cause] < MOST_MISSES and not self._entries.explain(cause):
                yield SuspectObstacle(moment)
        for moment in pair.head.moments[both:] if pair.base.obstacle else ():
            if unknown := self.unexplained([each for each in moment.faults if each in only_head], moment.url):
                yield SuspectFaults(unknown, moment, True)

    @staticmethod
    def _faults_at(own: Moment, other: Moment, only_own: list[Finding]) -> list[Finding]:
        """Not where the other commit fails at the same step in other words, or shows no page at all."""
        if (other.status >= 500 or not other.lines) and other.faults:
            return []
        same = {each.fingerprint for each in own.faults}
        rivals = {each.walker for each in other.faults if each.fingerprint not in same}
        return [each for each in own.faults if each in only_own and each.walker not in rivals]


def obstacle_cause(action: Action) -> str:
    return f"covered|{general(str(getattr(action, 'target', '')))}"


def _have_parted(old: Moment, new: Moment) -> bool:
    is_elsewhere = general(old.place) != general(new.place) and old.structure != new.structure
    return is_elsewhere or old.status != new.status or not (old.lines and new.lines)
