"""When a save's request fails, the page does not claim success or throw the input away."""

from collections.abc import AsyncIterator
from contextlib import suppress

from qaloop.core import steps
from qaloop.core.errors import ActionError
from qaloop.core.targets import Target
from qaloop.rules.data.editor import Editor, form_holding
from qaloop.rules.data.entries import in_words
from qaloop.rules.data.protocol import DataCheck, InferredRule


async def infer(editor: Editor) -> AsyncIterator[InferredRule]:
    """Where the browser sends the form, it is the browser that shows the failure."""
    if not (editor.name and editor.accepted and editor.accepted.is_by_script):
        return
    probe, entries, mark = editor.probe, editor.marking, editor.mark_of(editor.name)
    success = (await editor.save(entries)).news
    failing = editor.sending().model_copy(update={"network": "failing"})
    failure = await editor.save(entries, failing)
    is_told = bool(set(failure.news) - set(success)) or any(each.kind == "dialog" for each in probe.signals)
    is_in_the_form = bool(form_holding(await probe.forms(), editor.name, mark))
    # Texts that came with the record, such as its row's buttons, claim nothing.
    own = [spot.node.value for spot in failure.after.spots if not (spot.is_in_row or spot.is_control)]
    claims = [text for text in failure.news if text in success and text in own and not text.isdigit()]
    doing = (*editor.steps_to_fill(entries), failing)
    wanted: steps.PlainExpectation
    if not is_in_the_form and not (is_told and failure.after.shows(mark)):
        fault, what = "input-lost", "throws the input away"
        wanted = steps.ExpectValue(target=editor.name.target, contains=mark)
        actual = f"{in_words(mark)} is gone from the form" + (
            "." if is_told else ", and nothing says that it was not saved."
        )
    elif claims and not is_told and is_in_the_form:
        fault, what = "claims-success", "says that it was saved"
        wanted, actual = (
            steps.ExpectHidden(target=Target(text=claims[0])),
            f"The page says {in_words(claims[0])}.",
        )
    else:
        return
    # An app that works offline keeps the record, and sends it again.
    way = editor.way(editor.ways.listing or editor.ways.page or (), entries)
    with suppress(ActionError):
        await probe.visit(doing, way)
        if way and (await probe.look()).shows(mark):
            return
    yield InferredRule(
        fault=fault,
        category="data",
        severity="critical" if fault == "claims-success" else "major",
        title=f"When saving fails, the form at {editor.where} {what}",
        expected="The page says that it failed, and keeps what was entered.",
        actual=f"The server answered 500. {actual}",
        experiment=editor.experiment(doing, wanted),
        controls=[editor.experiment(doing, *way, steps.ExpectHidden(target=Target(text=mark)))]
        if way
        else [],
        because="After a reload, what was entered is nowhere.",
    )


check = DataCheck("failure-shown", infer)
