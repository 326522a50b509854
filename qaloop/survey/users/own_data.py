"""A page with one user's own data, which the app never offers to another, does not show them that data.

It opens only addresses that the app showed to the owner. What the app means is read from the other's own
pages, and from how it treats them elsewhere.
"""

import re
from collections.abc import Iterator
from urllib.parse import parse_qsl, unquote_plus, urlsplit

from qaloop.core.events import NotChecked
from qaloop.core.findings import Finding
from qaloop.core.flow import Flow
from qaloop.core.map import Move
from qaloop.core.steps import As, Back, Click, ExpectHidden, ExpectVisible, Goto
from qaloop.core.text import one_line
from qaloop.core.urls import has_random_id, has_token
from qaloop.core.users import VISITOR, in_words
from qaloop.drivers.protocol import Networked
from qaloop.engine.stage import Stage
from qaloop.screens.accounts import JOINING, LOGGING_IN
from qaloop.screens.places import holds_a_record, place_of, place_of_path
from qaloop.survey.users.access_findings import access_findings, most_lasting_first, target_of
from qaloop.survey.users.arrival import Arrival, marks_in, then
from qaloop.survey.users.mail_reader import addresses_of_users
from qaloop.survey.users.pages import Crawl, Page, Reader
from qaloop.tracker.map import Offer
from qaloop.walkers.protocol import Fault
from qaloop.walkers.wording import sentence

NAME = "own-data"
MOST_OF_ONE_PLACE = 3
MOST_PAGES = 60
"""Of the other's own, which are read before a page counts as never offered to them."""
MOST_SAMPLES = 6
_PAGING = re.compile(r"p|o|page|offset|start|limit|size|per_?page|sort|order", re.I)
_SHARING = re.compile(r"\b(share[ds]?|sharing|public|published|permalink|embed)\b", re.I)


def offers_at(here: Arrival, stage: Stage) -> Iterator[Offer]:
    view, by, user = here.view, here.by, stage.users.current
    request = stage.driver.page_request if isinstance(stage.driver, Networked) else None
    if not by or view.url == stage.home.url or (request and request.method != "GET"):
        return
    page = Page(view.url, view, False, stage.sandbox.url)
    is_known = any(map(page.shows, _known_data(here.route, user, stage)))
    if is_known or by.is_listed or _is_a_record(view.url):
        is_marked = any(map(page.shows, marks_in(here.route)))
        move = here.move(
            "access",
            f"{NAME} {user} {view.url} {is_marked}",
            f"who else can open {view.url}",
            check=NAME,
            source=by.source,
            queue="data",
            likeness=f"{NAME} {user} {view.place} {is_marked}",
        )
        yield Offer(move, MOST_OF_ONE_PLACE)


async def make(move: Move, reader: Reader) -> list[Finding]:
    stage, page = reader.stage, await reader.here()
    owner = stage.users.after(move.route)
    if has_random_id(move.source) and isinstance(move.route.steps[-1], Click):  # Its id may be another now.
        await reader.act(Back())
        move = move.model_copy(update={"source": (await reader.here()).view.url})
    for other in [] if page.is_an_error else [each for each in stage.users.everyone if each != owner]:
        if not (data := await _Suspicion(move, reader, page, owner, other).data_shown()):
            continue
        await reader.act(As(user=other))
        await reader.act(Goto(url=page.view.url))
        if not (found := await target_of(data, stage)):
            continue
        (text, target), whose, who = found, in_words(owner), in_words(other)
        place = place_of_path(page.view.url)
        fault = Fault(
            kind="shown-to-another",
            template=place,
            title=sentence(f"{who} can see {whose}'s own page at {place}"),
            expected=f"The app offers this page to {whose} and never to {who}, so it refuses {who}.",
            actual=f'{page.view.url} shows {who} the same as {whose}, with "{one_line(text, 80)}".',
            severity="critical",
        )
        steps = (ExpectVisible(target=target), As(user=other, same_page=True), ExpectHidden(target=target))
        doubt = f"No link to it was found for {who}, but the app may mean it to be open."
        return await access_findings(
            stage, NAME, then(reader.lasting(move.route), *steps), page.view.url, fault, doubt
        )
    return []


class _Suspicion:
    """That one page of the owner's is open to one other. The cheapest reasons to drop it come first."""

    def __init__(self, move: Move, reader: Reader, page: Page, owner: str, other: str) -> None:
        self._move, self._reader, self._page, self._owner, self._other = move, reader, page, owner, other
        self._stage, self._url = reader.stage, page.view.url

    async def data_shown(self) -> list[str]:
        """The owner's texts that the other sees there, and nowhere that they are meant to."""
        reader, url = self._reader, self._url
        if url in (mapped := reader.mapped_for(self._other)):
            return []
        theirs = await reader.read(self._other, url)
        if (
            theirs.is_refused
            or not await self._is_treated_as_the_owner(theirs)
            or await self._is_a_share_link()
        ):
            return []
        starts = [*filter(None, [self._move.source]), *mapped]
        crawl = await reader.crawl(self._other, (each for each in starts if each != url), MOST_PAGES, url)
        if url in crawl.offered:
            return []
        data = [
            text
            for text in await self._own_texts(crawl)
            if theirs.shows(text)
            and text.casefold() not in unquote_plus(url).casefold()
            and not any(page.shows(text) for page in crawl.pages)
        ]
        if not data or await self._has_more_rights(crawl):
            return []
        if self._may_be_on_an_unread_page(crawl):
            reason = f"The lists of {in_words(self._other)} are too long to tell whether they offer it."
            self._stage.emit(NotChecked(url=url, walker=NAME, reason=reason))
            return []
        return data

    async def _is_treated_as_the_owner(self, theirs: Page) -> bool:
        """A page that offers the other something of its own, such as Follow, is meant for them."""
        home, page = self._stage.home.url, self._page
        owners_home = await self._reader.read(self._owner, home)
        texts = [text for text in page.texts if text not in owners_home.texts] or page.texts
        added = theirs.controls - page.controls - (await self._reader.read(self._other, home)).controls
        return theirs.shows_most_of(texts) and all(
            LOGGING_IN.search(each) or JOINING.search(each) for each in added
        )

    async def _is_a_share_link(self) -> bool:
        """Its address is the key. One that needs a login, and then takes anyone's, is none."""
        source = await self._source()
        if _SHARING.search(f"{self._url} {source.links.get(self._url, '') if source else ''}"):
            return True
        is_unguessable = has_random_id(self._url) or has_token(self._url)
        if not is_unguessable:
            return False
        visitors = await self._reader.read(VISITOR, self._url)
        return not visitors.is_refused and visitors.shows_most_of(self._page.texts)

    async def _source(self) -> Page | None:
        return await self._reader.read(self._owner, self._move.source) if self._move.source else None

    async def _own_texts(self, crawl: Crawl) -> list[str]:
        """Those that are data, and not the words of a page that is the same for everyone."""
        page, source = self._page, await self._source()
        texts = []
        if source and (_is_a_record(self._url) or await self._is_listed_for_the_owner_alone(source)):
            texts += most_lasting_first(
                text for text in source.texts if any(text in each for each in page.texts)
            )
        if _is_a_record(self._url):
            alike = [each for each in crawl.pages if self._is_alike(each.asked) and not each.is_refused]
            for address in [each for each in (source.links if source else ()) if self._is_alike(each)][:1]:
                alike.append(await self._reader.read(self._owner, address))
            differing = (text for text in page.texts if alike and not any(each.shows(text) for each in alike))
            texts += most_lasting_first(differing)
        return [*filter(page.shows, _known_data(self._move.route, self._owner, self._stage)), *texts]

    async def _is_listed_for_the_owner_alone(self, source: Page) -> bool:
        """Another user gets the same list, without it."""
        for user in (each for each in self._stage.users.logged_in if each != self._owner):
            theirs = await self._reader.read(user, source.asked)
            if not theirs.is_refused and self._url not in theirs.links:
                name = source.links.get(self._url)
                return any(spot.is_in_a_list and spot.node.name == name for spot in source.view.spots)
        return False

    async def _has_more_rights(self, crawl: Crawl) -> bool:
        """As an administrator has: some page of theirs refuses the owner, and none of the owner's them."""
        if self._other == VISITOR:
            return False
        reader = self._reader
        owners = await reader.crawl(self._owner, reader.mapped_for(self._owner), MOST_PAGES)
        only_theirs = _opened(crawl, but_for=owners.offered)
        return await self._refuses(
            self._owner, [each for each in only_theirs if not _is_a_record(each)]
        ) and not await self._refuses(self._other, _opened(owners, but_for=crawl.offered))

    async def _refuses(self, user: str, addresses: list[str]) -> bool:
        for address in list({place_of(each): each for each in addresses}.values())[:MOST_SAMPLES]:
            if (await self._reader.read(user, address)).is_refused:
                return True
        return False

    def _may_be_on_an_unread_page(self, crawl: Crawl) -> bool:
        listing = (page for page in crawl.pages if any(map(self._is_alike, page.links)))
        places = {place_of(page.asked) for page in listing} - {place_of(self._url)}
        return any(place_of(address) in places for address in crawl.left)

    def _is_alike(self, address: str) -> bool:
        return address != self._url and _kind_of(address) == _kind_of(self._url)


def _known_data(route: Flow, user: str, stage: Stage) -> list[str]:
    """What qaloop typed itself, and the user's address."""
    return [*marks_in(route), *filter(None, [addresses_of_users(stage).get(user)])]


def _is_a_record(url: str) -> bool:
    return holds_a_record(place_of(url)) or bool(_kind_of(url)[1])


def _kind_of(url: str) -> tuple[str, list[str]]:
    """Its place, and the keys of its query that name a record."""
    query = parse_qsl(urlsplit(url).query)
    ids = (
        key for key, value in query if holds_a_record(place_of(f"/{value}")) and not _PAGING.fullmatch(key)
    )
    return place_of(url), sorted(ids)


def _opened(crawl: Crawl, but_for: set[str]) -> list[str]:
    return [page.asked for page in crawl.pages if not page.is_refused and page.asked not in but_for]
