"""An explorer's session: held to its persona's limits, with a note of what it reaches and reports."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from qaloop.core.conditions import Condition
from qaloop.core.errors import ActionError, UsageError, WriteBlocked
from qaloop.core.findings import Finding
from qaloop.core.flow import Flow
from qaloop.core.personas import Persona
from qaloop.core.prompts import as_data
from qaloop.core.signals import SignalReader
from qaloop.core.steps import Action, Assume, Expectation, ExpectNever, Read
from qaloop.core.tickets import Ticket
from qaloop.core.urls import without_ids
from qaloop.engine.stage import Stage
from qaloop.engine.walker_runner import WalkerRunner
from qaloop.proof.background_prover import Prover, Shrink
from qaloop.proof.filing import Filer, Filing
from qaloop.screens.view import read_view
from qaloop.tools.explorer.persona_limits import require_able
from qaloop.tools.session import Session
from qaloop.tracker.tracker import Tracker
from qaloop.tracker.unproved import Unproved

WALKERS_ERRORS = ("script-error", "failed-request", "server-error", "app-crash")


@dataclass(frozen=True)
class Stop:
    """A place for the walkers to come back to."""

    screen: str
    route: Flow
    has_errors: bool


class ExplorerSession(Session):
    def __init__(
        self, stage: Stage, condition: Condition, night: int | None = None, is_timed: bool = False
    ) -> None:
        super().__init__(stage, condition)
        self.night = night
        self._is_timed = is_timed
        self._judged: list[str] = []
        self.persona: Persona | None = None
        """Without one, it is a plain session."""
        self.filed: list[Ticket] = []
        self.rules_tried: set[str] = set()
        self.rules_reported: set[str] = set()
        """The names of those whose break it has handed in."""
        """The text of each rule that it has handed in."""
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

    @cached_property
    def prover(self) -> Prover:
        return Prover(self.stage, self.tracker, self.night, self._note_judged)

    async def hand_in(self, stored: Unproved, shrink: Shrink | None = None) -> str:
        """Says what becomes of it. The app may be anywhere afterwards."""
        if not (filer := Filer(self.stage, self.tracker, self.night)).wants_replays(stored.finding):
            [filing] = await filer.file([stored.finding])
            self.tracker.unproved.remove(stored.id)
            return self.told(filing)
        self.prover.take(stored, shrink)
        if self.prover.has_second_copy:
            return (
                "It is stored, and is being replayed. A later answer tells if it is new, known or unproved."
            )
        if self._is_timed:
            return "It is stored, and will be replayed when you have finished."
        await self.prover.finish()
        return "\n".join(self.take_results())

    def take_results(self) -> list[str]:
        """Of the proofs that have ended since the last call."""
        judged, self._judged = self._judged, []
        return judged

    def told(self, filing: Filing) -> str:
        """Also notes a new ticket as this session's."""
        if not (ticket := filing.ticket):
            return f"Not filed{' yet' * filing.is_troubled}.\n{as_data(filing.detail)}"
        if filing.result == "known":
            why = f"\nDismissed because: {ticket.reason}" * bool(
                ticket.state == "dismissed" and ticket.reason
            )
            return f"Already known as ticket {ticket.id} ({ticket.state}).\n{as_data(ticket.title + why)}"
        if ticket.duplicate_of:
            return f"Kept as a duplicate of ticket {ticket.duplicate_of}."
        self.filed.append(ticket)
        if ticket.confidence == "opinion":
            return f"Filed as opinion {ticket.id}, with a screenshot. A person will decide on it."
        steps = "\n".join(f"{number}. {step}" for number, step in enumerate(ticket.finding.flow.steps, 1))
        return (
            f"Filed as ticket {ticket.id}: it failed in {ticket.failures} of {ticket.replays} replays "
            f"from a clean start, with these steps.\n{as_data(steps)}"
        )

    def _note_judged(self, finding: Finding, filing: Filing) -> None:
        self._judged.append(f"{self.told(filing)}\nThat was the report:\n{as_data(finding.title)}")

    async def start_unseen(self) -> None:
        await super().start_unseen()
        self._is_troubled = False
        users = self.stage.users
        for step in (
            users.opening(users.named(self.persona.user)) if self.persona and self.persona.user else ()
        ):
            await super().do(step)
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
        if route and self.persona and self.persona.user:
            route = route if self.stage.users.after(route) == self.stage.users.current else None
        try:
            for step in route.steps if route else ():
                if isinstance(step, Action) and [step] != self.steps:
                    await self.do(step)
        except (ActionError, UsageError, WriteBlocked):
            await self.start_unseen()
        return await self.snapshot()

    async def return_to(self, steps: Sequence[Action]) -> None:
        """A clean start, and as many of the steps as can be made."""
        await self.start_unseen()
        with suppress(ActionError, UsageError, WriteBlocked):
            for step in steps[len(self.steps) :]:
                await self.do(step)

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
