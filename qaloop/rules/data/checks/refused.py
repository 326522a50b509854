"""A refused form keeps what was entered, and saves none of it. It does not mistake a value's type."""

import re
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress

from qaloop.core.errors import ActionError
from qaloop.core.steps import AnyStep, Assume, ExpectHidden, ExpectVisible
from qaloop.core.targets import Target
from qaloop.rules.data.editor import Answer, Editor
from qaloop.rules.data.entries import Entries, expecting, in_words, is_alike, is_within_limits
from qaloop.rules.data.protocol import DataCheck, InferredRule
from qaloop.screens.records.forms import Field

MOST_MISTAKES = 5
MOST_TYPED = 4
_WRONG_TYPE = re.compile(
    r"\b(not an?|must be an?|should be an?|enter an?|invalid|valid) "
    r"(valid )?(whole )?(number|integer|date)\b|\bnumeric\b",
    re.I,
)
_LIMIT = re.compile(
    r"\d|positive|negative|zero|least|most|greater|more|above|between|natural|future|past", re.I
)


async def infer(editor: Editor) -> AsyncIterator[InferredRule]:
    async for rule in _wrong_types(editor):
        yield rule
    ticks = [
        each for each in editor.form.fields if each.kind == "tick" and each.is_usable and not each.is_in_row
    ]
    others = editor.plain_values([*(each for each in editor.usable if each.kind != "file"), *ticks])
    for mistake in list(_mistakes(editor))[:MOST_MISTAKES]:
        answer = None
        with editor.probe.trying("Sending it with a mistake"):
            answer = await editor.save(others | mistake)
        if answer and answer.form and editor.is_refusal(answer) and mistake.keys() <= answer.entries.keys():
            lost = list(_lost(editor, answer, mistake))
            for rule in (*lost, *await _half_saved(editor, answer, mistake)):
                yield rule
            if lost or answer.has_written:  # Else only the browser has refused it.
                return


def _mistakes(editor: Editor) -> Iterator[Entries]:
    texts = [each for each in editor.usable if each.kind == "text" and not each.is_in_row]
    for field in sorted(texts, key=lambda each: each != editor.name):
        if editor.shape_of(field) == "words" and (field.hint.is_required or field == editor.name):
            yield {field: ""}
            yield {field: " "}
        elif editor.shape_of(field) in ("number", "date", "formatted") and field.hint.type in ("", "tel"):
            yield {field: "wrong"}
        elif field.hint.type == "number" and not field.hint.min:
            yield {field: "-99999999"}
        elif field.hint.type == "email":
            yield {field: "a@b"}  # A browser takes it, and many servers do not.


def _lost(editor: Editor, answer: Answer, mistake: Entries) -> Iterator[InferredRule]:
    form = answer.form
    assert form
    entered = {
        each: value for each, value in answer.entries.items() if each not in mistake and form.same_as(each)
    }
    lost = [
        each
        for each, value in entered.items()
        if not is_alike(back := form.value_of(each), value) and (not back or is_alike(back, each.value))
    ]
    is_all = len(lost) == len(entered)
    if is_all and not _is_said(editor, answer):
        return  # It may have been saved after all.
    [(wrong, text)] = mistake.items()
    for field in lost[:1] if is_all else lost:
        value = entered[field]
        controls = []
        if field.kind in ("choice", "choices") and not editor.ways.form:
            continue  # A widget may use a list for something else than its value.
        if field.kind != "tick" and editor.ways.form:  # What would not have been saved is no loss.
            saved = editor.marking | {field: value}
            way = editor.way(editor.ways.form, saved)
            controls = [editor.experiment(editor.steps_to_save(saved), *way, expecting(field, value))]
        yield InferredRule(
            fault="input-lost",
            title=f"After an error, the form at {editor.where} loses "
            + ("all that was entered" if is_all else str(field)),
            expected=f"While {wrong} is being corrected, {field} stays {in_words(value)}.",
            actual=f"The form was refused since {wrong} was {in_words(str(text).strip())}. "
            f"{field} was {in_words(value)}, and came back {in_words(form.value_of(field))}.",
            experiment=editor.experiment(
                editor.steps_to_save({field: value, **mistake}),
                *_refusal(answer),
                expecting(form.same_as(field) or field, value),
            ),
            controls=controls,
            because="The form says that it was refused."
            if is_all
            else "The form's other fields keep what was entered.",
            cause="all" if is_all else field.label if field.kind == "text" else field.kind,
        )


async def _half_saved(editor: Editor, answer: Answer, mistake: Entries) -> list[InferredRule]:
    if not (_is_said(editor, answer) and answer.has_written and editor.name):
        return []
    probe, sent = editor.probe, editor.steps_to_save(answer.entries)
    marked = [each for each in answer.entries if each not in mistake and editor.shape_of(each) == "words"]
    ways = [
        editor.way(way, {})
        for way in (*editor.ways.showing, None if editor.creates else editor.ways.form)
        if way
    ]
    for way in ways:
        with suppress(ActionError):  # It may lead through the record, which is rightly not there.
            await probe.visit(sent, way)
            page, form = (
                await probe.look(),
                None if editor.creates else editor.form.among(await probe.forms()),
            )
            for field, value in answer.entries.items():
                expectation: AnyStep
                if field in marked and page.shows(editor.mark_of(field)):
                    expectation = ExpectHidden(target=Target(text=editor.mark_of(field)))
                elif (
                    form
                    and field not in mistake
                    and value != field.value
                    and is_alike(form.value_of(field), value)
                ):
                    expectation = expecting(field, field.value, is_exact=True)
                else:
                    continue
                doing = (*editor.steps_to_save({field: value, **mistake}), *_refusal(answer))
                rule = InferredRule(
                    fault="half-saved",
                    category="data",
                    title=f"The form at {editor.where} saves {field} although it is refused",
                    expected="A form that is refused changes nothing.",
                    actual=f"The form was refused, "
                    f"and after a reload {field} is {in_words(value)} all the same.",
                    experiment=editor.experiment(doing, *way, expectation, about=field),
                    # A draft that the browser keeps would come back without any sending.
                    controls=[
                        editor.experiment(
                            editor.steps_to_fill({field: value}), *way, expectation, about=field
                        )
                    ],
                    because="The form says that it was refused.",
                    cause=editor.form.key,
                )
                return [rule]
    return []


async def _wrong_types(editor: Editor) -> AsyncIterator[InferredRule]:
    """The message must name the type and no limit, in words that qaloop knows."""
    tries: list[tuple[Field, str, str]] = []
    for field in editor.usable:
        if editor.shape_of(field) == "number":
            tries += [(field, str(each), "3") for each in (-3, 0) if is_within_limits(field, each)]
        elif editor.shape_of(field) == "date" and not (field.hint.min or field.hint.max):
            tries.append((field, "2024-02-29", "2024-02-28"))
    for odd in dict.fromkeys(value for _, value, _ in tries):
        fields = [each for each in tries if each[1] == odd][:MOST_TYPED]
        # One sending clears them all, unless it brings such a message.
        if not await _wrong_type_message(editor, {field: odd for field, _, _ in fields}, is_strict=False):
            continue
        for field, _, usual in fields:
            if message := await _wrong_type_message(editor, {field: odd}):
                absent = ExpectHidden(target=Target(text=message))
                yield InferredRule(
                    fault="wrong-type",
                    title=f"{field} refuses {odd} as if it were of the wrong type",
                    expected=f"{odd} is accepted, or else the message names the limit that it breaks.",
                    actual=f"{odd} was entered in {field}, and the form says {in_words(message)}.",
                    experiment=editor.experiment(editor.steps_to_save({field: odd}), absent),
                    controls=[editor.experiment(editor.steps_to_save({field: usual}), absent)],
                    because=f"{usual} is accepted."
                    if field.hint.type
                    else "The app may have a limit, and only word it badly.",
                    is_certain=bool(field.hint.type),
                    cause=odd,
                )
                break


async def _wrong_type_message(editor: Editor, entries: Entries, is_strict: bool = True) -> str:
    with editor.probe.trying("Sending a number or a date"):
        answer = await editor.save(entries)
        news = [text for text in answer.news if _WRONG_TYPE.search(text)] if answer.form else []
        plain = (
            text for text in news if not _LIMIT.search(text.replace(str(next(iter(entries.values()))), ""))
        )
        return next(plain if is_strict else iter(news), "")
    return ""


def _is_said(editor: Editor, answer: Answer) -> bool:
    """Whether the page says that it refuses. Any new words do, on a form that is left when it is accepted."""
    return bool(answer.complaints or (answer.objections and editor.accepted and not editor.accepted.form))


def _refusal(answer: Answer) -> list[Assume]:
    """That the form was refused, by the last thing that it newly says against it."""
    said = " ".join((answer.complaints or answer.objections).values())
    return [Assume(assume=ExpectVisible(target=Target(text=text))) for text in answer.news if text in said][
        -1:
    ]


check = DataCheck("refused", infer)
