"""Carrying out the moves that run walkers."""

from qaloop.core.findings import Finding
from qaloop.core.flow import Flow
from qaloop.core.map import Move
from qaloop.core.targets import Target
from qaloop.drivers.protocol import Identity
from qaloop.engine.navigator import Navigator
from qaloop.engine.stage import Stage
from qaloop.engine.walker_runner import WalkerRunner, variants_of, walk_variant
from qaloop.screens.data_guard import is_language_known
from qaloop.screens.view import View
from qaloop.tracker.map import Map, Offer
from qaloop.walkers.behaviour import forbidden
from qaloop.walkers.contracts.walker import NAME as CONTRACT
from qaloop.walkers.contracts.walker import has_contracts
from qaloop.walkers.registry import acting_walkers, all_walkers, quick_walkers, walker_named

APP_WIDE = "the whole app"
APP_WIDE_RANK, VARIANT_RANK, CONTRACT_RANK = 26, 18, 50
DEAD = "dead-control"
OF_A_MAIL = ("leaked-value", "broken-link")


class Walks:
    def __init__(self, stage: Stage, navigator: Navigator, map_: Map, night: int) -> None:
        self._stage, self._navigator, self._map, self._night = stage, navigator, map_, night
        self._done: set[str] = set()
        looking, acting = all_walkers(stage.project), acting_walkers(stage.project)
        self._quick = quick_walkers(stage.project)
        self._swept = [walker for walker in looking if walker not in self._quick]
        # The survey clicks every control anyway, and asks about those that seem to do nothing.
        self._dead = [walker for walker in acting if walker.name == DEAD]
        self._app_wide = [walker for walker in acting if walker.is_app_wide]
        # Its cases are many, so it has a move of its own, late in the survey.
        self._contract = [walker for walker in acting if walker.name == CONTRACT]
        apart = (*self._dead, *self._app_wide, *self._contract)
        self._acting = [walker for walker in acting if walker not in apart]

    async def run_quick(self, route: Flow, view: View | None = None) -> list[Finding]:
        return await WalkerRunner(self._stage, route, self._done, view).glance(self._quick)

    async def after_action(self) -> list[Finding]:
        """Whether the last action killed the server or got no answer."""
        route = self._navigator.attempted
        return await WalkerRunner(self._stage, route).after_action() if route else []

    async def ask_if_logged_out(self, route: Flow) -> list[Finding]:
        await self._navigator.leave()
        if not (findings := await WalkerRunner(self._stage, route).after_action(asks_for_login=True)):
            return []
        self._navigator.start_afresh()
        # In another language, the control's name may well say that it logs out.
        return findings if await is_language_known(self._stage.driver) else []

    async def ask_if_dead(self, route: Flow, control: Identity) -> list[Finding]:
        findings = await self.run_quick(self._navigator.route or route)
        self._navigator.lose_track()
        return findings + await WalkerRunner(self._stage, route).glance(self._dead, only=control.id)

    async def ask_if_forbidden(self, route: Flow, control: Target) -> list[Finding]:
        """For a control on that route's screen."""
        if forbidden.NAME in self._stage.project.config.walkers.silenced:
            return []
        await self._navigator.go(route)
        matches = await self._stage.driver.find(control)
        self._navigator.start_afresh()
        runner, walker = WalkerRunner(self._stage, route), walker_named(forbidden.NAME, self._stage.project)
        findings = await runner.glance([walker], only=matches[0].id) if matches else []
        doubt = "Only you know whether the offer is wrong or the refusal."
        return [each.model_copy(update={"doubt": doubt}) for each in findings]

    async def run_on_mail(self, route: Flow) -> list[Finding]:
        """Its looks are left alone, since no mail program shows it as a browser does."""
        self._navigator.start_afresh()
        walkers = (each for each in (*self._quick, *self._acting) if each.name in OF_A_MAIL)
        return await WalkerRunner(self._stage, route).glance(walkers)

    def offer_app_wide(self, screen: str, route: Flow) -> None:
        if self._app_wide:
            self._offer(screen, route, APP_WIDE, APP_WIDE_RANK)

    async def make(self, move: Move) -> list[Finding]:
        """A `strain` is a further walk: in a variant, or by a walker that has a move of its own."""
        if move.kind == "strain" and move.control not in (APP_WIDE, CONTRACT):
            return await self._walk_variant(move)
        await self._navigator.go(move.route)
        runner = WalkerRunner(self._stage, move.route, self._done)
        if move.kind == "strain":
            self._navigator.start_afresh()
            return await runner.act(self._contract if move.control == CONTRACT else self._app_wide)
        findings = await runner.glance(self._quick) + await runner.sweep(self._swept)
        if self._contract and await has_contracts(self._stage.driver):
            self._offer(move.screen, move.route, CONTRACT, CONTRACT_RANK, move.place)
        self._navigator.lose_track()
        findings += await runner.act(self._acting)
        runner.announce()
        self._map.note_walked(move.screen, runner.conditions, self._night)
        for variant in variants_of(self._stage.project, runner.unseen_theme):
            self._offer(move.screen, move.route, variant.name, VARIANT_RANK, move.place)
        return findings

    async def _walk_variant(self, move: Move) -> list[Finding]:
        self._navigator.start_afresh()
        for variant in variants_of(self._stage.project, "dark"):
            if variant.name == move.control:
                findings, conditions = await walk_variant(self._stage, move.route, variant)
                self._map.note_walked(move.screen, conditions, self._night)
                return findings
        return []  # An earlier night's config asked for it.

    def _offer(self, screen: str, route: Flow, name: str, rank: int, place: str = "") -> None:
        key = f"strain {screen} {name}"
        move = Move(
            key=key,
            kind="strain",
            label=name,
            screen=screen,
            place=place,
            route=route,
            rank=rank,
            queue="walk",
            control=name,
            likeness=name,
        )
        self._map.moves.offer([Offer(move)], self._night)
