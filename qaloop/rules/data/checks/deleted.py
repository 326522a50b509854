"""The record that is deleted goes and the others stay, however the list is sorted, filtered or paged."""

from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from qaloop.core.steps import AnyStep, Click, ExpectHolds, Goto, Read, Select, SetValue
from qaloop.rules.data.browsing import Lister, Sheet, searching
from qaloop.rules.data.entries import in_words
from qaloop.rules.data.probe import Crashed, Page, Probe, Steps, loading
from qaloop.rules.data.protocol import DataCheck, InferredRule
from qaloop.screens.places import address_of, is_arranged, is_file, is_in_page
from qaloop.screens.records.lists import RecordList
from qaloop.screens.words import cancels, destroys, leaves, masked

MOST_PAGES_OPENED = 8


@dataclass(frozen=True)
class Deletion:
    view: Sheet
    how: str
    """How the list was arranged, in words."""
    column: int
    """That of the names."""
    places: Sequence[int]
    steps: Steps
    """From the view on."""
    has_vanished: bool
    """From the screen, before any reload."""


async def infer(lister: Lister) -> AsyncIterator[InferredRule]:
    whole = await lister.whole()
    if (column := whole.first.name_column) is None:
        return
    views = [each async for each in _views(lister, column)]
    has_ticks = any(each.role == "checkbox" for each in whole.first.rows[0].controls)
    for is_by_ticks in (False, True)[: 1 + has_ticks]:
        for how, view in views:
            # Not the first row, which a wrong index would hit as well.
            places = [1, 2][: min(1 + is_by_ticks, len(view.records.rows) - 1)] or [0]
            rules = []
            try:
                with lister.probe.trying(f"Deleting {how}".strip()):
                    deletion = await _delete(lister, view, how, column, places, is_by_ticks)
                    if not deletion:
                        break
                    rules = await _judge(lister, whole.sheets[0], deletion)
                    if not how:
                        await _open_other_pages(lister.probe)
            finally:
                lister.probe.start_afresh()
            for rule in rules:
                yield rule


async def _views(lister: Lister, column: int) -> AsyncIterator[tuple[str, Sheet]]:
    whole = await lister.whole()
    yield "", whole.sheets[0]
    for later in whole.sheets[1:2]:
        yield "from a later page", later
    arrangements = [("from a filtered list", steps) for steps in await lister.filters()]
    sorters = [each.sorter for each in whole.first.columns[column:] if each.sorter]
    arrangements += [
        ("from a sorted list", (Click(target=each),) * times) for each in sorters[:1] for times in (1, 2)
    ]
    if whole.first.search:
        arrangements.append(
            ("from a search's results", searching(whole.first, whole.first.cells_of(column)[-1]))
        )
    seen, names = set(), whole.first.cells_of(column)
    for how, steps in arrangements:
        with lister.probe.trying(f"Deleting {how}"):
            view = await lister.sheet(steps)
            is_new = how not in seen or "filtered" in how
            if (
                is_new
                and view.records.rows
                and len(view.records.columns) > column
                and view.records.cells_of(column) != names
            ):
                seen.add(how)
                yield how, view


async def _delete(
    lister: Lister, view: Sheet, how: str, column: int, places: Sequence[int], is_by_ticks: bool
) -> Deletion | None:
    """None if the list offers no such way to delete."""
    probe, records = lister.probe, view.records
    await probe.go(view.steps)
    if not (
        asking := await _by_ticks(probe, records, places)
        if is_by_ticks
        else _by_its_button(records, places[0])
    ):
        return None
    before, stored = await probe.look(), await probe.stored()
    await probe.then(*asking)
    is_done = bool(probe.writes) or await probe.stored() != stored
    is_elsewhere = not ((now := await probe.list_of(records.selector)) and now.rows)
    if not is_done or (is_elsewhere and probe.is_answer_to_a_write):
        await _confirm(probe, before, is_elsewhere)
    now = await probe.list_of(records.selector)
    # An app that refuses may lead to another page of the list, which lacks that row too.
    shown = {row.text for row in now.rows} if now else set()
    has_vanished = (
        all((row.text in shown) != (at in places) for at, row in enumerate(records.rows))
        and bool(shown)
        and len(records.rows) > len(places)
    )
    return Deletion(view, how, column, places, probe.steps[len(view.steps) :], has_vanished)


def _by_its_button(records: RecordList, place: int) -> Steps:
    row = records.rows[place]
    button = next((each for each in row.controls if each.destroys), None)
    return row.pressing(button, records.row_at(place)) if button else ()


async def _by_ticks(probe: Probe, records: RecordList, places: Sequence[int]) -> Steps:
    """Ticks those rows, and gives the steps that then ask to delete them."""
    for place in places:
        row = records.rows[place]
        if not (box := next((each for each in row.controls if each.role == "checkbox"), None)):
            return ()
        await probe.then(SetValue(target=row.target_of(box, records.row_at(place)), value=True))
    return await _bulk_action(probe, await probe.look())


async def _bulk_action(probe: Probe, page: Page) -> Steps:
    """What deletes the ticked rows: a choice in a list of actions, a button, or one in a menu."""
    for form in await probe.forms():
        for field in (each for each in form.fields if each.kind == "choice" and not each.is_in_row):
            if option := next((each.label for each in field.options if destroys(each.label)), None):
                return Select(target=field.target, option=option), *(
                    Click(target=each.target) for each in form.buttons[:1]
                )
    around = [
        spot
        for spot in page.controls
        if not (spot.is_in_row or spot.is_in_frame) and spot.node.role in ("button", "link", "menuitem")
    ]
    # "Clear" and "Reset" beside a list are mostly about its filters.
    if direct := next(
        (
            spot
            for spot in around
            if destroys(spot.name) and not spot.name.lower().startswith(("clear", "reset", "×"))
        ),
        None,
    ):
        return (await probe.click_on(direct),)
    for opener in [spot for spot in around if spot.node.role == "button" and "action" in spot.name.lower()][
        :1
    ]:
        await probe.then(await probe.click_on(opener))
        known = {spot.name for spot in page.controls}
        if item := next(
            (
                spot
                for spot in (await probe.look()).controls
                if spot.name not in known and destroys(spot.name)
            ),
            None,
        ):
            return (await probe.click_on(item),)
    return ()


async def _confirm(probe: Probe, before: Page, is_elsewhere: bool) -> None:
    """By a button that has just appeared, if the app asks."""
    page = await probe.look()
    known = {spot.name for spot in before.controls if not spot.is_in_row}
    new = [
        spot
        for spot in page.controls
        if spot.node.role == "button" and not spot.is_in_row and (spot.is_in_dialog or spot.name not in known)
    ]
    is_asking = is_elsewhere or any(spot.is_in_dialog for spot in new) or page.veiled
    fit = [spot for spot in new if len(spot.name) > 1 and not (cancels(spot.name) or leaves(spot.name))]
    if answer := next((spot for spot in fit if destroys(spot.name)), fit[-1] if fit and is_asking else None):
        await probe.then(await probe.click_on(answer))


async def _judge(lister: Lister, plain: Sheet, deletion: Deletion) -> list[InferredRule]:
    view, column, probe = deletion.view, deletion.column, lister.probe
    await probe.then(*loading(plain.url))
    plain_after = (await lister.read()).records.cells_of(column)
    await probe.then(*lister.since_route(view))
    after = (await lister.read()).records
    if after.rows and _headings(after) != _headings(view.records):
        # A column may show only while its rows differ in it.
        probe.gaps.append("The list had other columns after a delete, so its rows could not be compared.")
        return []
    names, later = view.records.cells_of(column), after.cells_of(column)
    chosen = [names[place] for place in deletion.places]
    # One that reads otherwise now has been archived.
    stayed = [
        place
        for place in deletion.places
        if view.records.rows[place].text in [row.text for row in after.rows]
    ]
    gone = [place for place, name in enumerate(names) if name not in (*later, *chosen)]
    elsewhere = [name for name in plain.records.cells_of(column) if name not in (*plain_after, *chosen)]
    where = " ".join(filter(None, (deletion.how, f"at {plain.where}")))
    read = Read(read="before", target=view.records.column_at(column))

    looking: tuple[AnyStep, ...] = (
        *loading(plain.url),
        Read(read="unarranged", target=plain.records.column_at(column)),
        *lister.since_route(view),
        read.model_copy(update={"read": "after"}),
    )
    to_go = ", ".join(
        f"before[{at}].text" for at in deletion.places if at in stayed or names[at] not in later
    )
    only_those_go = (
        f"{_missing('before', 'after')} == [{to_go}]"
        f" && {_missing('seeded', 'unarranged')}.all(name, name in [{to_go}])"
    )

    def rule(fault: str, title: str, actual: str, doubt: str = "") -> InferredRule:
        start = (*lister.since_route(view), read)
        return InferredRule(
            fault=fault,
            category="behaviour" if fault == "not-deleted" else "data",
            title=title,
            expected=f"{in_words(tuple(chosen))} is deleted, and all others stay.",
            actual=f"{in_words(tuple(chosen))} was to be deleted. {actual}",
            experiment=lister.experiment(
                plain.records,
                (*start, *deletion.steps),
                *looking,
                ExpectHolds(that=only_those_go),
            ),
            controls=[
                lister.experiment(
                    plain.records,
                    start,
                    *looking,
                    ExpectHolds(that="size(before) > 0 && after == before && unarranged == seeded"),
                )
            ],
            because=doubt or "The list stays as it is while nothing is deleted.",
            is_certain=not doubt,
            cause=deletion.how,
            severity="major" if fault == "not-deleted" else "critical",
        )

    if stayed and (wrong := elsewhere or [names[place] for place in gone]):
        actual = f"{in_words(names[stayed[0]])} is still there, and {in_words(wrong[0])} is gone."
        return [rule("wrong-record", f"Deleting {where} removes the wrong record", actual)]
    if stayed and len(stayed) < len(chosen):
        actual, doubt = f"{in_words(names[stayed[0]])} is still there.", "That record may be protected."
        return [rule("not-deleted", f"Deleting several records {where} leaves some", actual, doubt)]
    if stayed and deletion.has_vanished:
        actual = "It leaves the list, and is there again after a reload."
        return [rule("not-deleted", f"A record that is deleted {where} comes back", actual)]
    # A row may only read otherwise, as with a rank or a count in its name. A next page would fill the gap.
    is_shorter = len(later) < len(names) - len(chosen)
    if gone and not stayed and (is_shorter or len((await lister.whole()).sheets) > 1):
        actual, doubt = (
            f"{in_words(names[gone[0]])} is gone as well.",
            "That may have belonged to the deleted one.",
        )
        return [rule("others-deleted", f"Deleting {where} removes other records too", actual, doubt)]
    return []


def _headings(records: RecordList) -> list[str]:
    """Without their numbers, which may be counts or totals."""
    return [masked(each.heading) for each in records.columns]


def _missing(earlier: str, later: str) -> str:
    """An expression for the names that one read of a column has, and a later one lacks."""
    return f"{earlier}.map(row, row.text).filter(name, !(name in {later}.map(row, row.text)))"


async def _open_other_pages(probe: Probe) -> None:
    """A page that showed the record must still open. If the server fails, the probe tells the walkers."""
    app_url = probe.stage.sandbox.url
    page = await probe.look()
    links = [
        spot for spot in page.controls if spot.node.url and not (spot.is_in_row or is_in_page(spot.node.url))
    ]
    safe = [
        spot.node.url or ""
        for spot in links
        if not (destroys(spot.name, spot.node.url) or leaves(spot.name, spot.node.url))
    ]
    urls = dict.fromkeys([probe.stage.home.url, *(address_of(href, page.url, app_url) for href in safe)])
    with probe.trying("Opening other pages after a delete"), suppress(Crashed):
        for url in [each for each in urls if each and not (is_arranged(each) or is_file(each))][
            :MOST_PAGES_OPENED
        ]:
            await probe.then(Goto(url=url))


check = DataCheck("deleted", infer)
