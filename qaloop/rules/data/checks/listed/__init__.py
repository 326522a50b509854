"""Paging shows each record once, a stated count is right, a search finds, and a sorted column is in order."""

from collections.abc import AsyncIterator

from qaloop.rules.data.browsing import Lister
from qaloop.rules.data.checks.listed.orders import of_orders
from qaloop.rules.data.checks.listed.paging import of_counts, of_lost_views, of_repeats, of_same_records
from qaloop.rules.data.checks.listed.searches import of_filters, of_searches
from qaloop.rules.data.protocol import DataCheck, InferredRule


async def infer(lister: Lister) -> AsyncIterator[InferredRule]:
    whole = await lister.whole()
    views = {"": whole}
    for what, part in (("Searching", of_searches), ("Filtering", of_filters), ("Sorting", of_orders)):
        with lister.probe.trying(what):
            async for rule in part(lister, whole, views):
                yield rule
    paging = [rule for how, pages in views.items() for rule in of_lost_views(lister, whole, pages, how)]
    paging = paging or [
        rule for how, pages in views.items() for rule in of_repeats(lister, whole, pages, how)
    ]
    # Where paging is wrong, so is all that is summed over the pages.
    for rule in paging or [
        *of_counts(lister, whole, views),
        *of_same_records(lister, whole, views.get("sorted")),
    ]:
        yield rule


check = DataCheck("listed", infer)
