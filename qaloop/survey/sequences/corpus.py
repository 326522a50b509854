"""The sequences that reached something new, and the choice of the one to go on from."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from random import Random

from qaloop.core.sequences import KeptSequence, Steps, key_of
from qaloop.survey.coverage import NightCoverage
from qaloop.survey.sequences.novelty import Novelty, kind_of, worth_of
from qaloop.tracker.corpus import StoredCorpus

NEWEST_SHARE, RECENCY = 0.6, 0.7
"""In that share of picks, each weighs this much of the next newer: the newest are where the headway is."""
CHANGED_CODE_BONUS = 4


class Corpus:
    """Without `keeps`, it only counts what is new."""

    def __init__(self, stored: StoredCorpus, coverage: NightCoverage, night: int, keeps: bool) -> None:
        self.discoveries = 0
        """How often something new was reached, by this round or by one beside it."""
        self.parts = 0
        """How many parts of screens this round was the first to reach."""
        self.hits = 0
        """How many of the offered moves ran changed code."""
        self._stored, self._coverage, self._night, self._keeps = stored, coverage, night, keeps
        self._novelty = Novelty()
        self._tonight: dict[str, KeptSequence] = {}
        self._unplayed: dict[str, KeptSequence] = {}
        self._is_near_changes: dict[str, bool] = {}
        self._picks: Counter[str] = Counter()
        self._revision = 0

    def __len__(self) -> int:
        return len(self._tonight) + len(self._unplayed)

    @property
    def has_unplayed(self) -> bool:
        return bool(self._unplayed)

    @property
    def has_unplayed_near_changes(self) -> bool:
        return any(self._is_near_changes[key] for key in self._unplayed)

    @property
    def leads_to_changed_code(self) -> bool:
        return any(self._is_near_changes.values())

    def seed(self, seeds: Sequence[KeptSequence]) -> None:
        if self._keeps:
            self._stored.seed(seeds)
            self.refresh()

    def refresh(self) -> None:
        """Takes in what other rounds have stored or dropped."""
        if not self._keeps:
            return
        fresh, self._revision = self._stored.since(self._revision)
        for sequence in fresh:
            if sequence.night == self._night:
                self.discoveries += bool(self._novelty.add(sequence.reached))
            self._hold(sequence)
        for key in self._is_near_changes.keys() - self._stored.stored_keys():
            self._forget(key)

    def offer(
        self, steps: Steps, reached: Iterable[str], last_page_at: int = 0, is_shortened: bool = False
    ) -> None:
        """Keeps the steps if the last of them has reached something new."""
        reached = list(reached)
        pieces = (each.removeprefix("code ") for each in reached if kind_of(each) == "code")
        self.hits += any(map(self._coverage.is_changed, pieces))
        if not (new := self._novelty.add(reached)):
            return
        self.discoveries += 1
        self.parts += sum(kind_of(each) == "part" for each in new)
        if self._keeps:
            key = key_of(steps)
            new = (*self._tonight[key].reached, *new) if key in self._tonight else new
            facts = {
                "night": self._night,
                "reached": new,
                "worth": worth_of(new),
                "last_page_at": last_page_at,
            }
            self._store(
                KeptSequence.model_validate(
                    {"key": key, "steps": steps, "is_shortened": is_shortened} | facts
                )
            )

    def replace(self, old: KeptSequence, steps: Steps, is_shortened: bool) -> KeptSequence:
        """With fewer steps that reach the same."""
        new = old.model_copy(
            update={"key": key_of(steps), "steps": steps, "last_page_at": 0, "is_shortened": is_shortened}
        )
        if twin := self._tonight.get(new.key):
            reached = tuple(dict.fromkeys([*twin.reached, *old.reached]))
            new = new.model_copy(update={"reached": reached, "worth": worth_of(reached)})
        self._store(new)
        if new.key != old.key:
            self._picks[new.key] = self._picks[old.key]
            self._drop(old.key)
        return new

    def take_unplayed(self) -> KeptSequence | None:
        """A seed, or one of an earlier night. Those that reached code which has since changed come first."""
        while self._unplayed:
            first = max(
                self._unplayed.values(),
                key=lambda each: (self._is_near_changes[each.key], each.night is None, each.worth),
            )
            del self._unplayed[first.key]
            if self._stored.claim(first.key, self._night):
                return first
        return None

    def retire(self, played: KeptSequence) -> None:
        """What it still reaches has been kept anew."""
        if played.key not in self._tonight:
            self._drop(played.key)

    def pick(self, rng: Random) -> KeptSequence | None:
        if not (sequences := list(self._tonight.values())):
            return None
        weights = list(map(self._weight, sequences))
        if rng.random() < NEWEST_SHARE:
            weights = [weight * RECENCY**age for age, weight in enumerate(weights[::-1])][::-1]
        [picked] = rng.choices(sequences, weights)
        self._picks[picked.key] += 1
        return picked

    def _weight(self, sequence: KeptSequence) -> float:
        bonus = CHANGED_CODE_BONUS if self._is_near_changes[sequence.key] else 1
        length = len(sequence.steps) - sequence.last_page_at
        return sequence.worth * bonus / math.pow(3 + self._picks[sequence.key], 1.5) / (1 + length / 8)

    def _store(self, sequence: KeptSequence) -> None:
        self._stored.store(sequence)
        self._hold(sequence)

    def _hold(self, sequence: KeptSequence) -> None:
        self._unplayed.pop(sequence.key, None)
        (self._tonight if sequence.night == self._night else self._unplayed)[sequence.key] = sequence
        pieces = [each.removeprefix("code ") for each in sequence.reached if kind_of(each) == "code"]
        coverage = self._coverage
        if sequence.night == self._night:
            is_near = any(map(coverage.is_changed, pieces))
        else:  # Positions in a file that has changed mean nothing any more.
            is_near = not set(coverage.changed_files()).isdisjoint(map(coverage.file_of, pieces))
        self._is_near_changes[sequence.key] = is_near

    def _drop(self, key: str) -> None:
        self._stored.drop(key)
        self._forget(key)

    def _forget(self, key: str) -> None:
        for held in (self._tonight, self._unplayed, self._is_near_changes, self._picks):
            held.pop(key, None)
