"""Cutting findings' flows to the fewest steps, by replaying shorter ones."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from qaloop.core.findings import Finding
from qaloop.core.flow import Flow
from qaloop.core.steps import As, Goto, OpenMail
from qaloop.engine.run import blames_a_step
from qaloop.engine.stage import Stage
from qaloop.engine.step_runner import RunOptions
from qaloop.engine.trace import StepRecord, Trace
from qaloop.proof import essential_steps
from qaloop.proof.budget import TimeBudget
from qaloop.proof.delta_debugging import shrink
from qaloop.proof.essential_steps import AfterStep, Step
from qaloop.proof.replay import replay

Route = tuple[Step, ...]
_FLEETING = re.compile(
    r"\b(?=[a-f-]*\d)[0-9a-f-]{8,}\b|\d+:\d\d(:\d\d)?(\.\d+)?|\b\d+ (ms|seconds?) ?(ago)?", re.I
)
"""Random ids, clock times and timings."""


@dataclass(frozen=True)
class Shrunk:
    finding: Finding
    observed: str = ""
    """What its proof must see too. Empty where any failure of its last step is the same one."""


@dataclass(frozen=True)
class _Run:
    traces: dict[Finding, Trace]
    moments: list[AfterStep]


def steady(text: str) -> str:
    return _FLEETING.sub("#", text)


class Shrinker:
    """For one group of `sharing_a_run`: each route is replayed once, and answers for all of them."""

    def __init__(self, stage: Stage, group: Sequence[Finding], budget: TimeBudget) -> None:
        self._stage = stage
        self._group = sorted(group, key=lambda finding: -finding.flow.condition.width)
        self._route: Route = group[0].flow.steps[:-1]
        self._budget = budget
        self._runs: dict[Route, _Run] = {}
        self._is_hasty = True

    async def minimise(self, finding: Finding) -> Shrunk:
        """Only a guess, until the shorter flow is proved."""
        route = self._route
        # An address that a mail has led to holds a token, which would not last.
        has_mail = any(isinstance(step, OpenMail) for step in route)
        opens = bool(route) and isinstance(route[0], Goto) and not has_mail
        is_one_users_page = [type(step) for step in route] == [As, Goto]
        if len(route) <= opens or is_one_users_page or not self._budget.is_left():
            return Shrunk(finding)
        if blames_a_step(self._stage, finding.flow):
            return Shrunk(finding)  # Its fingerprint names its last action, and each hang takes long to see.
        bare: Route = (Goto(url=finding.url),) if opens and finding.url.startswith("/") else route[:opens]
        # A rule must hold from any state, so its own steps stay and any failure of them is the same one.
        own = range(len(route) + 1 - (finding.rule_steps or 1), len(route))
        is_any_failure = bool(finding.walker or finding.rule_steps)
        bare = (*route[: min(opens, own.start)], *route[own.start :]) if finding.rule_steps else bare
        if bare == route and finding.rule_steps:
            return Shrunk(finding)
        if is_any_failure and (await self._run(bare)).traces[finding].failed:
            return Shrunk(_with_route(finding, bare))
        if (finding.walker and len(route) == 1 + opens) or not (whole := await self._scout(finding)):
            return Shrunk(finding)
        observed = whole.traces[finding].verdict.observed
        kept = None
        if not finding.rule_steps and not essential_steps.is_wrong_whatever_came_before(
            finding.flow, observed
        ):
            at_once = (await self._run(bare)).traces[finding].failed
            kept = essential_steps.essentials(finding.flow, whole.moments, at_once)

        def route_of(places: tuple[int, ...]) -> Route:
            """Where the first steps are gone, it opens the page to which they had led."""
            shorter = tuple(route[place] for place in places)
            if not opens or (shorter and isinstance(shorter[0], Goto)):
                return shorter
            url = whole.moments[places[0] - 1 if places else -1].url
            return (Goto(url=url) if url.startswith("/") else route[0], *shorter)

        async def still_fails(places: tuple[int, ...]) -> bool:
            run = await self._run(route_of(places))
            seen = run.traces[finding].verdict
            if seen.result != "failed" or not (is_any_failure or steady(seen.observed) == steady(observed)):
                return False
            moments = dict(zip(places[::-1], run.moments[::-1], strict=False))
            return kept is None or (
                _page(run.traces[finding].url) == _page(whole.traces[finding].url)
                and all(_effect(moments[place]) == _effect(whole.moments[place]) for place in kept)
            )

        places = await shrink(range(len(route)), kept or own, still_fails, self._budget.is_left)
        return Shrunk(_with_route(finding, route_of(places)), "" if is_any_failure else observed)

    async def _scout(self, finding: Finding) -> _Run | None:
        """The whole route. If haste spoils it, the app needs patience, and shorter routes get that too."""
        run = await self._run(self._route)
        if not run.traces[finding].failed and self._is_hasty and not finding.walker:
            self._is_hasty, self._runs = False, {}
            run = await self._run(self._route)
        return run if run.traces[finding].failed else None

    async def _run(self, route: Route) -> _Run:
        if route not in self._runs:
            flows = [_with_route(finding, route).flow for finding in self._group]
            watcher = _StepWatcher(self._stage, flows[0], is_thorough=route == self._route)
            doing = f"shrinking: {self._group[0].title}"
            options = RunOptions(is_hasty=self._is_hasty, on_step=watcher.note)
            traces = dict(zip(self._group, await replay(self._stage, flows, doing, options), strict=True))
            self._runs[route] = _Run(traces, watcher.moments[: len(route)])
        return self._runs[route]


class _StepWatcher:
    """Notes after each step what `essential_steps` needs and a trace does not hold."""

    def __init__(self, stage: Stage, flow: Flow, is_thorough: bool) -> None:
        self.moments: list[AfterStep] = []
        self._driver, self._steps = stage.driver, flow.steps
        self._suppliers = essential_steps.suppliers(flow) if is_thorough else []

    async def note(self, ended: StepRecord) -> None:
        # What a page sends as it loads, or as a beacon, is not the doing of a step.
        signals = () if isinstance(ended.step, Goto) else ended.signals
        writes = tuple(each.text for each in signals if each.may_change_data)
        done = [place for place in self._suppliers if place < ended.number]
        unsent = frozenset([place for place in done if await self._holds(self._steps[place])])
        target = getattr(self._steps[-1], "target", None) if self._suppliers else None
        shows = bool(target and any(match.visible for match in await self._driver.find(target)))
        self.moments.append(AfterStep(ended.url, writes, shows, unsent))

    async def _holds(self, step: Step) -> bool:
        target = getattr(step, "target", None)
        fields = await self._driver.find(target) if target else []
        return any(field.visible and field.value == essential_steps.entered(step) for field in fields)


def _with_route(finding: Finding, route: Route) -> Finding:
    flow = finding.flow.model_copy(update={"steps": (*route, finding.flow.steps[-1])})
    return finding.model_copy(update={"flow": flow})


def _page(url: str) -> str:
    """A place on a page does not count, but a route in the fragment does."""
    page, _, fragment = url.partition("#")
    return steady(url if fragment.startswith(("/", "!")) else page)


def _effect(moment: AfterStep) -> tuple[str, set[str]]:
    return steady(urlsplit(moment.url).path), set(map(steady, moment.writes))
