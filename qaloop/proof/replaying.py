"""Replaying findings from clean starts."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from qaloop.core.events import Progress
from qaloop.core.evidence import Capture
from qaloop.core.findings import Finding
from qaloop.core.flow import Flow
from qaloop.core.tickets import Proof
from qaloop.flows.verdicts import Verdict
from qaloop.stage.stage import Stage

REPLAYS = 3


@dataclass
class Trial:
    """One finding, and how its replays went."""

    finding: Finding
    verdicts: list[Verdict] = field(default_factory=list)
    screenshot: bytes | None = None

    @property
    def failures(self) -> list[Verdict]:
        return [verdict for verdict in self.verdicts if verdict.result == "failed"]

    def proof(self, commit: str | None) -> Proof:
        return Proof(len(self.verdicts), len(self.failures), commit, capture=Capture(self.screenshot))


def sharing_replays(findings: Iterable[Finding]) -> list[list[Trial]]:
    """Findings that differ only in their last step, the expectation, can be checked in one replay."""
    groups: dict[Flow, list[Trial]] = defaultdict(list)
    for finding in findings:
        groups[_route_to(finding)].append(Trial(finding))
    return list(groups.values())


async def replay_together(stage: Stage, trials: Sequence[Trial]) -> None:
    route = _route_to(trials[0].finding)
    for _ in range(REPLAYS):
        stage.emit(Progress(doing=f"proving: {trials[0].finding.title}", condition=route.condition))
        if (reached := await stage.replay(route)).result != "passed":
            for trial in trials:
                trial.verdicts.append(Verdict("could-not-run", reached.step, reached.observed))
            continue
        for trial in trials:
            trial.verdicts.append(await stage.run(trial.finding.flow.steps[-1:]))
        for trial in trials:  # After all the checks, since a screenshot scrolls.
            if trial.verdicts[-1].result == "failed" and not trial.screenshot:
                target = getattr(trial.finding.flow.steps[-1], "target", None)
                trial.screenshot = await stage.driver.screenshot([target] if target else [])


def _route_to(finding: Finding) -> Flow:
    return finding.flow.model_copy(update={"name": "", "steps": finding.flow.steps[:-1]})
