"""When the answers to two searches arrive out of order, the list shows the one for the last."""

from collections.abc import AsyncIterator

from qaloop.core.steps import ExpectVisible
from qaloop.rules.data.browsing import Lister, searching
from qaloop.rules.data.entries import in_words
from qaloop.rules.data.protocol import DataCheck, InferredRule
from qaloop.screens.spots import FIELDS


async def infer(lister: Lister) -> AsyncIterator[InferredRule]:
    whole = (await lister.whole()).sheets[0]
    records, column = whole.records, whole.records.name_column
    if not records.search or column is None:
        return
    first, last = records.cells_of(column)[0], records.cells_of(column)[-1]
    # Enter would ask again, so it is pressed only where typing alone does not search.
    is_live = len((await lister.sheet(searching(records, first)[:1])).records.rows) < len(records.rows)
    in_order = [*searching(records, first)[: 2 - is_live], *searching(records, last)[: 2 - is_live]]
    overtaken = (*(step.model_copy(update={"network": "late"}) for step in in_order[:-1]), in_order[-1])
    shown = (await lister.sheet(overtaken)).records.rows
    # An app may take no second search until the first is answered. It then puts the first back in its field.
    held = [spot.node.value for spot in (await lister.probe.look()).spots if spot.node.role in FIELDS]
    is_back = any(text and first.startswith(text) for text in held)
    if shown and not (is_back or any(last in row.text for row in shown)):
        wanted = ExpectVisible(target=records.row_with(last))
        yield InferredRule(
            fault="stale-answer",
            title=f"The search at {whole.where} shows the answer to an earlier input",
            expected=f"The list shows what was found for {in_words(last)}.",
            actual=f"{in_words(last)} was searched for last, and the list shows {in_words(shown[0].text)}.",
            experiment=lister.experiment(records, overtaken, wanted),
            controls=[lister.experiment(records, in_order, wanted)],
            because="It is right when the answers come in order.",
        )


check = DataCheck("latest-wins", infer)
