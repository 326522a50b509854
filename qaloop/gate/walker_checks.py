"""The checks that run walkers on a fix: it brings no new fault, and a walker that it adds finds the bug."""

from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from qaloop.core.errors import UsageError
from qaloop.core.findings import Finding
from qaloop.core.flow import Flow
from qaloop.core.project import Project
from qaloop.core.receipt import Check
from qaloop.core.steps import Action, Expectation, ExpectState, Goto
from qaloop.core.text import counted
from qaloop.core.tickets import Ticket
from qaloop.engine.stage import Stage
from qaloop.gate.checks import listed, passed, refused
from qaloop.gate.commit_runner import CommitRunner
from qaloop.gate.diff import Change
from qaloop.gate.observation import GONE, Observation, target_of
from qaloop.tracker.tracker import Tracker
from qaloop.walkers.own import walkers_in
from qaloop.walkers.protocol import Screen, Walk, Walker
from qaloop.walkers.registry import walker_named

Look = Callable[[Stage, Sequence[Action], bool], Awaitable[list[Finding]]]
"""Runs the walkers on the screen that the stage shows; those that act too, if the last argument says so."""

MOST_SCREENS = 6
"""Each costs a clean start and a sweep. The night's later surveys walk the rest on the same branch."""

_THINGS = ("button", "link", "textbox", "searchbox", "combobox", "checkbox", "radio", "tab", "heading")
_ALSO_KEPT = {"overlap": ("text", "paragraph", "generic", "img"), "failed-request": ("img",)}
"""Where taking away something other than the target would make the fault go."""


def check_target(finding: Finding, before: Observation, after: Observation, project: Project) -> Check:
    advice = "Hiding or removing something is no fix."
    if finding.walker and walker_named(finding.walker, project).blames_the_unseen:
        return passed("target", "The fault was that something unseen could be reached, so it may be hidden.")
    target = target_of(finding)
    if target and (why := after.unseen[target]) and why != before.unseen[target]:
        may_be_disabled = isinstance(finding.expectation, ExpectState) or not finding.walker
        if not (why == "disabled" and may_be_disabled):
            return refused("target", f"At {after.condition}, {target} is {why}. {advice}")
    if finding.walker and after.condition == before.condition:
        lost, gained = before.shown - after.shown, after.shown - before.shown
        for each, why in after.unseen.items():
            if why and not before.unseen[each] and (why != GONE or not gained) and each.role != "img":
                return refused("target", f"At {after.condition}, {each} is {why}. {advice}")
        kept = (*_THINGS, *_ALSO_KEPT.get(finding.walker, ()))
        if not gained and (gone := [f'{role} "{name}"' for role, name in lost if role in kept and name]):
            return refused("target", f"At {after.condition}, the screen has lost {listed(gone)}. {advice}")
    return passed("target", f"{target} is." if target else "The flow names none that must be shown.")


class WalkerCheck:
    def __init__(self, runner: CommitRunner, ticket: Ticket, tracker: Tracker, look: Look) -> None:
        self._runner, self._ticket, self._look = runner, ticket, look
        self._before: dict[Flow, list[Finding] | None] = {}
        standing = tracker.tickets.in_states("open", "dismissed", "duplicate")
        self._known = {(each.finding.fingerprint, url) for each in standing for url in each.urls}
        self.routes = _routes(ticket, tracker)

    async def nothing_new(self, commit: str) -> Check:
        """The old code is walked only where the fix shows something that no ticket knows."""
        await self._runner.load(commit)
        after = {route: await self._walk(route) for route in self.routes}
        own = self._ticket.finding.fingerprint
        for left in (each for found in after.values() for each in found or () if each.fingerprint == own):
            return refused("walkers", f"The ticket's own fault is still on {left.url}, at {left.when}.")
        for route, found in after.items():
            if found is None:
                is_link = all(isinstance(step, Goto) for step in route.steps)
                if is_link and await self._walk_old(route) is not None:
                    return refused("walkers", f"This no longer works: {listed(route.steps)}.")
            elif unknown := [each for each in found if (each.fingerprint, each.url) not in self._known]:
                old = await self._walk_old(route)
                if old is None and route != self.routes[0]:
                    continue
                if new := _new_among(unknown, found, [each for each in old or () if each.fingerprint != own]):
                    told = (f"{each.title} (on {each.url}, at {each.when}). {each.actual}" for each in new)
                    return refused("walkers", f"It brings a new fault: {listed(told)}")
        return passed("walkers", f"On {counted(sum(each is not None for each in after.values()), 'screen')}.")

    async def _walk_old(self, route: Flow) -> list[Finding] | None:
        if route not in self._before:
            await self._runner.load(self._runner.baseline.base)
            self._before[route] = await self._walk(route)
        return self._before[route]

    async def _walk(self, route: Flow) -> list[Finding] | None:
        if (await self._runner.stage.replay(route)).result != "passed":
            return None
        actions = [each for each in route.steps if not isinstance(each, Expectation)]
        return await self._look(self._runner.stage, actions, route == self.routes[0])


def _new_among(unknown: list[Finding], after: list[Finding], before: list[Finding]) -> list[Finding]:
    """A renamed class changes an old fault's fingerprint, so there must also be more of its kind."""
    old = {each.fingerprint for each in before}
    more = Counter(map(_kind, after)) - Counter(map(_kind, before))
    return [each for each in unknown if each.fingerprint not in old and _kind(each) in more]


def _kind(finding: Finding) -> tuple[str, str]:
    return finding.fingerprint.kind, finding.fingerprint.observed


def _routes(ticket: Ticket, tracker: Tracker) -> list[Flow]:
    """The ticket's screen, some others with its fault, and then the nearest that are built differently."""
    flow = ticket.finding.flow
    own = flow.model_copy(update={"steps": flow.steps[:-1]}) if ticket.finding.expectation else flow
    others = [url for url in ticket.urls if url != ticket.finding.url][: MOST_SCREENS // 2]
    routes = [own, *(Flow(steps=(Goto(url=url),)).at(flow.condition) for url in others)]
    structures = set()
    for screen in sorted(tracker.map.screens(), key=lambda each: len(each.route.steps)):
        if screen.structure not in structures and all(screen.route.steps != each.steps for each in routes):
            routes.append(screen.route)
        structures.add(screen.structure)
    return routes[:MOST_SCREENS]


async def check_new_walkers(runner: CommitRunner, changes: list[Change], route: Flow, commit: str) -> Check:
    try:
        with TemporaryDirectory() as folder:
            for change in changes:
                Path(folder, change.name).write_bytes(change.new.encode(errors="surrogateescape"))
            walkers = walkers_in(Path(folder))
        before = await _walks(runner, walkers, route, runner.baseline.base)
        after = await _walks(runner, walkers, route, commit)
    except UsageError as error:
        return refused("new-walker", str(error))
    if len(walkers) < len(changes):
        return refused("new-walker", "A walker's name may not begin with a dot or an underscore.")
    for walker, old, new in zip(walkers, before, after, strict=True):
        if not old.faults:
            return refused(
                "new-walker", f"{walker.name} finds nothing on the ticket's screen without the fix."
            )
        if new.faults:
            return refused("new-walker", f"With the fix, {walker.name} still finds: {new.faults[0].title}")
        if not new.examined:
            return refused("new-walker", f"With the fix, {walker.name} examines nothing.")
    return passed("new-walker", f"{listed(walker.name for walker in walkers)}, on the ticket's screen.")


async def _walks(runner: CommitRunner, walkers: list[Walker], route: Flow, commit: str) -> list[Walk]:
    await runner.load(commit)
    await runner.stage.replay(route)
    return [await walker.walk(Screen(runner.stage.driver, names_culprits=False)) for walker in walkers]
