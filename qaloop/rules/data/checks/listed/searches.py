"""A search finds a record by its name and leads on to all matches, and a filter does not undo it."""

import re
from collections import Counter
from collections.abc import AsyncIterator

from qaloop.core.steps import AnyStep, ExpectHolds, ExpectVisible, Read
from qaloop.core.targets import Target
from qaloop.rules.data.browsing import Lister, Pages, searching
from qaloop.rules.data.entries import in_words
from qaloop.rules.data.protocol import Experiment, InferredRule
from qaloop.screens.records.counts import slots_with
from qaloop.screens.records.lists import Row

NAMES_TRIED = 3


async def of_searches(lister: Lister, whole: Pages, views: dict[str, Pages]) -> AsyncIterator[InferredRule]:
    first, column = whole.first, whole.first.name_column
    if not first.search or column is None:
        return
    names = [name for row in whole.rows if (name := row.cell(column))]
    if not (whole_names := [row.cell(column) for row in whole.rows if _is_only_a_name(row, column)]):
        return
    oddest = max(whole_names, key=lambda name: len(re.findall(r"[^a-zA-Z\d ]", name)))
    tried = list(dict.fromkeys([whole_names[0], whole_names[-1], oddest, *whole_names]))[:NAMES_TRIED]
    results = {name: await lister.pages(searching(first, name)) for name in tried}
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
        # One name may be found by chance, where the search is for another list on the page.
        if len(found) > 1 and pages.is_complete and not any(each in row.text for row in pages.rows)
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
    """A pin, a badge, an ellipsis or a part of a word is nothing that a search could find."""
    cell = row.cell(column)
    is_beside_its_link = any(each.name and each.name in cell and each.name != cell for each in row.controls)
    is_whole_words = re.search(rf"(?<!\w){re.escape(cell)}(?!\w)", row.text)
    return bool(is_whole_words and re.fullmatch(r"\w[\w '’&.,/-]*\w", cell)) and not is_beside_its_link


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


async def of_filters(lister: Lister, whole: Pages, views: dict[str, Pages]) -> AsyncIterator[InferredRule]:
    """One may show what the plain list hides, such as archived records, but must not undo a search."""
    first, narrow = whole.first, views.get("searched by name")
    for number, steps in enumerate(await lister.filters()):
        views[f"filtered {number}"] = await lister.pages(steps)
        if not narrow:
            continue
        search = lister.since_route(narrow.sheets[0])
        with lister.probe.trying("Filtering a search's results"):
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
