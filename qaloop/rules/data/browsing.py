"""Looks through a list: its pages, its search, its filters and its orders."""

import re
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import parse_qsl

from qaloop.core.errors import ActionError
from qaloop.core.steps import AnyStep, Click, Press, Read, Select, Type
from qaloop.rules.data.probe import Page, Probe, Steps
from qaloop.rules.data.protocol import Experiment, NotUnderstood
from qaloop.screens.places import address_of, changed_keys, page_of
from qaloop.screens.records.lists import RecordList, Row
from qaloop.screens.spots import Spot
from qaloop.screens.words import destroys, turns_the_page

MOST_PAGES = 6
MOST_FILTERS = 3
_PAGE_KEY = re.compile(r"page|^p$|offset|^start$|skip", re.I)


@dataclass(frozen=True)
class Sheet:
    """One page of a list."""

    steps: Steps
    """From a clean start."""
    records: RecordList
    url: str

    @property
    def where(self) -> str:
        return self.url.partition("?")[0] if "#" in self.url else page_of(self.url)


@dataclass(frozen=True)
class Pages:
    sheets: list[Sheet]
    is_complete: bool
    """The last of them leads to no other."""

    @property
    def rows(self) -> list[Row]:
        return [row for sheet in self.sheets for row in sheet.records.rows]

    @property
    def first(self) -> RecordList:
        return self.sheets[0].records


class Lister:
    """A list that a route leads to. It remembers what it has seen, since looking changes nothing."""

    def __init__(self, probe: Probe, route: Steps, selector: str) -> None:
        self.probe, self.route, self._selector = probe, route, selector
        self._pages: dict[Steps, Pages] = {}
        self._filters: list[Steps] | None = None

    async def whole(self) -> Pages:
        pages = await self.pages()
        if len(pages.first.rows) < 2:
            raise NotUnderstood("It holds fewer than two records.")
        return pages

    async def read(self) -> Sheet:
        """As it stands."""
        records = await self.probe.list_of(self._selector)
        if not records or self.probe.stage.error_page:
            raise ActionError("The list is not on show.")
        return Sheet(self.probe.steps, records, await self.probe.stage.driver.location())

    async def sheet(self, *steps: Steps) -> Sheet:
        """The first page after those steps."""
        await self.probe.go(sum(steps, self.route))
        return await self.read()

    async def pages(self, *steps: Steps) -> Pages:
        """Each page after those steps, up to a limit."""
        if (key := sum(steps, ())) not in self._pages:
            self._pages[key] = await self._page_through(await self.sheet(*steps))
        return self._pages[key]

    async def filters(self) -> list[Steps]:
        """One for each way to narrow the list to some of its records."""
        if self._filters is None:
            every, self._filters, done = (await self.whole()).rows, [], set[object]()
            for group, steps in [each async for each in self._filters_on_offer()]:
                if group not in done and len(done) < MOST_FILTERS:
                    with suppress(ActionError):
                        rows = (await self.pages(steps)).rows
                        if rows and {row.text for row in rows} != {row.text for row in every}:
                            self._filters.append(steps)
                            done.add(group)
        return self._filters

    def experiment(self, first: RecordList, doing: Sequence[AnyStep], *looking: AnyStep) -> Experiment:
        """`doing` follows the route. The names on the `first` page are read there, and not spelled out."""
        if (column := first.name_column) is None:
            return Experiment((*self.route, *doing), looking)
        recalled = {name: f"seeded[{at}].text" for at, name in enumerate(first.cells_of(column))}
        read = Read(read="seeded", target=first.column_at(column))
        return Experiment((*self.route, read, *doing), looking, recalled=recalled)

    def since_route(self, sheet: Sheet) -> Steps:
        return sheet.steps[len(self.route) :]

    async def _filters_on_offer(self) -> AsyncIterator[tuple[object, Steps]]:
        """Two from each group, as the first may be "All"."""
        probe = self.probe
        await probe.go(self.route)
        page, counts = await probe.look(), dict[object, int]()
        for spot in page.controls:
            group = _filter_group(spot, page, probe.stage.sandbox.url)
            if group and counts.setdefault(group, 0) < 2:
                counts[group] += 1
                yield group, (await probe.click_on(spot),)
        for form in await probe.forms():
            if any(each.kind == "tick" and each.is_in_row for each in form.fields):
                continue  # Its lists act on the ticked rows.
            is_for_looking = form.is_search or all(
                each.kind == "choice" or each.hint.type == "search" for each in form.fields
            )
            for field in (
                each
                for each in form.fields
                if is_for_looking and each.kind == "choice" and not each.is_in_row
            ):
                labels = [
                    each.label for each in field.options if each.label != field.value and not each.is_blank
                ]
                send = [Click(target=button.target) for button in form.buttons[:1] if form.is_search]
                for label in [each for each in labels if not (destroys(each) or each[:1].isdigit())][:2]:
                    yield field.key, (Select(target=field.target, option=label), *send)

    async def _page_through(self, first: Sheet) -> Pages:
        sheets = [first]
        while step := await next_page(self.probe, await self.probe.look(), len(sheets)):
            if len(sheets) == MOST_PAGES:
                return Pages(sheets, is_complete=False)
            try:
                await self.probe.then(step)
                sheet = await self.read()
            except ActionError:
                return Pages(sheets, is_complete=False)
            earlier, rows = sheets[-1].records.rows, sheet.records.rows
            if not rows or [row.text for row in rows] == [row.text for row in earlier]:
                break
            if len(rows) > len(earlier) and rows[: len(earlier)] == earlier:  # It loads more into one page.
                return Pages([first], is_complete=False)
            sheets.append(sheet)
        return Pages(sheets, is_complete=True)


def searching(records: RecordList, text: str) -> Steps:
    assert records.search
    return Type(target=records.search.target, text=text), Press(key="Enter", target=records.search.target)


async def next_page(probe: Probe, page: Page, number: int) -> Click | None:
    """From the page with that number, counted from 1."""
    controls = [
        spot for spot in page.controls if spot.node.role in ("link", "button") and "table" not in spot.context
    ]
    is_by_links = any(_page_in(spot.node.url) is not None for spot in controls)
    live = [spot for spot in controls if not (is_by_links and spot.node.url == "#")]
    here = _page_in(page.url) or 0
    later = sorted(
        (spot for spot in live if (_page_in(spot.node.url) or 0) > max(here, 1)),
        key=lambda spot: _page_in(spot.node.url) or 0,
    )
    numbered = [
        spot
        for spot in live
        if spot.name == str(number + 1) and (spot in later or not (is_by_links or spot.is_in_row))
    ]
    found = [*numbered, *(spot for spot in live if turns_the_page(spot.name)), *later]
    return await probe.click_on(found[0]) if found else None


def _page_in(url: str | None) -> int | None:
    """The page or offset that an address names."""
    query = parse_qsl((url or "").partition("?")[2].partition("#")[0])
    return next(
        (
            int(value)
            for key, value in query
            if _PAGE_KEY.search(key)
            and "size" not in key.lower()
            and "per" not in key.lower()
            and value.isdecimal()
        ),
        None,
    )


def _filter_group(spot: Spot, page: Page, app_url: str) -> object:
    """The same for the links that filter by one thing. Empty for any other control."""
    href = spot.node.url
    if not href or "table" in spot.context or spot.name.isdigit() or destroys(spot.name, href):
        return None
    if href.startswith("#/"):
        return None if spot.is_in_row or spot.is_in_frame or href == "#/" else "#"
    address = address_of(href, page.url, app_url)
    if not address or page_of(address) != page_of(page.url):
        return None
    keys = changed_keys(address, page.url)
    return None if any(map(_PAGE_KEY.search, keys)) else tuple(keys)
