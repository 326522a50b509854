"""A sorted column is in the order of its kind."""

import re
from collections.abc import AsyncIterator

from qaloop.core.conditions import DESKTOP
from qaloop.core.expressions.evaluation import ExpressionError, is_true
from qaloop.core.steps import Click, ExpectHolds, Read
from qaloop.rules.data.browsing import Lister, Pages
from qaloop.rules.data.entries import in_words
from qaloop.rules.data.protocol import InferredRule

MOST_SORTED = 5
FEWEST_TO_ORDER = 4
LONGEST_UNIT = 3
KINDS = {
    "numbers": "number(each.text)",
    "amounts": r"number(extract(each.text, '^\\D*(\\d+),\\d\\d?\\D*$'))",
    "dates": r"number(extract(each.text, '^\\w{1,9}\\W{1,2}\\w{1,9}\\W{1,2}((?:19|20)\\d\\d)$'))",
}
"""How to read a cell of each kind as a number. An amount has a decimal comma; of a date, the year will do."""


async def of_orders(lister: Lister, whole: Pages, views: dict[str, Pages]) -> AsyncIterator[InferredRule]:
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
