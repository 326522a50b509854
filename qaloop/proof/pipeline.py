"""All that is done to new findings before they are filed: shrink, prove, localise."""

from collections.abc import Sequence

from qaloop.core.conditions import DESKTOP
from qaloop.core.findings import Finding
from qaloop.core.steps import As, ChangeCondition, Goto
from qaloop.engine.stage import Stage
from qaloop.proof.budget import TimeBudget
from qaloop.proof.localising import localise, localise_walkers
from qaloop.proof.proving import Trial, prove
from qaloop.proof.shrinker import Shrinker, Shrunk, steady

WALKERS_SHARE = 1 / 10
"""Of `tickets.shrink`, for all that walkers see on one screen: a survey has the whole app to reach."""
LOCALISING_SHARE = 1 / 4


async def examine(stage: Stage, group: Sequence[Finding], is_shrunk: bool = False) -> list[Trial]:
    """Takes one group of `sharing_a_run`, and answers in its order."""
    allowed = stage.project.config.tickets.shrink * (WALKERS_SHARE if group[0].walker else 1)
    shrinker = Shrinker(stage, group, TimeBudget(allowed))
    shrunk = [Shrunk(finding) if is_shrunk else await shrinker.minimise(finding) for finding in group]
    trials = await prove(stage, [each.finding for each in shrunk])

    astray = [at for at, whole in enumerate(group) if _may_have_strayed(whole, shrunk[at], trials[at])]
    for at, whole in zip(astray, await prove(stage, [group[at] for at in astray]), strict=True):
        if whole.is_proved or not _fails_alike(shrunk[at], trials[at]):  # Else both are flaky.
            trials[at] = whole
    hidden = [at for at, trial in enumerate(trials) if _is_out_of_reach(trial)]
    resized = await prove(stage, [_resized_at_the_end(group[at]) for at in hidden])
    for at, trial in zip(hidden, resized, strict=True):
        trials[at] = trial

    proved = [trial for trial in trials if trial.is_proved]
    by_walkers = [trial for trial in proved if trial.finding.walker]
    found = await localise_walkers(stage, [trial.finding for trial in by_walkers], TimeBudget(allowed))
    for trial, finding in zip(by_walkers, found, strict=True):
        trial.finding = finding
    for trial in proved:
        if trial.failure and trial.finding.widths and not trial.finding.walker:
            budget = TimeBudget(allowed * LOCALISING_SHARE)
            trial.finding = await localise(stage, trial.finding, trial.failure.verdict.observed, budget)
    return trials


def _may_have_strayed(whole: Finding, shrunk: Shrunk, trial: Trial) -> bool:
    """Luck or haste may have misled the shrinking, unless the shorter flow fails alike every time."""
    if trial.doubt and trial.failures == trial.replays:
        return False  # It happens without the steps, so more of them would prove no more.
    is_shorter = shrunk.finding.flow != whole.flow
    return is_shorter and not trial.is_troubled and not (trial.is_proved and _fails_alike(shrunk, trial))


def _fails_alike(shrunk: Shrunk, trial: Trial) -> bool:
    seen = {steady(verdict.observed) for verdict in trial.verdicts}
    return trial.holds and (not shrunk.observed or steady(shrunk.observed) in seen)


def _is_out_of_reach(trial: Trial) -> bool:
    """A sweep narrows a screen that was reached at desktop size, by a link that phones may not show."""
    flow = trial.flow
    stuck = [each for each in trial.obstacles if 0 < (each.step or 0) < len(flow.steps)]
    return (
        bool(trial.finding.walker and stuck and not trial.verdicts)
        and flow.viewport != (DESKTOP.width, DESKTOP.height)
        and not all(isinstance(step, Goto | As) for step in flow.steps[:-1])
    )


def _resized_at_the_end(finding: Finding) -> Finding:
    flow = finding.flow
    steps = (*flow.steps[:-1], ChangeCondition(viewport=flow.viewport), flow.steps[-1])
    flow = flow.model_copy(update={"steps": steps, "viewport": (DESKTOP.width, DESKTOP.height)})
    return finding.model_copy(update={"flow": flow, "conditions": (flow.condition,)})
