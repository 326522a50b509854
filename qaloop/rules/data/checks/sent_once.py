"""A double click on a slow Save makes one record."""

from collections.abc import AsyncIterator

from qaloop.core.steps import DoubleClick, ExpectCount
from qaloop.rules.data.editor import Editor
from qaloop.rules.data.entries import in_words
from qaloop.rules.data.protocol import DataCheck, InferredRule


async def infer(editor: Editor) -> AsyncIterator[InferredRule]:
    if not (editor.creates and editor.button and editor.ways.listing):
        return
    probe, name, way = editor.probe, editor.record_name({}), editor.way(editor.ways.listing, {})
    await editor.save({}, twice := DoubleClick(target=editor.button.target, network="slow"))
    if len(probe.writes) < 2:
        return
    await probe.visit(doing := (*editor.steps_to_fill({}), twice), way)
    if records := await probe.list_of(text=name):
        once = ExpectCount(target=records.row_with(name), equals=1)
        yield InferredRule(
            fault="sent-twice",
            category="data",
            title=f"A double click on {in_words(editor.button.name)} at {editor.where} adds the record twice",
            expected="One record is added.",
            actual=f"The list has {in_words(name)} twice.",
            experiment=editor.experiment(doing, *way, once),
            controls=[editor.experiment(editor.steps_to_save({}), *way, once)],
            because="One click adds one record.",
        )


check = DataCheck("sent-once", infer)
