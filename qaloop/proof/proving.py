"""Replaying findings until each is proved, flaky or gone."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field

from qaloop.core.evidence import Capture
from qaloop.core.findings import Finding
from qaloop.core.flow import Flow
from qaloop.core.signals import ListReader
from qaloop.core.tickets import REPLAYS, Proof
from qaloop.drivers.protocol import Networked
from qaloop.engine.drift import LONGEST_PAUSE_SECONDS
from qaloop.engine.run import blames_a_step, sharing_a_run
from qaloop.engine.stage import Stage
from qaloop.engine.step_runner import RunOptions
from qaloop.engine.trace import StepRecord, Trace, Verdict
from qaloop.proof.replay import replay
from qaloop.walkers.server_error import NAME as SERVER_ERROR

FLAKY_REPLAYS = 10
"""Three replays tell that it is flaky, but hardly how flaky."""
MOST_OBSTACLES = 2
MOST_TROUBLES = 3
CALMING_SECONDS = 2
LEAST_IDLE_SECONDS = 2


@dataclass
class Trial:
    """One finding, and how its replays went."""

    finding: Finding
    blames_a_step: bool = False
    """For a crash, a hang or a lost login. Those also come by chance, so they are never filed as flaky."""
    verdicts: list[Verdict] = field(default_factory=list)
    """Of replays that started at the flow's own condition, and reached its end."""
    resized_failures: int | None = 0
    """In replays that started at another finding's. None once one of any kind has not failed."""
    obstacles: list[Verdict] = field(default_factory=list)
    troubles: list[str] = field(default_factory=list)
    failure: Trace | None = None
    """The first, which was filmed."""
    doubt: str = ""
    """Why the step that it blames may be innocent."""

    @property
    def flow(self) -> Flow:
        return self.finding.flow

    @property
    def may_be_chance(self) -> bool:
        """A job of the server's own may log an exception during any step."""
        return self.blames_a_step or self.finding.walker == SERVER_ERROR

    @property
    def replays(self) -> int:
        return len(self.verdicts) + (self.resized_failures or 0)

    @property
    def failures(self) -> int:
        return self.replays - sum(verdict.result == "passed" for verdict in self.verdicts)

    @property
    def holds(self) -> bool:
        return self.failure is not None and self.replays >= REPLAYS and not self.doubt

    @property
    def is_proved(self) -> bool:
        return self.holds and self.failures == self.replays

    @property
    def is_troubled(self) -> bool:
        return len(self.troubles) >= MOST_TROUBLES

    @property
    def is_unjudged(self) -> bool:
        """Its replays said nothing either way."""
        return not self.holds and (self.replays < REPLAYS or bool(self.doubt))

    @property
    def wants_replay(self) -> bool:
        if len(self.obstacles) >= MOST_OBSTACLES or self.is_troubled or self.doubt:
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
        if self.doubt:
            return f"It could not be judged. {self.doubt}"
        if self.replays < REPLAYS:
            return f"Its steps could not be replayed. {self.obstacles[-1].observed}"
        return f"It did not happen again in {self.replays} replays from a clean start."

    def note(self, trace: Trace, was_resized: bool) -> None:
        if not trace.failed:
            self.resized_failures = None
        if was_resized:
            if self.resized_failures is not None:
                self.resized_failures += 1
            return
        (self.verdicts if trace.passed or trace.failed else self.obstacles).append(trace.verdict)
        if trace.failed:
            self.failure = self.failure or trace
        if self.may_be_chance and 0 < self.failures < self.replays:
            self.doubt = "It does not follow that step each time, so the step may not be the cause."

    def proof(self, commit: str | None, is_on_base: bool) -> Proof:
        capture = capture_of(self.failure) if self.failure else Capture()
        return Proof(self.replays, self.failures, commit, is_on_base, capture)


async def prove(stage: Stage, findings: Sequence[Finding]) -> list[Trial]:
    """Findings on one screen cost three replays together, or one for each condition if there are more."""
    trials = [Trial(finding, blames_a_step(stage, finding.flow)) for finding in findings]
    for group in sharing_a_run(stage, trials, lambda trial: trial.flow):
        while wanting := [trial for trial in group if trial.wants_replay]:
            start = min(wanting, key=lambda trial: len(trial.verdicts)).flow.condition
            own = [trial for trial in wanting if trial.flow.condition == start]
            at_other_sizes = [
                each for each in wanting if each.flow.condition != start and each.may_be_resized
            ]
            await _replay(stage, own, at_other_sizes)
        for trial in group:
            if trial.may_be_chance and trial.holds and trial.failure:
                doubt_about = _doubt_about_the_step if trial.blames_a_step else _doubt_about_the_log
                trial.doubt = await doubt_about(stage, trial.failure)
    return trials


async def _replay(stage: Stage, own: list[Trial], at_other_sizes: list[Trial]) -> None:
    flows = [trial.flow for trial in (*own, *at_other_sizes)]
    films = any(not trial.failure for trial in own)
    # A cache or a rate limit that earlier requests have filled must not pass for a fault of these steps.
    if any(not trial.verdicts or trial.failures < trial.replays or trial.may_be_chance for trial in own):
        stage.restart_next_time(is_cold=True)
    traces = await replay(stage, flows, f"proving: {own[0].finding.title}", RunOptions(films=films))
    if trouble := next((each.verdict for each in traces if each.verdict.is_drift), None):
        for trial in own:
            trial.troubles.append(trouble.observed)
        await asyncio.sleep(CALMING_SECONDS)
        return
    for place, (trial, trace) in enumerate(zip((*own, *at_other_sizes), traces, strict=True)):
        trial.note(trace, was_resized=place >= len(own))


async def _doubt_about_the_step(stage: Stage, failure: Trace) -> str:
    """The step is to blame only if all stays well when the flow just waits in its place."""
    *route, expectation = failure.flow.steps
    steps = (*(route[:-1] or [stage.home]), expectation)
    seconds = min(2 * failure.seconds, LONGEST_PAUSE_SECONDS)

    async def idle(step: StepRecord) -> None:
        if step.number == len(steps) - 1:
            await asyncio.sleep(seconds)

    control = failure.flow.model_copy(update={"steps": steps})
    [trace] = await replay(stage, [control], f"proving: {control.name}", RunOptions(on_step=idle))
    return "" if trace.passed else f"There is trouble without that step too: {trace.verdict.observed}"


async def _doubt_about_the_log(stage: Stage, failure: Trace) -> str:
    """The steps are to blame only if the server does not log it unasked, before them or after them."""
    flow, signals = failure.flow, stage.driver.signals
    requests = ListReader(stage.driver.requests if isinstance(stage.driver, Networked) else [])
    seconds = min(max(failure.seconds, LEAST_IDLE_SECONDS), LONGEST_PAUSE_SECONDS)

    async def is_logged_while_idle() -> bool:
        stage.server_log.skip()
        earlier, _ = len(signals), requests.fresh()
        await asyncio.sleep(seconds)
        await stage.read_server_log()
        logged = (each.raised for each in signals[earlier:] if each.raised)
        raised = next((each for each in logged if each.key == getattr(flow.steps[-1], "fault", None)), None)
        if not raised or requests.fresh():  # A page that polls asks for it anew.
            return False
        stage.server_log.note_background(raised)
        return True

    doubt = "The server logs that exception with no step too, as a background job does."
    if await is_logged_while_idle():  # It stands where the last replay left it.
        return doubt
    stage.restart_next_time()
    await stage.clean_start(flow.condition)
    return doubt if await is_logged_while_idle() else ""


CONSOLE = (
    "script-error",
    "console-error",
    "dialog",
    "app-crash",
    "server-crash",
    "server-error",
    "no-answer",
)
NETWORK = ("failed-request", "write", "blocked-write", "blocked-origin", "unsettled")
EXCERPT_LINES = 20


def capture_of(trace: Trace) -> Capture:
    shots = {step.number: step.png for step in trace.steps if step.png}
    console, network = _excerpt(trace, CONSOLE), _excerpt(trace, NETWORK)
    return Capture(shots.get(len(trace.flow.steps)), shots, trace.video, console, network)


def _excerpt(trace: Trace, kinds: tuple[str, ...]) -> str:
    lines = list(dict.fromkeys(f"{each.kind}: {each.text}" for each in trace.signals if each.kind in kinds))
    return "\n".join(lines[-EXCERPT_LINES:])
