"""Paging shows each record once, a stated count is right, a search finds, and a sorted column is in order."""

import re
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from itertools import pairwise

from qaloop.core.conditions import DESKTOP
from qaloop.core.errors import ActionError
from qaloop.core.expressions.evaluation import ExpressionError, is_true
from qaloop.core.steps import AnyStep, Click, ExpectHolds, ExpectVisible, Read
from qaloop.core.targets import Target
from qaloop.rules.data.browsing import Lister, Pages, Sheet, searching
from qaloop.rules.data.entries import in_words
from qaloop.rules.data.probe import Steps, loading
from qaloop.rules.data.protocol import DataCheck, Experiment, InferredRule
from qaloop.screens.records.counts import Slot, slots_with, stated_numbers
from qaloop.screens.records.lists import Row

MOST_SORTED = 5
FEWEST_TO_ORDER = 4
LONGEST_UNIT = 3
KINDS = {
    "numbers": "number(each.text)",
    "amounts": r"number(extract(each.text, '^\\D*(\\d+),\\d\\d?\\D*$'))",
    "dates": r"number(extract(each.text, '^\\w{1,9}\\W{1,2}\\w{1,9}\\W{1,2}((?:19|20)\\d\\d)$'))",
}
"""How to read a cell of each kind as a number. An amount has a decimal comma; of a date, the year will do."""


async def infer(lister: Lister) -> AsyncIterator[InferredRule]:
    whole = await lister.whole()
    views = {"": whole}
    for part in (_searches, _filters, _orders):
        with suppress(ActionError):
            async for rule in part(lister, whole, views):
                yield rule
    paging = [rule for how, pages in views.items() for rule in _forgetting(lister, whole, pages, how)]
    paging = paging or [rule for how, pages in views.items() for rule in _repeats(lister, whole, pages, how)]
    # Where paging is wrong, so is all that is summed over the pages.
    for rule in paging or [
        *_counts(lister, whole, views),
        *_same_records(lister, whole, views.get("sorted")),
    ]:
        yield rule


async def _searches(lister: Lister, whole: Pages, views: dict[str, Pages]) -> AsyncIterator[InferredRule]:
    first, column = whole.first, whole.first.name_column
    if not first.search or column is None:
        return
    names = [name for row in whole.rows if (name := row.cell(column))]
    if not (whole_names := [row.cell(column) for row in whole.rows if _is_only_a_name(row, column)]):
        return
    oddest = max(whole_names, key=lambda name: len(re.findall(r"[^a-zA-Z\d ]", name)))
    results = {
        name: await lister.pages(searching(first, name))
        for name in dict.fromkeys([whole_names[0], whole_names[-1], oddest])
    }
    found = [
        name
        for name, pages in results.items()
        if any(name in row.text for row in pages.rows) and len(pages.rows) < len(whole.rows)
    ]
    if not found:
        return  # It searches something else, or nothing.
    views["searched by name"] = results[found[0]]

    def finding(name: str) -> Experiment:
        return lister.experiment(first, searching(first, name), ExpectVisible(target=first.row_with(name)))

    for name in (
        each
        for each, pages in results.items()
        if pages.is_complete and not any(each in row.text for row in pages.rows)
    ):
        yield InferredRule(
            fault="not-found",
            title=f"The search at {whole.sheets[0].where} does not find a record by its own name",
            expected=f"{in_words(name)} is found.",
            actual=f"The list has {in_words(name)}, and a search for just that does not.",
            experiment=finding(name),
            controls=[finding(found[0])],
            because=f"{in_words(found[0])} is found by its name.",
        )
    if len(whole.sheets) > 1 and (part := _common_part(names, len(first.rows))):
        views["searched"] = pages = await lister.pages(searching(first, part))
        shown = {row.text for row in pages.rows}
        # A search may go by how a name begins.
        beginnings = {row.cell(column).startswith(part) for row in pages.rows}
        matching = [row for row in whole.rows if part in row.cell(column)]
        left = [
            row
            for row in matching
            if row.text not in shown and row.cell(column).startswith(part) in beginnings
        ]
        if left and pages.is_complete and len(pages.sheets) == 1 and len(pages.rows) == len(first.rows):
            yield await _cut_off(lister, whole, pages, part, left, column)


def _is_only_a_name(row: Row, column: int) -> bool:
    """A pin, a badge or an ellipsis in its cell is nothing that a search could find."""
    cell = row.cell(column)
    is_beside_its_link = any(each.name and each.name in cell and each.name != cell for each in row.controls)
    return bool(re.fullmatch(r"\w[\w '’&.,/-]*\w", cell)) and not is_beside_its_link


def _common_part(names: list[str], page_size: int) -> str:
    """A text to search for that more than a page of the names hold, but not all. A word if there is one."""
    words = Counter(word for name in names for word in dict.fromkeys(re.findall(r"[^\W\d_]{2,}", name)))
    letters = Counter(letter for name in names for letter in dict.fromkeys(re.findall("[a-z]", name)))
    return next(
        (
            part
            for part, count in (*words.most_common(), *letters.most_common())
            if page_size < count < len(names)
        ),
        "",
    )


async def _cut_off(
    lister: Lister, whole: Pages, pages: Pages, part: str, left: list[Row], column: int
) -> InferredRule:
    """Its flow asks for what a second page would bring: a count above one page's, or else the way there."""
    first, name, turn = whole.first, left[0].cell(column), whole.sheets[1].steps[-1]
    stated = next(iter(slots_with(first, len(whole.rows))), None) if whole.is_complete else None
    looking: list[AnyStep] = [ExpectVisible(target=getattr(turn, "target", first.every_row()))]
    if stated:
        reads = [
            Read(read="stated", target=Target(css=stated.css)),
            Read(read="rows", target=first.every_row()),
        ]
        looking = [*reads, ExpectHolds(that=f"{stated.expression('stated')} > size(rows)")]
    return InferredRule(
        fault="cut-off",
        title=f"The search at {whole.sheets[0].where} stops after one page of results",
        expected=f"A search for {in_words(part)} leads on to all that it matches.",
        actual=f"It gives {len(pages.rows)} records and no further page, and leaves out {in_words(name)}.",
        experiment=lister.experiment(first, searching(first, part), *looking),
        controls=[
            lister.experiment(first, searching(first, name), ExpectVisible(target=first.row_with(name)))
        ],
        because="That record is found by its whole name, and the list has pages while nothing is searched.",
    )


async def _filters(lister: Lister, whole: Pages, views: dict[str, Pages]) -> AsyncIterator[InferredRule]:
    """One may show what the plain list hides, such as archived records, but must not undo a search."""
    first, narrow = whole.first, views.get("searched by name")
    for number, steps in enumerate(await lister.filters()):
        views[f"filtered {number}"] = await lister.pages(steps)
        if not narrow:
            continue
        search = lister.since_route(narrow.sheets[0])
        with suppress(ActionError):
            both, box = (await lister.sheet(search, steps)).records, narrow.first.search
            others = [
                row
                for row in both.rows
                if row.text in {each.text for each in whole.rows} - {each.text for each in narrow.rows}
            ]
            if others and box and both.search and both.search.value == box.value:
                reads = [Read(read=name, target=first.every_row()) for name in ("found", "filtered")]
                yield InferredRule(
                    fault="filter-widens",
                    title=f"A filter at {whole.sheets[0].where} ignores the search",
                    expected="A filter only narrows what was found.",
                    actual=f"The search still says {in_words(box.value)}, "
                    f"and the list now has {in_words(others[0].text)}.",
                    experiment=lister.experiment(
                        first,
                        (*search, reads[0], *steps),
                        reads[1],
                        ExpectHolds(that="filtered.all(each, each.text in found.map(one, one.text))"),
                    ),
                    because="The search alone leaves that record out.",
                )


async def _orders(lister: Lister, whole: Pages, views: dict[str, Pages]) -> AsyncIterator[InferredRule]:
    first = whole.first
    for at, sorter in [(at, each.sorter) for at, each in enumerate(first.columns) if each.sorter][
        :MOST_SORTED
    ]:
        click = Click(target=sorter)
        if "sorted" not in views:
            views["sorted"] = await lister.pages((click,))
        kind = next((kind for kind in KINDS if _is_in_order(first.cells_of(at), kind) is not None), "")
        for clicks in ((click,), (click, click)) if kind else ():
            sheet = await lister.sheet(clicks)
            cells = sheet.records.cells_of(at)
            is_by_text = (
                cells in (sorted(cells), sorted(cells, reverse=True)) and len(set(cells)) >= FEWEST_TO_ORDER
            )
            if (
                is_by_text
                and _is_in_order(cells, kind) is False
                and not (kind != "dates" and any(re.match(r"0\d", each) for each in cells))
            ):
                yield InferredRule(
                    fault="sorted-as-text",
                    title=f"The column {in_words(first.columns[at].heading)} at {sheet.where} is sorted as "
                    f"text",
                    expected=f"Its values are in the order of {kind}.",
                    actual=f"They come as {in_words(tuple(dict.fromkeys(cells))[:12])}.",
                    experiment=lister.experiment(
                        first,
                        clicks,
                        Read(read="cells", target=first.column_at(at)),
                        ExpectHolds(that=_ordered(kind)),
                    ),
                    because="The same column is in order letter by letter, so it is the one that was sorted.",
                    cause=kind,
                )
                break


def _ordered(kind: str) -> str:
    return f"ordered(cells.map(each, {KINDS[kind]})) || ordered(cells.map(each, -{KINDS[kind]}))"


def _is_in_order(cells: list[str], kind: str) -> bool | None:
    """None if they are not of that kind. Numbers have one unit, unlike codes and names."""
    units = {re.sub(r"[\d\s.,\u2212-]", "", each) for each in cells}
    if kind != "dates" and (len(units) > 1 or any(len(each) > LONGEST_UNIT for each in units)):
        return None
    try:
        return is_true(_ordered(kind), {"cells": [{"text": each} for each in cells]}, DESKTOP.locale)
    except ExpressionError:
        return None


def _same_records(lister: Lister, whole: Pages, ordered: Pages | None) -> Iterator[InferredRule]:
    """By their names, since a row may be numbered by its place."""
    column = whole.first.name_column
    if column is None or not (ordered and whole.is_complete and ordered.is_complete and ordered.rows):
        return
    if odd := {row.cell(column) for row in whole.rows} ^ {row.cell(column) for row in ordered.rows}:
        names = whole.first.column_at(column)
        one, all_of_one = _reading(lister, whole, "plain", names)
        other, all_of_other = _reading(lister, ordered, "sorted", names)
        same = f"({all_of_one}).map(each, each.text).sort() == ({all_of_other}).map(each, each.text).sort()"
        again, all_again = _reading(lister, whole, "sorted", names)
        yield InferredRule(
            fault="records-missing",
            title=f"The list at {whole.sheets[0].where} holds other records when it is sorted",
            expected="Its pages hold the same records in any order.",
            actual=f"{in_words(min(odd))} is on its pages in one order, and not in the other.",
            experiment=lister.experiment(whole.first, (*one, *_back(whole), *other), ExpectHolds(that=same)),
            controls=[
                lister.experiment(
                    whole.first,
                    (*one, *_back(whole), *again),
                    ExpectHolds(that=same.replace(all_of_other, all_again)),
                )
            ],
            because="Unsorted, it holds the same records each time.",
        )


def _repeats(lister: Lister, whole: Pages, pages: Pages, how: str) -> Iterator[InferredRule]:
    """A row that is pinned stands at the same place on each page."""
    if not all(sheet.records.name_column is not None for sheet in whole.sheets):
        return  # Its records may well read alike.
    rows, where = whole.first.every_row(), whole.sheets[0].where
    twice = [row for row, count in Counter(row.identity for row in pages.first.rows).items() if count > 1]
    if twice and [row.identity for row in whole.rows].count(twice[0]) == 1:
        yield InferredRule(
            fault="listed-twice",
            title=f"The list at {where} shows a record twice when it is {how.split()[0]}",
            expected="Each record is listed once.",
            actual=f"{in_words(twice[0][0])} is listed twice.",
            experiment=lister.experiment(
                whole.first,
                lister.since_route(pages.sheets[0]),
                Read(read="rows", target=rows),
                ExpectHolds(that="distinct(rows.map(each, each.text))"),
            ),
            because="The plain list has it once.",
        )
    for one, other in pairwise(pages.sheets):
        places = {row.identity: at for at, row in enumerate(one.records.rows)}
        if again := next(
            (row for at, row in enumerate(other.records.rows) if places.get(row.identity, at) != at), None
        ):
            doing = (*lister.since_route(one), Read(read="earlier", target=rows), other.steps[-1])
            has_link = any(len(each.href) > 1 for each in again.controls)
            once = ExpectHolds(that="later.all(each, !(each.text in earlier.map(one, one.text)))")
            yield InferredRule(
                fault="on-two-pages",
                title=f"Paging at {where} shows a record twice",
                expected="Each record is on one page.",
                actual=f"{in_words(again.text)} is on a page, and again on the next.",
                experiment=lister.experiment(whole.first, doing, Read(read="later", target=rows), once),
                because="It has the same link on both pages." if has_link else "Two records may read alike.",
                is_certain=has_link,
            )
            return


def _forgetting(lister: Lister, whole: Pages, pages: Pages, how: str) -> Iterator[InferredRule]:
    """The second page is that of the plain list, though the first is not."""
    if len(pages.sheets) < 2 or len(whole.sheets) < 2:
        return
    own, plain = ([_texts(sheet) for sheet in each.sheets[:2]] for each in (pages, whole))
    if own[1] == plain[1] and set(own[0]) != set(plain[0]):
        what, rows = (
            {"searched": "search", "sorted": "order", "filtered": "filter"}[how.split()[0]],
            whole.first.every_row(),
        )
        doing = (
            *lister.since_route(whole.sheets[1]),
            Read(read="plain", target=rows),
            *_back(whole),
            *lister.since_route(pages.sheets[1]),
        )
        yield InferredRule(
            fault="paging-forgets",
            title=f"Paging at {whole.sheets[0].where} loses the {what}",
            expected=f"The second page keeps the {what}.",
            actual=f"The second page is that of the whole list, and begins with {in_words(own[1][0])}.",
            experiment=lister.experiment(
                whole.first,
                doing,
                Read(read="second", target=rows),
                ExpectHolds(that="second.map(each, each.text) != plain.map(each, each.text)"),
            ),
            because=f"The first page follows the {what}.",
        )


def _counts(lister: Lister, whole: Pages, views: dict[str, Pages]) -> Iterator[InferredRule]:
    """A number that is right in one view is a count. It is wrong where no number on the page is right."""
    complete = [pages for pages in views.values() if pages.is_complete and pages.rows]
    if (column := whole.first.name_column) is None:
        return
    # A pinned row is on each page, and counts once.
    complete = [each for each in complete if len({row.cell(column) for row in each.rows}) == len(each.rows)]
    slots: defaultdict[Slot, set[int]] = defaultdict(set)
    for pages in complete:
        for slot in slots_with(pages.first, len(pages.rows)):
            slots[slot].add(len(pages.rows))
    for pages in (each for each in complete if not slots_with(each.first, len(each.rows))):
        for slot, number in (
            (slot, each) for slot, each in stated_numbers(pages.first).items() if slot in slots
        ):
            # One that never changes may count all records. A full page may lead on in an unknown way.
            is_full = (
                len(pages.sheets) == 1
                and len(pages.rows) >= len(whole.first.rows)
                and number > len(pages.rows)
            )
            if (
                is_full
                or max(slots[slot]) == 1
                or number in (*slots[slot], len(pages.sheets), len(pages.first.rows))
            ):
                continue
            reading, rows = _reading(lister, pages, "page", pages.first.every_row())
            stated = Read(read="stated", target=Target(css=slot.css))
            start = len(lister.since_route(pages.sheets[0]))
            yield InferredRule(
                fault="wrong-count",
                title=f"The list at {whole.sheets[0].where} states a wrong number of records",
                expected="The stated number is that of the records on its pages.",
                actual=f"It says {number}, and its pages hold {len(pages.rows)}.",
                experiment=lister.experiment(
                    whole.first,
                    (*reading[:start], stated, *reading[start:]),
                    ExpectHolds(that=f"{slot.expression('stated')} == size({rows})"),
                ),
                because="The same text is right for two other numbers of records."
                if len(slots[slot]) > 1
                else "The text may count something else, and be right elsewhere by chance.",
                is_certain=len(slots[slot]) > 1,
            )
            return


def _reading(lister: Lister, pages: Pages, name: str, target: Target) -> tuple[list[AnyStep], str]:
    """The steps that read each page, and an expression for all the rows."""
    steps: list[AnyStep] = list(lister.since_route(pages.sheets[0]))
    for number, sheet in enumerate(pages.sheets, 1):
        steps += [
            *sheet.steps[-1:][: number - 1],
            Read(read=f"{name}{number}", target=target),
        ]
    return steps, " + ".join(f"{name}{number}" for number in range(1, len(pages.sheets) + 1))


def _back(whole: Pages) -> Steps:
    return loading(whole.sheets[0].url)


def _texts(sheet: Sheet) -> list[str]:
    return [row.text for row in sheet.records.rows]


check = DataCheck("listed", infer)
