"""One replay from a clean start, which may answer for several flows, and never answers under drift."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from typing import TypeVar

from qaloop.core.errors import ActionError, AppError, BrowserError, UsageError
from qaloop.core.events import Progress
from qaloop.core.evidence import Capture
from qaloop.core.flow import Flow
from qaloop.core.signals import Signal
from qaloop.core.steps import ChangeCondition, ElementExpectation, ExpectUrl, ExpectWalker
from qaloop.engine import drift
from qaloop.engine.drift import Drift
from qaloop.engine.recording import Recording, record
from qaloop.engine.stage import Stage
from qaloop.engine.step_runner import RunOptions
from qaloop.engine.trace import StepEnded, Verdict
from qaloop.proof.evidence import gather
from qaloop.walkers.registry import walker_named

LONGEST_PAUSE_SECONDS = 10
OnStep = Callable[[StepEnded], Awaitable[None]]
Item = TypeVar("Item")


@dataclass(frozen=True)
class Seen:
    """`failed` means that the flow's last step did. One that fails earlier could not run."""

    verdict: Verdict
    url: str = ""
    capture: Capture | None = None


class _DeadEnd(Exception):
    pass


@dataclass
class Replay:
    """The flows come from one group of `sharing_replays`. It starts at the condition of the first, and
    for those at another it changes size and theme afterwards."""

    stage: Stage
    flows: Sequence[Flow]
    doing: str
    films: bool = False
    is_hasty: bool = False
    """Waits for nothing once the app has settled. Good for a guess, never for a proof."""
    on_step: OnStep | None = None
    _recording: Recording | None = None
    _signals: list[Signal] = field(default_factory=list)

    async def run(self) -> list[Seen]:
        self.stage.emit(Progress(doing=self.doing, condition=self.flows[0].condition))
        drift.require_room(self.stage)
        try:
            async with AsyncExitStack() as stack:
                if self.films:
                    self._recording = await stack.enter_async_context(record(self.stage.driver))
                seen = await self._look()
            await self.stage.require_alive()
        except (AppError, BrowserError) as error:
            drift.require_room(self.stage)
            await self.stage.clean_start(
                self.flows[0].condition
            )  # If this fails too, the round cannot go on.
            raise Drift(str(error)) from error
        except ActionError as error:
            raise Drift(str(error)) from error
        drift.require_room(self.stage)
        return seen

    async def _look(self) -> list[Seen]:
        first, driver = self.flows[0], self.stage.driver
        own = [flow for flow in self.flows if flow.condition == first.condition]
        with drift.running_steadily():
            verdicts = dict(zip(own, await self._verdicts(own), strict=True))
        url = await driver.location()
        if not self.is_hasty:
            await self._rule_out_drift(verdicts)
        failed = [flow for flow in own if verdicts[flow].result == "failed"]
        captures = await gather(driver, failed, self._recording, self._signals) if self._recording else {}
        is_there = all(each.step in (None, len(first.steps)) for each in verdicts.values())
        for flow in sorted(set(self.flows) - set(own), key=lambda flow: str(flow.condition)):
            verdicts[flow] = await self._resized(flow) if is_there else verdicts[first]
        return [
            Seen(self._trusted(flow, verdicts[flow], url), url, captures.get(flow)) for flow in self.flows
        ]

    async def _verdicts(self, own: list[Flow]) -> list[Verdict]:
        first = own[0]
        is_apart = _can_share(self.stage, first)
        route = first.model_copy(update={"steps": first.steps[:-1]}) if is_apart else first
        try:
            options = RunOptions(on_step=self._after, patience=0 if self.is_hasty else 1)
            reached = await self.stage.replay(route, options)
        except _DeadEnd:
            reached = Verdict("could-not-run", 0, "A step's target is not there.")
        except UsageError as error:
            if not any(isinstance(step, ExpectWalker) for step in route.steps):
                raise
            reached = Verdict("could-not-run", 0, str(error))  # A walker that is no longer installed.
        if not is_apart or reached.result != "passed":
            return [reached] * len(own)
        return [await self._glance(flow) for flow in own]

    async def _after(self, ended: StepEnded) -> None:
        self._signals += ended.signals
        if self._recording:
            await self._recording.on_step(ended)
        if self.on_step:
            await self.on_step(ended)
        if self.is_hasty and ended.verdict.result == "passed":
            for step in self.flows[0].steps[:-1][ended.number : ended.number + 1]:
                target = getattr(step, "target", None) if hasattr(step, "do") else None
                if target and not await self.stage.driver.find(target):
                    raise _DeadEnd

    async def _glance(self, flow: Flow) -> Verdict:
        """The flow's last step, without waiting for it to come true."""
        verdict = await self.stage.run(flow.steps[-1:], RunOptions(patience=0))
        return Verdict(verdict.result, verdict.step and len(flow.steps), verdict.observed)

    async def _resized(self, flow: Flow) -> Verdict:
        try:
            if self.stage.driver.condition != flow.condition:
                await self.stage.driver.set_condition(flow.condition)
        except ActionError as error:
            return Verdict("could-not-run", 0, str(error))
        return await self._glance(flow)

    async def _rule_out_drift(self, verdicts: dict[Flow, Verdict]) -> None:
        first, kinds = self.flows[0], {signal.kind for signal in self._signals}
        if "crash" in kinds:
            raise Drift("The browser's page crashed.")
        await drift.require_logged_in(self.stage, first)
        if "unsettled" in kinds:
            await drift.require_answering(self.stage)
        ran_out_of_patience = verdicts[first].result == "failed" and not _can_share(self.stage, first)
        if not (ran_out_of_patience or "unsettled" in kinds) or (slowdown := drift.slowdown()) < drift.BUSY:
            return
        if slowdown > drift.STARVED:
            raise Drift(f"The machine is starved: work takes {slowdown:.0f} times as long as it should.")
        # A busy machine is no excuse by itself. The app gets more time, and must still look the same.
        if _can_glance(first) or _can_share(self.stage, first):
            await asyncio.sleep(min(slowdown, LONGEST_PAUSE_SECONDS))
            for flow, verdict in verdicts.items():
                is_at_the_end = verdict.step in (None, len(flow.steps))
                if is_at_the_end and (await self._glance(flow)).result != verdict.result:
                    raise Drift("The machine is so busy that the app answered late.")

    def _trusted(self, flow: Flow, verdict: Verdict, url: str) -> Verdict:
        if verdict.result == "failed" and verdict.step != len(flow.steps):
            return Verdict(
                "could-not-run", verdict.step, f"An earlier expectation failed: {verdict.observed}."
            )
        if verdict.result != "passed":
            return verdict
        # An error page lacks the fault, along with everything else.
        last = flow.steps[-1]
        is_walker = isinstance(last, ExpectWalker) and last.walker not in ("failed-request", "broken-link")
        for signal in self.stage.driver.signals:
            is_this_page = signal.resource == "document" and signal.url == url.partition("#")[0]
            if is_this_page and (signal.status or 0) >= (400 if is_walker else 500):
                return Verdict("could-not-run", len(flow.steps), f"{url} answers {signal.status}.")
        return verdict


def sharing_replays(stage: Stage, items: Iterable[Item], flow_of: Callable[[Item], Flow]) -> list[list[Item]]:
    """Flows can share if they reach a screen by the same steps, and then only look at it."""
    groups: dict[object, list[Item]] = defaultdict(list)
    for item in items:
        flow = flow_of(item)
        route = flow.steps[:-1]
        resizable = (
            () if any(isinstance(step, ChangeCondition) for step in route) else ("width", "height", "theme")
        )
        start = flow.condition.model_dump_json(exclude=set(resizable))
        groups[(route, start) if _can_share(stage, flow) else len(groups)].append(item)
    return list(groups.values())


def _can_share(stage: Stage, flow: Flow) -> bool:
    try:
        return (
            isinstance(last := flow.steps[-1], ExpectWalker)
            and not walker_named(last.walker, stage.project).acts
        )
    except UsageError:
        return False


def _can_glance(flow: Flow) -> bool:
    return isinstance(flow.steps[-1], ElementExpectation | ExpectUrl)
