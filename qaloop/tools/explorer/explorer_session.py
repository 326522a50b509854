"""An explorer's session: held to its persona's limits, with a note of each screen that it reaches."""

from dataclasses import dataclass
from functools import cached_property

from qaloop.core.conditions import Condition
from qaloop.core.errors import ActionError, UsageError, WriteBlocked
from qaloop.core.findings import Finding
from qaloop.core.flow import Flow
from qaloop.core.personas import Persona
from qaloop.core.signals import SignalReader
from qaloop.core.steps import Action, Assume, Expectation, ExpectNever, Read
from qaloop.core.tickets import Ticket
from qaloop.core.urls import without_ids
from qaloop.engine.stage import Stage
from qaloop.engine.walker_runner import WalkerRunner
from qaloop.screens.view import read_view
from qaloop.tools.explorer.persona_limits import require_able
from qaloop.tools.session import Session
from qaloop.tracker.tracker import Tracker

WALKERS_ERRORS = ("script-error", "failed-request", "server-error", "app-crash")


@dataclass(frozen=True)
class Stop:
    """A place for the walkers to come back to."""

    screen: str
    route: Flow
    has_errors: bool


class ExplorerSession(Session):
    def __init__(self, stage: Stage, condition: Condition, night: int | None = None) -> None:
        super().__init__(stage, condition)
        self.night = night
        self.persona: Persona | None = None
        """Without one, it is a plain session."""
        self.filed: list[Ticket] = []
        self.stops: dict[tuple[str, ...], Stop] = {}
        """By the screen, and the errors that came with it."""
        self.findings: list[Finding] = []
        """Actions that killed the server or got no answer. They are proved once the model is done."""
        self.screen = ""
        """The key of the one on show."""
        self._is_troubled = False
        self._signals = SignalReader(stage.driver.signals)

    @cached_property
    def tracker(self) -> Tracker:
        return Tracker(self.stage.project)

    async def start_unseen(self) -> None:
        await super().start_unseen()
        self._is_troubled = False
        await self._note_screen()

    async def do(self, action: Action) -> None:
        await self._require_able(action)
        route = Flow(steps=(*self.steps, action)).at(self.condition)
        try:
            await super().do(action)
        finally:
            if self.persona and not self._is_troubled:  # Later actions only meet the same dead server.
                findings = await WalkerRunner(self.stage, route).after_action()
                self.findings, self._is_troubled = self.findings + findings, bool(findings)
        await self._note_screen()

    async def check(self, expectation: Expectation | Read | Assume) -> str | None:
        if isinstance(expectation, ExpectNever):
            await self._require_able(expectation.during)
        return await super().check(expectation)

    async def start_at(self, route: Flow | None) -> str:
        """The page at the route's end, or the first page if this persona cannot go that way."""
        await self.start_unseen()
        try:
            for step in route.steps if route else ():
                if isinstance(step, Action) and [step] != self.steps:
                    await self.do(step)
        except (ActionError, UsageError, WriteBlocked):
            await self.start_unseen()
        return await self.snapshot()

    async def _require_able(self, action: Action) -> None:
        if self.persona:
            await require_able(self.persona, self.stage.driver, action)

    async def _note_screen(self) -> None:
        if not self.persona:
            return
        view = await read_view(self.stage.driver, self.tracker.map.moves.places())
        self.screen = screen = view.identity().key
        errors = {without_ids(each.text) for each in self._signals.fresh() if each.kind in WALKERS_ERRORS}
        key = (screen, *sorted(errors))
        if key not in self.stops or len(self.steps) < len(self.stops[key].route.steps):
            self.stops[key] = Stop(screen, Flow(steps=tuple(self.steps)).at(self.condition), bool(errors))
