"""Reading pages as one user and then as another, on the same data."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import urlsplit

from qaloop.core.errors import ActionError
from qaloop.core.events import Progress
from qaloop.core.flow import Flow
from qaloop.core.nodes import Node
from qaloop.core.steps import Action, As, Goto
from qaloop.engine.navigator import Navigator
from qaloop.rules.data.lasting_routes import LastingRoutes
from qaloop.screens import places
from qaloop.screens.controls import all_controls_of
from qaloop.screens.spots import FIELDS
from qaloop.screens.view import View
from qaloop.screens.words import destroys, leaves, masked
from qaloop.survey.context import SurveyContext
from qaloop.survey.users.arrival import Arrival

MOST_OF_ONE_PLACE = 3
MOST_OF_ONE_PATH = 10
"""With other queries, such as the pages of a list."""
ALIKE = 0.6
"""The share of one page's texts that another must show, to count as the same."""


@dataclass(frozen=True)
class Page:
    asked: str
    view: View
    is_an_error: bool
    app_url: str

    @property
    def is_refused(self) -> bool:
        return self.is_an_error or places.place_of(self.view.url) != places.place_of(self.asked)

    @cached_property
    def texts(self) -> list[str]:
        """Outside the frame, and without the names of buttons and fields, which are never data."""
        nodes = (spot.node for spot in self.view.spots if not (spot.is_in_frame or spot.node.children))
        found = (
            node.value if node.role in FIELDS else node.value or node.name
            for node in nodes
            if node.role not in ("button", "columnheader")
        )
        return list(dict.fromkeys(filter(None, map(str.strip, found))))

    @cached_property
    def controls(self) -> set[str]:
        """Outside the frame."""
        own = (each for each in all_controls_of(self.view) if not each.spot.is_in_frame)
        return {f"{each.node.role} {masked(each.name)}" for each in own}

    @cached_property
    def links(self) -> dict[str, str]:
        """The name of each, by its address in the app."""
        nodes = (node for node in self.view.tree.walk() if node.url and not places.is_in_page(node.url))
        found = ((places.address_of(node.url or "", self.view.url, self.app_url), node) for node in nodes)
        return {places.without_anchor(address): node.name for address, node in found if address}

    def shows(self, text: str) -> bool:
        return text.casefold() in self._everything

    def shows_most_of(self, texts: list[str]) -> bool:
        return bool(texts) and sum(map(self.shows, texts)) >= ALIKE * len(texts)

    @cached_property
    def _everything(self) -> str:
        return "\n".join(f"{node.name}\n{node.value}" for node in self.view.tree.walk()).casefold()


@dataclass(frozen=True)
class Crawl:
    pages: list[Page]
    offered: set[str]
    left: set[str]
    """The addresses that there was no room for."""


class Reader:
    def __init__(self, context: SurveyContext, navigator: Navigator) -> None:
        self.stage, self._context, self._navigator = context.stage, context, navigator
        self._routes: dict[str, LastingRoutes] = defaultdict(lambda: LastingRoutes(self.stage.sandbox.url))
        self._as_seeded: dict[tuple[str, str], Page] = {}
        self._pages = self._as_seeded

    def note(self, here: Arrival) -> None:
        self._routes[self.stage.users.current].note_links(here.view, here.route)

    def lasting(self, route: Flow) -> Flow:
        steps = self._routes[self.stage.users.after(route)].of(route).steps
        once = (
            step
            for at, step in enumerate(steps)
            if not (at and isinstance(step, As) and step == steps[at - 1])
        )
        return route.model_copy(update={"steps": tuple(once)})

    async def begin(self, route: Flow) -> None:
        """Pages are then read on the data as that route leaves it."""
        await self._navigator.go(route)
        # Users who sign up are made anew at each start.
        is_other = await self._navigator.has_changed_things() or self.stage.project.signed_up()
        self._pages = {} if is_other else self._as_seeded

    async def here(self, asked: str = "") -> Page:
        view = await self._navigator.look()
        return Page(asked or view.url, view, bool(self.stage.error_page), self.stage.sandbox.url)

    async def act(self, action: Action) -> None:
        await self._navigator.act(action)

    def start_afresh(self) -> None:
        self._navigator.start_afresh()

    async def read(self, user: str, address: str) -> Page:
        if (user, address) not in self._pages:
            self.stage.emit(Progress(doing=f"reading {address} as {user}"))
            if self.stage.users.current != user:
                await self.act(As(user=user))
            try:
                await self.act(Goto(url=address))
                page = await self.here(address)
            except ActionError:  # It leads outside the app, as to a single sign-on.
                page = Page(address, View("", "", Node("document")), True, self.stage.sandbox.url)
            self._pages[user, address] = page
        return self._pages[user, address]

    def mapped_for(self, user: str) -> list[str]:
        """The addresses that the survey has seen offered to that user."""
        links = self._context.tracker.map.moves.links(self._context.night)
        own = (move for move in links if self.stage.users.after(move.route) == user)
        return list(dict.fromkeys(move.url for move in own))

    async def crawl(self, user: str, starts: Iterable[str], most: int, until: str = "") -> Crawl:
        """Follows links, the nearest first, and stops early at a link to `until`."""
        waiting = dict.fromkeys([self.stage.home.url, *starts], "")
        crawl, counts = Crawl([], set(), set()), Counter[str]()
        while waiting and until not in crawl.offered:
            name = waiting.pop(address := next(iter(waiting)))
            if leaves(name, address) or destroys(name, address) or places.is_file(address):
                continue
            group, room = (
                (places.page_of(address) + "?", MOST_OF_ONE_PATH)
                if urlsplit(address).query
                else (places.place_of(address), MOST_OF_ONE_PLACE)
            )
            if len(crawl.pages) >= most or counts[group] >= room:
                crawl.left.add(address)
                continue
            counts[group] += 1
            crawl.pages.append(page := await self.read(user, address))
            read = {each.asked for each in crawl.pages}
            waiting |= {link: name for link, name in page.links.items() if link not in crawl.offered | read}
            crawl.offered.update(page.links, [page.view.url] if page.view.url != address else [])
        return crawl
