"""Replaying findings until each is proved, flaky or gone."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field

from qaloop.core.evidence import Capture
from qaloop.core.findings import Finding
from qaloop.core.flow import Flow
from qaloop.core.tickets import REPLAYS, Proof
from qaloop.engine.drift import Drift
from qaloop.engine.stage import Stage
from qaloop.engine.trace import Verdict
from qaloop.proof.replay import Replay, Seen, sharing_replays

FLAKY_REPLAYS = 10
"""Three replays tell that it is flaky, but hardly how flaky."""
MOST_OBSTACLES = 2
MOST_TROUBLES = 3
CALMING_SECONDS = 2


@dataclass
class Trial:
    """One finding, and how its replays went."""

    finding: Finding
    verdicts: list[Verdict] = field(default_factory=list)
    """Of replays that started at the flow's own condition, and reached its end."""
    resized_failures: int | None = 0
    """In replays that started at another finding's. None once one of any kind has not failed."""
    obstacles: list[Verdict] = field(default_factory=list)
    troubles: list[str] = field(default_factory=list)
    failure: Seen | None = None
    """The first, with its evidence."""

    @property
    def flow(self) -> Flow:
        return self.finding.flow

    @property
    def replays(self) -> int:
        return len(self.verdicts) + (self.resized_failures or 0)

    @property
    def failures(self) -> int:
        return self.replays - sum(verdict.result == "passed" for verdict in self.verdicts)

    @property
    def holds(self) -> bool:
        return self.failure is not None and self.replays >= REPLAYS

    @property
    def is_proved(self) -> bool:
        return self.holds and self.failures == self.replays

    @property
    def is_troubled(self) -> bool:
        return len(self.troubles) >= MOST_TROUBLES

    @property
    def wants_replay(self) -> bool:
        if len(self.obstacles) >= MOST_OBSTACLES or self.is_troubled:
            return False
        return self.replays < (FLAKY_REPLAYS if 0 < self.failures < self.replays else REPLAYS)

    @property
    def may_be_resized(self) -> bool:
        """At least one replay must start at the flow's own condition, as the user's will."""
        return self.resized_failures is not None and self.resized_failures < REPLAYS - 1

    @property
    def why_not(self) -> str:
        if self.is_troubled:
            return f"It could not be judged. {self.troubles[-1]}"
        if self.replays < REPLAYS:
            return f"Its steps could not be replayed. {self.obstacles[-1].observed}"
        return f"It did not happen again in {self.replays} replays from a clean start."

    def note(self, seen: Seen, was_resized: bool) -> None:
        result = seen.verdict.result
        if result != "failed":
            self.resized_failures = None
        if was_resized:
            if self.resized_failures is not None:
                self.resized_failures += 1
            return
        (self.obstacles if result == "could-not-run" else self.verdicts).append(seen.verdict)
        if result == "failed":
            self.failure = self.failure or seen

    def proof(self, commit: str | None, is_on_base: bool) -> Proof:
        capture = (self.failure and self.failure.capture) or Capture()
        return Proof(self.replays, self.failures, commit, is_on_base, capture)


async def prove(stage: Stage, findings: Sequence[Finding]) -> list[Trial]:
    """Findings on one screen cost three replays together, or one for each condition if there are more."""
    trials = [Trial(finding) for finding in findings]
    for group in sharing_replays(stage, trials, lambda trial: trial.flow):
        while wanting := [trial for trial in group if trial.wants_replay]:
            start = min(wanting, key=lambda trial: len(trial.verdicts)).flow.condition
            own = [trial for trial in wanting if trial.flow.condition == start]
            guests = [each for each in wanting if each.flow.condition != start and each.may_be_resized]
            await _replay(stage, own, guests)
    return trials


async def _replay(stage: Stage, own: list[Trial], guests: list[Trial]) -> None:
    flows = [trial.flow for trial in (*own, *guests)]
    films = any(not trial.failure for trial in own)
    try:
        results = await Replay(stage, flows, f"proving: {own[0].finding.title}", films).run()
    except Drift as trouble:
        for trial in own:
            trial.troubles.append(str(trouble))
        await asyncio.sleep(CALMING_SECONDS)
        return
    for place, (trial, seen) in enumerate(zip((*own, *guests), results, strict=True)):
        trial.note(seen, was_resized=place >= len(own))
