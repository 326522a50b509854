"""Together the pages hold each record once, in any view, and as many as the list says."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise

from qaloop.core.steps import AnyStep, ExpectHolds, Read
from qaloop.core.targets import Target
from qaloop.rules.data.browsing import Lister, Pages, Sheet
from qaloop.rules.data.entries import in_words
from qaloop.rules.data.probe import Steps, loading
from qaloop.rules.data.protocol import InferredRule
from qaloop.screens.records.counts import Slot, slots_with, stated_numbers


def of_same_records(lister: Lister, whole: Pages, ordered: Pages | None) -> Iterator[InferredRule]:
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


def of_repeats(lister: Lister, whole: Pages, pages: Pages, how: str) -> Iterator[InferredRule]:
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


def of_lost_views(lister: Lister, whole: Pages, pages: Pages, how: str) -> Iterator[InferredRule]:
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


def of_counts(lister: Lister, whole: Pages, views: dict[str, Pages]) -> Iterator[InferredRule]:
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
