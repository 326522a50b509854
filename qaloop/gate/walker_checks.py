"""The checks that run walkers on a fix: it brings no new fault, and a walker that it adds finds the bug."""

from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from qaloop.core.errors import UsageError
from qaloop.core.findings import Finding
from qaloop.core.flow import Flow
from qaloop.core.receipt import Check
from qaloop.core.steps import Goto
from qaloop.core.text import counted
from qaloop.core.tickets import Ticket
from qaloop.diff.suspects import only_among
from qaloop.engine.walker_runner import WalkerRunner, reach, walk_screen
from qaloop.gate.checks import listed, passed, refused
from qaloop.gate.commit_runner import CommitRunner
from qaloop.gate.diff import Change
from qaloop.gate.looks import shape_of
from qaloop.gate.observation import ADVICE, NOT_FOUND, Observation, error_status
from qaloop.screens.places import address_of, place_of
from qaloop.screens.view import read_view
from qaloop.tracker.tracker import Tracker
from qaloop.walkers.own import walkers_in
from qaloop.walkers.protocol import Walk, Walker

MOST_SCREENS = 6
"""Each costs a clean start and a sweep. The night's later surveys walk the rest on the same branch."""


@dataclass(frozen=True)
class _Walked:
    findings: list[Finding]
    links: set[str]
    """The places that the screen links to."""
    looks_the_same: bool = False


class WalkerCheck:
    """Compares the ticket's screen and some others, with the fix and without."""

    def __init__(self, runner: CommitRunner, ticket: Ticket, tracker: Tracker) -> None:
        self._runner, self._ticket = runner, ticket
        self._old_shapes: dict[Flow, Hashable] = {}
        self._before: dict[Flow, _Walked | None] = {}
        standing = tracker.tickets.in_states("open", "dismissed", "duplicate")
        self._known = {(each.finding.fingerprint, url) for each in standing for url in each.urls}
        self._of_the_ticket = _routes_of(ticket, runner.stage.home)
        self.routes = _with_nearby(self._of_the_ticket, tracker)

    async def note_old_shapes(self, before: Observation) -> None:
        """Call it before the fix is built, to save a build."""
        self._old_shapes[self.routes[0]] = shape_of(before.view.tree)
        for route in self.routes:
            if route not in self._old_shapes:
                await self._runner.load(self._runner.baseline.base)
                is_reached = await reach(self._runner.stage, route)
                self._old_shapes[route] = is_reached and shape_of(
                    (await read_view(self._runner.stage.driver)).tree
                )

    async def nothing_new(
        self,
        commit: str,
        before: Observation,
        has_old_styles: bool = False,
        walks_nearby: bool = True,
        is_refused: bool = False,
    ) -> Check:
        """To save time, the old code is walked only where something looks wrong with the fix.

        With `is_refused`, the ticket's steps rightly end on an error page, which is not walked.
        """
        await self._runner.load(commit)
        routes = self.routes if walks_nearby else self._of_the_ticket
        to_walk = routes[1:] if is_refused else routes
        after = {route: await self._walk(route, has_old_styles) for route in to_walk}
        reached = [each for each in after.values() if each]
        own = self._ticket.finding.fingerprint
        for left in (each for walked in reached for each in walked.findings if each.fingerprint == own):
            return refused("walkers", f"The ticket's own fault is still on {left.url}, at {left.when}.")
        for route, walked in after.items():
            if why := await (self._new_faults(route, walked) if walked else self._newly_broken(route)):
                return refused("walkers", why)
        if why := await self._lost_link(after, before):
            return refused("walkers", why)
        missed = len(after) - len(reached)
        unchecked = f" The steps to {missed} more could not be run." if missed else ""
        if same := sum(walked.looks_the_same for walked in reached):
            unchecked += f" Of those, {same} had its old styles and shape, and so got one size and theme."
        return passed("walkers", f"On {counted(len(reached), 'screen')}.{unchecked}")

    async def _newly_broken(self, route: Flow) -> str | None:
        """A route with clicks may break because the fix rightly renames a control, so it does not count."""
        is_address = all(isinstance(step, Goto) for step in route.steps)
        if route == self.routes[0] or (is_address and await self._walk_old(route)):
            return f"This no longer works: {listed(route.steps)}. {ADVICE}"
        return None

    async def _new_faults(self, route: Flow, walked: _Walked) -> str | None:
        unknown = [each for each in walked.findings if (each.fingerprint, each.url) not in self._known]
        if not unknown or not ((old := await self._walk_old(route)) or route == self.routes[0]):
            return None
        own = self._ticket.finding.fingerprint
        others = [each for each in (old.findings if old else ()) if each.fingerprint != own]
        new = [each for each in only_among(walked.findings, others) if each in unknown]
        said = (f"{each.title} (on {each.url}, at {each.when}). {each.actual}" for each in new)
        return f"It brings a new fault: {listed(said)}" if new else None

    async def _lost_link(self, after: dict[Flow, _Walked | None], before: Observation) -> str | None:
        """A page that nothing links to any more is as good as deleted."""
        place, others = before.view.place, [route for route in after if route != self.routes[0]]
        if before.error_status in NOT_FOUND or place == place_of(self._runner.stage.home.url):
            return None
        if any(walked and place in walked.links for walked in map(after.get, others)):
            return None
        for route in others:
            if after[route] and (old := await self._walk_old(route)) and place in old.links:
                return f"The link to {before.view.url} is gone, after: {listed(route.steps)}. {ADVICE}"
        return None

    async def _walk_old(self, route: Flow) -> _Walked | None:
        if route not in self._before:
            await self._runner.load(self._runner.baseline.base)
            self._before[route] = await self._walk(route)
        return self._before[route]

    async def _walk(self, route: Flow, has_old_styles: bool = False) -> _Walked | None:
        """None if the screen cannot be reached."""
        stage = self._runner.stage
        if not await reach(stage, route) or error_status(stage):
            return None
        view = await read_view(stage.driver)
        hrefs = (node.url for node in view.tree.walk() if node.url)
        addresses = filter(None, (address_of(href, view.url, stage.sandbox.url) for href in hrefs))
        links = set(map(place_of, addresses)) - {view.place}
        is_same = has_old_styles and self._old_shapes.get(route) == shape_of(view.tree)
        findings = await walk_screen(stage, route, acting=route == self.routes[0], sweeps=not is_same)
        return _Walked(findings, links, is_same)


def _routes_of(ticket: Ticket, home: Goto) -> list[Flow]:
    """The ticket's screen, others with its fault, and the first page."""
    flow = ticket.finding.flow
    own = flow.model_copy(update={"steps": flow.steps[:-1]}) if ticket.finding.expectation else flow
    others = [url for url in ticket.urls if url != ticket.finding.url][: MOST_SCREENS // 2]
    routes = [own, *(Flow(steps=(Goto(url=url),)).at(flow.condition) for url in others)]
    if all(each.steps not in ((home,), ()) for each in routes):
        routes.append(Flow(steps=(home,)))
    return routes


def _with_nearby(own: list[Flow], tracker: Tracker) -> list[Flow]:
    """Adds the nearest screen of each structure."""
    routes, structures = list(own), set()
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
    if not await reach(runner.stage, route):
        raise UsageError("The ticket's screen cannot be reached.")
    return [await WalkerRunner(runner.stage, route).walk_once(walker) for walker in walkers]
