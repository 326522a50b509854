"""Finds a record that was just saved, by its marks: the list and the page that show it, and its form."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from qaloop.core.errors import ActionError
from qaloop.core.steps import DoubleClick, Goto, Reload
from qaloop.core.targets import Target
from qaloop.rules.data.browsing import next_page, searching
from qaloop.rules.data.editor import Editor, Ways, form_holding, renamed
from qaloop.rules.data.entries import Entries
from qaloop.rules.data.probe import Page, Steps, loading
from qaloop.screens.places import address_of, is_arranged, is_file, is_in_page
from qaloop.screens.records.forms import Field
from qaloop.screens.records.lists import RecordList
from qaloop.screens.words import cancels, destroys, edits, leaves

MOST_PAGES = 4
MOST_CONTROLS = 4


class Locator:
    def __init__(self, editor: Editor, entries: Entries) -> None:
        """The probe stands where saving those entries has left it."""
        self._editor, self._probe, self._entries = editor, editor.probe, entries
        self._saved = editor.steps_to_save(entries)
        marks = {each: editor.mark_of(each) for each in editor.form.fields if each in entries}
        self._marks = {each: mark for each, mark in marks.items() if mark and mark in str(entries[each])}
        self._name: Field | None = None
        self._ways = Ways()

    async def locate(self, tails: Sequence[Steps]) -> Editor:
        """`tails` are the ways that opened the form before it was saved."""
        editor, probe = self._editor, self._probe
        assert editor.accepted
        before, landing = editor.accepted.before, editor.accepted.after
        first = (Reload(),) if self._is_in(landing.url) else loading(landing.url)
        first = () if probe.is_answer_to_a_write and isinstance(first[0], Reload) else first
        own_links = [spot for spot in landing.controls if first and self._is_in(spot.node.url or "")]
        by_links = [(*first, await probe.click_on(spot)) for spot in own_links if spot.is_in_frame][:1]
        for tail in tails:
            for field, mark in self._marks.items():
                tail = renamed(tail, str(field.value), mark)
            if not self._ways.form and await self._visit(tail):
                await self._note_form(tail)
        edits_in_place = bool(self._ways.form)
        passed = (step.url for tail in tails for step in tail[:1] if isinstance(step, Goto))
        # The first page is above every other, and its list may be no more than a feed.
        others = (url for url in passed if url not in (before.url, probe.stage.home.url))
        above = [url for url in others if before.url.startswith(url.rstrip("/") + "/")][:1]
        nearby = [loading(url) for url in (*above, *self._nearby(before, landing))]
        for way in dict.fromkeys(
            filter(None, [first, *by_links, *(each for each in nearby if isinstance(each[0], Goto))])
        ):
            if self._marks and not self._ways.listing and await self._visit(way):
                await self._search_from(way)
        creates = not edits_in_place and not (self._name and self._name.value)
        # Of a new record's fields, any that was filled may be required without saying so.
        needed = self._entries if creates else editor.needed
        return replace(editor, name=self._name, ways=self._ways, creates=creates, needed=needed)

    def _is_in(self, url: str) -> bool:
        """Such an address changes with the record's name."""
        return any(mark.casefold() in url.casefold() for mark in self._marks.values())

    def _nearby(self, *pages: Page) -> list[str]:
        """The likeliest addresses of a list of such records: those that begin as the form's own does."""
        app_url, own = self._probe.stage.sandbox.url, pages[0].url.partition("?")[0]
        ranks: dict[str, tuple[bool, bool, int, int]] = {}
        for page in pages:
            for spot in page.controls:
                href = spot.node.url
                url = (
                    href
                    and (href.startswith("#/") or not is_in_page(href))
                    and address_of(href, page.url, app_url)
                )
                if url and not (
                    destroys(spot.name, url)
                    or leaves(spot.name, url)
                    or is_file(url)
                    or is_arranged(url)
                    or self._is_in(url)
                ):
                    rank = (
                        not cancels(spot.name),
                        not own.startswith(url),
                        -len(set(own.split("/")) & set(url.split("/"))),
                        len(url),
                    )
                    ranks[url] = min(rank, ranks.get(url, rank))
        opened = [step.url for step in self._editor.route if isinstance(step, Goto)]
        return [*sorted(ranks, key=ranks.__getitem__)[:MOST_PAGES], *opened[-1:], self._probe.stage.home.url]

    async def _search_from(self, way: Steps) -> None:
        probe = self._probe
        await self._note_form(way)
        if not (mark := self._mark_on(page := await probe.look())) and (
            further := await self._look_further(page)
        ):
            way, mark = (*way, *further), self._mark_on(await probe.look())
        if not mark:
            return
        listing = await probe.list_of(text=mark)
        if listing and _is_of_records(listing, self._editor):
            self._ways = replace(self._ways, listing=way)
            await self._open_row(way, listing, mark)
        elif not self._ways.page and way != self._ways.form:
            await self._note_page(way, await probe.look())

    async def _look_further(self, page: Page) -> Steps:
        """A new record may be on a later page of its list."""
        probe, steps = self._probe, ()
        with suppress(ActionError):
            if not (listing := await probe.list_of()):
                return ()
            further: Steps = steps
            for number in range(1, MOST_PAGES + 1):
                if not (step := await next_page(probe, page, number)):
                    break
                await probe.then(step)
                further, page = (*further, step), await probe.look()
                if self._mark_on(page):
                    return further
            if further and listing.search:
                await probe.then(*(search := searching(listing, next(iter(self._marks.values())))))
                return search if await probe.list_of(text=next(iter(self._marks.values()))) else ()
        return ()

    async def _open_row(self, way: Steps, listing: RecordList, mark: str) -> None:
        row = next((each for each in listing.rows if mark.casefold() in each.text.casefold()), None)
        controls = [
            each for each in (row.controls if row else ()) if each.role != "checkbox" and not each.destroys
        ]
        controls.sort(
            key=lambda each: (
                mark.casefold() not in each.name.casefold(),
                not edits(f"{each.name} {each.clues}"),
            )
        )
        tries = [row.pressing(each, listing.row_with(mark)) for each in controls[:MOST_CONTROLS] if row]
        for steps in [*tries, (DoubleClick(target=Target(text=mark, within=listing.row_with(mark))),)]:
            is_wanted = not self._ways.form or (not self._ways.page and steps in tries)
            if is_wanted and await self._visit(way):
                url = await self._probe.stage.driver.location()
                if await self._try(steps) and not await self._note_form((*way, *steps)):
                    page = await self._probe.look()
                    if page.url != url and self._mark_on(page) and not self._ways.page:
                        await self._note_page((*way, *steps), page)

    async def _note_page(self, way: Steps, page: Page) -> None:
        self._ways = replace(self._ways, page=way)
        own = [spot for spot in page.controls if not (spot.is_in_frame or destroys(spot.name, spot.node.url))]
        # In a language that qaloop does not know, the form is likely below the record's own address.
        below = [spot for spot in own if page.url.rstrip("/") + "/" in (spot.node.url or "")]
        likely = [*(spot for spot in own if edits(f"{spot.name} {spot.node.url or ''}")), *below]
        for click in [await self._probe.click_on(spot) for spot in likely[:2] if not self._ways.form]:
            if not self._ways.form and await self._visit(way) and await self._try((click,)):
                await self._note_form((*way, click))

    async def _note_form(self, way: Steps) -> bool:
        forms = await self._probe.forms()
        for field, mark in self._known_marks.items():
            if form_holding(forms, field, mark):
                self._name, self._ways = field, replace(self._ways, form=self._ways.form or way)
                return True
        return False

    def _mark_on(self, page: Page) -> str:
        for field, mark in self._known_marks.items():
            if page.shows(mark):
                self._name = field
                return mark
        return ""

    @property
    def _known_marks(self) -> dict[Field, str]:
        return {self._name: self._marks[self._name]} if self._name else self._marks

    async def _visit(self, way: Steps) -> bool:
        try:
            await self._probe.visit(self._saved, way)
        except ActionError:
            return False
        return True

    async def _try(self, steps: Steps) -> bool:
        """False also if the control has done something to the record, as "Duplicate" would."""
        probe, stored = self._probe, await self._probe.stored()
        with suppress(ActionError):
            await probe.then(*steps)
            if not (probe.writes or await probe.stored() != stored) or await self._holds_the_record():
                return True
        probe.start_afresh()
        return False

    async def _holds_the_record(self) -> bool:
        """Some apps read by POST too."""
        forms = await self._probe.forms()
        return any(form_holding(forms, field, mark) for field, mark in self._known_marks.items())


def _is_of_records(listing: RecordList, editor: Editor) -> bool:
    """Rather than a table of one record's fields."""
    labels = {each.label.casefold() for each in editor.form.fields if each.label}
    return (
        sum(re.sub(r"[:*]", "", cell).casefold() in labels for row in listing.rows for cell in row.cells[:1])
        < 2
    )
