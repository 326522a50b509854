"""Runs a flow from a clean start and gives its verdict. Every replay in qaloop is a call of `run_flows`."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AsyncExitStack, contextmanager
from dataclasses import replace
from typing import TypeVar

from qaloop.core.errors import ActionError, AppError, CannotRun
from qaloop.core.flow import Flow
from qaloop.core.signals import Signal
from qaloop.core.steps import (
    Action,
    ChangeCondition,
    ElementExpectation,
    Expectation,
    ExpectHolds,
    ExpectUrl,
    ExpectWalker,
    Goto,
)
from qaloop.core.targets import Target
from qaloop.drivers.capabilities import Unable
from qaloop.engine import drift
from qaloop.engine.expectations.walkers import walker_of
from qaloop.engine.given import plain_values
from qaloop.engine.recording import Recording, record
from qaloop.engine.stage import Stage
from qaloop.engine.step_runner import RunOptions, StepRunner
from qaloop.engine.trace import StepRecord, Trace, Unjudgeable, Verdict, could_not_run
from qaloop.screens.places import place_of

Item = TypeVar("Item")
NOTHING_TO_CHECK = "The ticket has nothing to check: its steps only lead to the screen."


async def run_flow(
    stage: Stage, flow: Flow, options: RunOptions | None = None, commit: str | None = None
) -> Trace:
    """On that commit, or else on the one that the stage has. Trouble is a verdict, and is never raised."""
    [trace] = await run_flows(stage, [flow], options, commit)
    return trace


async def run_flows(
    stage: Stage, flows: Sequence[Flow], options: RunOptions | None = None, commit: str | None = None
) -> list[Trace]:
    """One run that answers for a whole group of `sharing_a_run`.

    It starts at the first flow's condition, and for flows at another it changes size and theme at the end.
    """
    began, run = time.monotonic(), _Run(stage, flows, options or RunOptions())
    try:
        verdicts = await run.judge(commit)
    except CannotRun as error:
        verdicts = dict.fromkeys(flows, could_not_run(error))
    if full := drift.full_disk(stage):  # It may be behind any outcome, the app's death too.
        verdicts = dict.fromkeys(flows, could_not_run(full))
    seconds, signals = time.monotonic() - began, run.signals()
    return [
        Trace(each, verdicts[each], run.steps_of(each), seconds, signals, run.recording) for each in flows
    ]


def sharing_a_run(stage: Stage, items: Iterable[Item], flow_of: Callable[[Item], Flow]) -> list[list[Item]]:
    """Groups flows that reach a screen by the same steps, and then only look at it."""
    groups: dict[object, list[Item]] = defaultdict(list)
    for item in items:
        flow = flow_of(item)
        route = flow.steps[:-1]
        is_resizable = not any(isinstance(step, ChangeCondition) for step in route)
        start = flow.condition.model_dump_json(exclude={"width", "height", "theme"} if is_resizable else None)
        groups[(route, start) if _only_looks(stage, flow) else len(groups)].append(item)
    return list(groups.values())


def blames_a_step(stage: Stage, flow: Flow) -> bool:
    """Whether the flow asks if its last action kills the server, hangs, or ends the login."""
    walker = walker_of(flow.steps[-1], stage.project) if flow.steps else None
    return bool(walker and walker.follows_steps and not stage.is_native)


def _only_looks(stage: Stage, flow: Flow) -> bool:
    walker = walker_of(flow.steps[-1], stage.project) if flow.steps else None
    return bool(walker and not (walker.acts or walker.follows_steps))


class _Run:
    def __init__(self, stage: Stage, flows: Sequence[Flow], options: RunOptions) -> None:
        self.recording: Recording | None = None
        self._stage, self._flows, self._options = stage, flows, options
        self._first = flows[0]
        self._is_shared = options.purpose == "ticket" and _only_looks(stage, self._first)
        """Then the route is run once, and each flow's last step after it."""
        self._runner = StepRunner(stage, replace(options, on_step=self._on_step), plain_values(self._first))
        self._records: list[StepRecord] = []
        self._own_records: dict[Flow, StepRecord] = {}
        self._last_step_of: Flow | None = None
        self._has_started = False

    def steps_of(self, flow: Flow) -> tuple[StepRecord, ...]:
        return (*self._records, *filter(None, [self._own_records.get(flow)]))

    def signals(self) -> tuple[Signal, ...]:
        during = [signal for each in self._records for signal in each.signals]
        return tuple(dict.fromkeys([*during, *self._stage.driver.signals])) if self._has_started else ()

    async def judge(self, commit: str | None) -> dict[Flow, Verdict]:
        own = [flow for flow in self._flows if flow.condition == self._first.condition]
        if commit and commit != self._stage.commit:
            with _starting():
                await self._stage.load(commit)
        async with AsyncExitStack() as stack:
            with drift.StandstillWatch() as watch:
                await self._start()
                if self._options.films:  # Only now, so that the login is in no video.
                    self.recording = await stack.enter_async_context(record(self._stage.driver))
                verdicts = await self._run_steps(own)
            is_in_doubt = self._may_be_drift(verdicts[self._first])
            if is_in_doubt and not self._options.is_hasty:
                watch.require_none()
                await self._rule_out_slowness(verdicts)
            self._require_idle_if_frozen()
            await self._mark_culprits(flow for flow in own if verdicts[flow].result == "failed")
        is_there = all(each.step in (None, len(self._first.steps)) for each in verdicts.values())
        for flow in sorted(set(self._flows) - set(own), key=lambda flow: str(flow.condition)):
            verdicts[flow] = await self._check_last_step(flow) if is_there else verdicts[self._first]
        if is_in_doubt:
            await self._stage.require_alive()
            await self._rule_out_lost_login(verdicts[self._first])
        return {flow: self._for_its_purpose(flow, verdict) for flow, verdict in verdicts.items()}

    async def _start(self) -> None:
        if key := self._stage.missing_key(self._first):
            raise Unjudgeable("missing-key", f"It needs {key}, which is not set.")
        if full := drift.full_disk(self._stage):
            raise full
        walkers = (walker_of(step, self._stage.project) for flow in self._flows for step in flow.steps)
        is_weighed = any(walker and walker.weighs_the_page for walker in walkers)
        with _starting(), self._stage.code.left_off(is_weighed):
            await self._stage.clean_start(self._first.condition)
            await self._stage.open_home_for(self._first)
        self._has_started = True

    async def _run_steps(self, own: list[Flow]) -> dict[Flow, Verdict]:
        steps = self._first.steps
        if not self._is_shared:
            return dict.fromkeys(own, await self._runner.run(steps, is_end=True))
        reached = await self._runner.run(steps[:-1])
        return {
            flow: await self._check_last_step(flow) if reached.result == "passed" else reached for flow in own
        }

    async def _check_last_step(self, flow: Flow) -> Verdict:
        """The flow's last step at the flow's condition, without waiting for it to come true."""
        driver = self._stage.driver
        try:
            if flow.condition != self._first.condition and flow.condition != driver.condition:
                await driver.set_condition(flow.condition)
        except ActionError as error:
            return could_not_run(error)
        self._last_step_of = flow
        return await self._runner.run(flow.steps[-1:], first_number=len(flow.steps), patience=0)

    async def _on_step(self, step: StepRecord) -> None:
        if self._last_step_of:
            if self._is_shared:
                self._own_records[self._last_step_of] = step
            return
        if self.recording:
            step = replace(step, png=await self.recording.screenshot(_culprit(step)))
        self._records.append(step)
        if self._options.on_step:
            await self._options.on_step(step)
        if self._options.is_hasty and step.verdict.result == "passed":
            for coming in self._first.steps[step.number : step.number + 1]:
                target = getattr(coming, "target", None) if isinstance(coming, Action) else None
                if target and not await self._stage.driver.find(target):
                    raise Unjudgeable("step-impossible", f"There is no {target} on the page.")

    async def _mark_culprits(self, failed: Iterable[Flow]) -> None:
        """Comes after every flow's check, since marking a culprit scrolls to it."""
        for flow in failed:
            if self.recording and (step := self._own_records.get(flow)):
                self._own_records[flow] = replace(step, png=await self.recording.screenshot(_culprit(step)))

    def _may_be_drift(self, verdict: Verdict) -> bool:
        """Whether trouble with the machine or the server could explain this verdict.

        Not for a test that saw what it expected, nor for a failed crash check, which proof verifies itself.
        """
        if verdict.result == "failed":
            return not (blames_a_step(self._stage, self._first) and verdict.step == len(self._first.steps))
        if verdict.result == "passed":
            return not (self._options.purpose == "test" and self._runner.has_seen_the_page)
        return not verdict.is_drift

    async def _rule_out_slowness(self, verdicts: dict[Flow, Verdict]) -> None:
        kinds = {signal.kind for each in self._records for signal in each.signals}
        first = verdicts[self._first]
        if "crash" in kinds and self._options.purpose != "test":  # A test's own step has said so already.
            raise Unjudgeable("browser-lost", "The browser's page crashed.")
        if "app-crash" in kinds:  # It was not late, and a second look would see the app that replaced it.
            return
        if "unsettled" in kinds:
            await drift.require_answering(self._stage)
        if "unsettled" not in kinds and (first.result != "failed" or self._is_shared):
            return
        # A busy machine is no excuse by itself. The app gets more time, and must still look the same.
        can_check_again = self._is_shared or isinstance(
            self._first.steps[-1], ElementExpectation | ExpectUrl | ExpectHolds
        )
        if await drift.wait_if_busy() and can_check_again:
            for flow, verdict in verdicts.items():
                is_at_the_end = verdict.step in (None, len(flow.steps))
                if is_at_the_end and (await self._check_last_step(flow)).result != verdict.result:
                    raise Unjudgeable("machine-busy", "The machine is so busy that the app answered late.")

    def _require_idle_if_frozen(self) -> None:
        has_frozen = any(signal.kind == "crash" for each in self._records for signal in each.signals)
        if has_frozen and blames_a_step(self._stage, self._first) and drift.slowdown() >= drift.BUSY:
            raise Unjudgeable("machine-busy", "The page froze, but the machine is busy too.")

    async def _rule_out_lost_login(self, verdict: Verdict) -> None:
        """A user's own test that fails or sticks may be about just that, so only its pass is doubted."""
        login, purpose = self._stage.login, self._options.purpose
        if not login or (purpose == "test" and verdict.result != "passed"):
            return
        if await login.seems_lost(self._first):
            where = await self._stage.driver.location()
            works = await login.works()
            if not (works or (works is None and login.is_checked_and_stays_home(self._first, where))):
                raise Unjudgeable("login-lost", f"The login was lost: its form is on the screen at {where}.")
            if purpose == "route":  # Asking has led away from the screen.
                await self._stage.screen(self._first).reset()

    def _for_its_purpose(self, flow: Flow, verdict: Verdict) -> Verdict:
        if self._options.purpose != "ticket":
            return verdict
        if verdict.result == "failed" and verdict.step != len(flow.steps):
            observed = f"An earlier expectation failed: {verdict.observed}."
            return Verdict("could-not-run", verdict.step, observed, "earlier-step-failed")
        if not verdict.step and not verdict.reason and not isinstance(flow.steps[-1], Expectation):
            return Verdict("could-not-run", None, NOTHING_TO_CHECK, "nothing-to-check")
        if verdict.result == "passed" and (moved := self._redirection(flow)):
            return Verdict("could-not-run", len(flow.steps), moved, "page-moved")
        return verdict

    def _redirection(self, flow: Flow) -> str | None:
        """Any other page lacks the fault too."""
        found_at, route = self._options.found_at, self._records[: len(flow.steps) - 1]
        is_walker = isinstance(flow.steps[-1], ExpectWalker)
        if not (found_at and is_walker and route and isinstance(opening := route[-1].step, Goto)):
            return None
        is_there = self._stage.is_native or place_of(route[-1].url) in (
            place_of(found_at),
            place_of(opening.url),
        )
        return None if is_there else f"{opening.url} now leads to {route[-1].url}."


@contextmanager
def _starting() -> Iterator[None]:
    try:
        yield
    except Unable:
        raise  # The app has no such size or theme. That is no trouble with its start.
    except (AppError, ActionError) as error:
        raise Unjudgeable("no-start", str(error)) from error


def _culprit(step: StepRecord) -> list[Target]:
    """Only the target of a step that went wrong is marked, since marking scrolls the page."""
    target = getattr(step.step, "target", None)
    return [target] if target and step.verdict.step else []
