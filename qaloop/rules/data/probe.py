"""Uses the app for a data check, and reads what comes of it."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

from qaloop.core.conditions import DESKTOP, Condition
from qaloop.core.errors import ActionError
from qaloop.core.events import Progress
from qaloop.core.flow import Flow
from qaloop.core.signals import ListReader, Signal
from qaloop.core.steps import Action, Click, DoubleClick, Goto, Hover, Reload
from qaloop.core.targets import Target
from qaloop.core.urls import has_random_id
from qaloop.drivers.protocol import Networked, in_a_hurry
from qaloop.engine.navigator import Navigator, leads_to, read_stored
from qaloop.engine.stage import Stage
from qaloop.screens.records.forms import RecordForm, read_forms
from qaloop.screens.records.lists import RecordList, read_lists
from qaloop.screens.spots import FIELDS, Spot
from qaloop.screens.view import View

Steps = tuple[Action, ...]
LOOKING = Goto | Reload | Click | DoubleClick | Hover
ERRORS = ("script-error", "server-error", "server-crash", "no-answer")


class Crashed(ActionError):
    """The server failed. That is a walker's finding, and says nothing about the data."""


class Page(View):
    @cached_property
    def texts(self) -> list[str]:
        """What it says, outside its fields."""
        nodes = (spot.node for spot in self.spots if spot.node.role not in (*FIELDS, "option"))
        return [text for node in nodes for text in (node.name, node.value) if text]

    def shows(self, text: str) -> bool:
        return any(text.casefold() in each.casefold() for each in self.texts)

    @cached_property
    def controls(self) -> list[Spot]:
        usable = (spot for spot in self.spots if spot.is_control and spot.node.ref and not spot.is_veiled)
        return [spot for spot in usable if "disabled" not in spot.node.states]


def loading(url: str) -> Steps:
    """Loads that page anew. One with a random id in its address must be on show already."""
    if has_random_id(url):
        return (Reload(),)
    return (Goto(url=url), Reload()) if "#" in url else (Goto(url=url),)


class Probe:
    def __init__(
        self, stage: Stage, navigator: Navigator, on_error: Callable[[Flow], Awaitable[None]]
    ) -> None:
        """`on_error` is called on a screen where the app has just had an error, with the route to it."""
        self.stage, self._navigator, self._on_error = stage, navigator, on_error
        self.moves = 0
        self.signals: list[Signal] = []
        """Those of the last step."""
        self.covered: set[Target] = set()
        """Buttons that an entry has hidden, as a calendar that opens under its field does."""
        self.gaps: list[str] = []
        """What a check set out to do and could not, each in a sentence for the report."""
        self._reader = ListReader(stage.driver.signals)
        self._written_at = 0
        """How many steps there were up to the last that sent a write."""

    @property
    def steps(self) -> Steps:
        """All that was done since the app's data was as seeded."""
        route = self._navigator.route
        return tuple(step for step in route.steps if isinstance(step, Action)) if route else ()

    async def go(self, steps: Sequence[Action], condition: Condition = DESKTOP) -> None:
        """As from a clean start. Raises `ActionError` where a step cannot be made."""
        here, route = self._navigator.route, Flow(steps=tuple(steps)).at(condition)
        if not (here and leads_to(here, route)):
            await self._navigator.leave()
            await self._navigator.go(route.model_copy(update={"steps": route.steps[:1]}))
            self._reader.fresh()
            self._written_at = 0
        await self.then(*steps[len(self.steps) :])

    async def then(self, *steps: Action) -> None:
        for step in steps:
            if not self._navigator.route:
                raise ActionError("The app is no longer where the steps left it.")
            self.stage.emit(Progress(doing=f"checking data: {step}"))
            self.moves += 1
            try:
                with in_a_hurry():
                    await self._navigator.act(step)
            finally:
                self.signals = self._reader.fresh()
            if self.writes and not isinstance(step, Goto | Reload):
                self._written_at = len(self.steps)
            await self._look_for_errors()

    async def visit(self, doing: Steps, way: Steps, condition: Condition = DESKTOP) -> None:
        """Follows `way` after `doing`. If it opens an address first, other visits since do not matter."""
        route, since = self._navigator.route, self.steps[len(doing) :]
        is_done = route and route.condition == condition and self.steps[: len(doing)] == doing
        has_only_looked = self._written_at <= len(doing) and all(isinstance(step, LOOKING) for step in since)
        if is_done and has_only_looked and way and isinstance(way[0], Goto):
            await self.then(*way)
        else:
            await self.go((*doing, *way), condition)

    @contextmanager
    def trying(self, what: str) -> Iterator[None]:
        """For one part of a check. If it breaks off, the other parts go on, and the report says so."""
        try:
            yield
        except ActionError as error:
            self.gaps.append(f"{what} broke off. {error}")

    def start_afresh(self) -> None:
        """For after a step that may have changed data without a sign, as a link that deletes does."""
        self._navigator.start_afresh()

    @property
    def writes(self) -> list[Signal]:
        """The requests of the last step that may have changed data."""
        return [each for each in self.signals if each.may_change_data]

    @property
    def is_answer_to_a_write(self) -> bool:
        """Reloading such a page would send its form again."""
        driver = self.stage.driver
        page = driver.page_request if isinstance(driver, Networked) else None
        return bool(page and page.method != "GET")

    async def stored(self) -> str | None:
        return await read_stored(self.stage.driver)

    async def look(self) -> Page:
        view = await self._navigator.look()
        return Page(view.url, view.place, view.tree, view.veiled)

    async def forms(self) -> list[RecordForm]:
        return await read_forms(self.stage.driver)

    async def list_of(self, selector: str = "", text: str = "") -> RecordList | None:
        return next(iter(await read_lists(self.stage.driver, selector, text)), None)

    async def click_on(self, spot: Spot) -> Click:
        """The step, which is not yet made."""
        return Click(target=(await self.stage.driver.identify(spot.node.ref or "")).target)

    async def _look_for_errors(self) -> None:
        has_failed = any((each.status or 0) >= 500 for each in self.signals)
        route = self._navigator.route
        if not route or any(getattr(step, "network", None) for step in route.steps):
            return
        if has_failed or any(each.kind in ERRORS for each in self.signals):
            await self._on_error(route)
        if has_failed:
            self.start_afresh()
            raise Crashed("The server answered with an error.")
