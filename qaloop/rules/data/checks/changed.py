"""A value can be cleared and unticked. An edit changes nothing else, and Cancel changes nothing at all."""

import re
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from qaloop.core.errors import ActionError
from qaloop.core.steps import AnyStep, ExpectCount, ExpectHidden, ExpectText, ExpectVisible, Goto, Read
from qaloop.core.targets import Target
from qaloop.rules.data.editor import Editor
from qaloop.rules.data.entries import Entries, expecting, in_words, is_alike
from qaloop.rules.data.probe import Page, Steps
from qaloop.rules.data.protocol import DataCheck, Experiment, InferredRule
from qaloop.rules.data.round_trips import garbling, is_a_day_off, round_trip
from qaloop.screens.records.forms import Field, RecordForm, Value
from qaloop.screens.records.lists import RecordList
from qaloop.screens.words import cancels

_NOTHING = re.compile(r"\W*(none|null|undefined|n/a)?\W*", re.I)
"""How pages show that there is no value."""
UNTOUCHED = "Nothing was entered in it, and it keeps its value when the form is not saved."


@dataclass(frozen=True)
class Sight:
    """A page that shows the record."""

    page: Page
    records: RecordList | None


async def infer(editor: Editor) -> AsyncIterator[InferredRule]:
    if not editor.name:
        return
    ticks = {each: True for each in editor.usable if each.kind == "tick"}
    entries = editor.plain_values(each for each in editor.usable if each.kind != "file") | ticks
    full = await editor.after_saving(entries)
    if edit := full if editor.creates else editor:
        before = await _sights(edit, edit.route, {})
        for renaming in ({}, _renaming(edit)):
            async for rule in _side_effects(edit, renaming, before):
                yield rule
    if full:
        async for rule in _clearing(full, [each for each in entries if entries[each] != each.value], entries):
            yield rule
    with editor.probe.trying("Cancelling"):
        async for rule in _cancelling(editor):
            yield rule


def _renaming(edit: Editor) -> Entries:
    assert edit.name
    return {edit.name: f"{edit.mark_of(edit.name)}two"[: edit.name.hint.length or None]}


async def _sights(edit: Editor, doing: Steps, entries: Entries) -> dict[Steps, Sight]:
    sights = {}
    for way in (each for each in edit.ways.showing if isinstance(each[0], Goto)):
        with edit.probe.trying("Looking at the record"):
            await edit.probe.visit(doing, edit.way(way, entries))
            records = (
                await edit.probe.list_of(text=edit.record_name(entries)) if way == edit.ways.listing else None
            )
            sights[way] = Sight(await edit.probe.look(), records)
    return sights


async def _side_effects(
    edit: Editor, entries: Entries, before: dict[Steps, Sight]
) -> AsyncIterator[InferredRule]:
    if await edit.save_most(entries) != entries:
        return
    doing = f"{'Editing' if entries else 'Saving an untouched form'} at {edit.where}"
    form = await edit.reopened(entries)
    rules = list(_in_the_form(edit, entries, form, doing)) if form else []
    for way, after in ({} if rules else await _sights(edit, edit.steps_to_save(entries), entries)).items():
        if (earlier := before.get(way)) and earlier.records and after.records:
            rules += _in_the_list(edit, entries, earlier.records, after.records, doing)
        elif earlier and way == edit.ways.page and not rules:
            rules += _on_its_page(edit, entries, earlier.page, after.page, doing)
    for rule in rules:
        yield rule


def _in_the_form(edit: Editor, entries: Entries, form: RecordForm, doing: str) -> Iterator[InferredRule]:
    for field in edit.form.fields:
        back = form.value_of(field)
        if field in {**edit.needed, **entries} or field.kind in ("secret", "file") or back is None:
            continue
        if harm := _harm(field, back):
            looking = (*edit.looking_at(form, entries), expecting(field, field.value, is_exact=True))
            is_certain = not (field.kind == "choice" and harm == "changes")
            yield InferredRule(
                fault="side-effect",
                category="data",
                severity="critical",
                title=f"{doing} {harm} {field}",
                expected=f"{field} stays as it is.",
                actual=f"{field} was {in_words(field.value)} and was not touched. "
                f"After saving it is {in_words(back)}.",
                experiment=edit.experiment(edit.steps_to_save(entries), *looking, about=field),
                controls=[
                    edit.experiment(edit.route, *edit.way(edit.ways.form or (), {}), looking[-1], about=field)
                ],
                because=UNTOUCHED if is_certain else "The app may mean to reset it at each edit.",
                is_certain=is_certain,
                cause=field.label.casefold() if harm == "erases" else f"{harm} {field.kind}",
            )


def _harm(field: Field, back: Value) -> str:
    """Empty for what an app may do by itself: fill in, compute, reformat, or stamp a time."""
    was = field.value
    if is_alike(was, back) or (field.kind != "tick" and field.is_empty(was)):
        return ""
    if field.kind == "tick":
        return "changes"
    if field.is_empty(back):
        return "erases"
    if isinstance(was, tuple):
        return "drops choices from" if set(was) - set(back if isinstance(back, tuple) else ()) else ""
    if field.options or is_a_day_off(was, back):
        return "changes"
    return (
        "garbles"
        if garbling(str(was), str(back)) in ("escaped", "garbled") and re.search("[&%\\\\\ufffdÃ]", str(back))
        else ""
    )


def _in_the_list(
    edit: Editor, entries: Entries, before: RecordList, after: RecordList, doing: str
) -> Iterator[InferredRule]:
    old, new = edit.record_name({}), edit.record_name(entries)
    was, now = (
        [row for row in each.rows if name.casefold() in row.text.casefold()]
        for each, name in ((before, old), (after, new))
    )
    way = edit.ways.listing or ()
    if len(was) != 1 or before.columns != after.columns:
        return
    if entries and (len(now) > 1 or any(row.text == was[0].text for row in after.rows)):
        gone = [row for row in before.rows if row.text not in {each.text for each in after.rows}]
        if len(now) > 1 or gone:
            wanted: AnyStep = (
                ExpectCount(target=after.row_with(new), equals=1)
                if len(now) > 1
                else ExpectHidden(target=after.row_with(old))
            )
            yield InferredRule(
                fault="other-record",
                category="data",
                severity="critical",
                title=f"{doing} changes another record",
                expected=f"Only {in_words(old)} is changed.",
                actual=f"{in_words(old)} was renamed, "
                f"and the list now has {in_words(tuple(row.text for row in now[:3]))}"
                + ("." if len(now) > 1 else " beside it."),
                experiment=edit.experiment(edit.steps_to_save(entries), *edit.way(way, entries), wanted),
                because="Only one row had the old name.",
                cause=edit.form.key,
            )
        return
    if len(now) != 1:
        return
    chosen = [each.value for each in edit.form.fields if each.options]
    ticks = {each.label.casefold() for each in edit.form.fields if each.kind == "tick"}
    for at, (cell, later) in enumerate(zip(was[0].cells, now[0].cells, strict=True)):
        heading = before.columns[at].heading
        is_erased = _NOTHING.fullmatch(later) and not _NOTHING.fullmatch(cell)
        if (
            cell == later
            or old.casefold() in cell.casefold()
            or not (is_erased or later in chosen or heading.casefold() in ticks - {""})
        ):
            continue
        cells = [
            before.column_at(at).model_copy(update={"within": before.row_with(name)}) for name in (old, new)
        ]
        reading = (
            *edit.way(way, {}),
            Read(read="shown", target=cells[0]),
            *edit.way(edit.ways.form or (), {}),
        )
        saving = edit.steps_to_save(entries)[len(edit.route) :]
        looking = (*edit.way(way, entries), ExpectText(target=cells[1], equals=cell))
        experiment = edit.experiment((*edit.route, *reading, *saving), *looking)
        yield _seen_on_a_page(
            edit,
            f"{doing} {'erases' if is_erased else 'changes'} {in_words(heading or cell)}",
            cell,
            later,
            replace(experiment, recalled={**experiment.recalled, cell: "shown[0].text"}),
            heading,
        )


def _on_its_page(
    edit: Editor, entries: Entries, before: Page, after: Page, doing: str
) -> Iterator[InferredRule]:
    """Only what has gone with nothing in its place. Anything else may be computed, or a time."""
    names = re.compile("|".join(re.escape(edit.record_name(each)) for each in (entries, {})), re.I)
    old, new = (
        [re.sub(r"\d+", "#", names.sub("@", text)) for text in page.texts] for page in (before, after)
    )
    way = edit.ways.page or ()
    for change, start, _, first, last in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        is_erased = change in ("delete", "replace") and all(
            _NOTHING.fullmatch(text.rpartition(":")[2]) for text in after.texts[first:last]
        )
        if (
            is_erased
            and not _NOTHING.fullmatch(gone := before.texts[start])
            and after.shows(edit.record_name(entries))
        ):
            # Where a dash has taken its place, the text before it is its label.
            label = gone.rpartition(":")[0] or (
                before.texts[start - 1] if start and change == "replace" else ""
            )
            wanted = ExpectVisible(target=Target(text=gone))
            experiment = edit.experiment(edit.steps_to_save(entries), *edit.way(way, entries), wanted)
            rule = _seen_on_a_page(
                edit, f"{doing} erases {in_words(label.strip(' :') or gone)}", gone, "", experiment, label
            )
            yield replace(
                rule, controls=[edit.experiment(edit.route, *edit.way(way, {}), *edit.way(way, {}), wanted)]
            )
            return


def _seen_on_a_page(
    edit: Editor, title: str, was: str, now: str, experiment: Experiment, label: str
) -> InferredRule:
    return InferredRule(
        fault="side-effect",
        category="data",
        severity="critical",
        title=title,
        expected=f"The record still shows {in_words(was)}.",
        actual=f"The record showed {in_words(was)}, which was not touched. After saving, "
        f"that is {in_words(now)}.",
        experiment=experiment,
        because=UNTOUCHED,
        cause=label.strip(" :").casefold() or edit.form.key,
    )


async def _clearing(full: Editor, filled: list[Field], entered: Entries) -> AsyncIterator[InferredRule]:
    """What comes back must be qaloop's own value, since any other may be a default."""
    own = [
        field
        for each in filled
        if (field := full.form.same_as(each)) and is_alike(field.value, entered[each])
    ]
    ticked = [each for each in full.usable if each.kind == "tick" and each.value and each not in own]
    blanks = {
        each: _blank(each) for each in (*own, *ticked) if each != full.name and not each.hint.is_required
    }
    entries = {each: blank for each, blank in blanks.items() if blank is not None and blank != each.value}
    if not (entries and (trip := await round_trip(full, _renaming(full) | entries)) and trip.form):
        return
    for field in (each for each in entries if each in trip.entries and is_alike(trip.back(each), each.value)):
        if field in own or trip.is_property(field):
            alone = _renaming(full) | {field: entries[field]}
            looking = (*full.looking_at(trip.form, alone), expecting(field, entries[field], is_exact=True))
            yield InferredRule(
                fault="not-cleared",
                category="data",
                title=f"{field} at {full.where} cannot be "
                f"{'unticked' if field.kind == 'tick' else 'cleared'}",
                expected=f"After saving, {field} is {in_words(entries[field])}, "
                f"or else the form says that it must not be.",
                actual=f"{field} was saved as {in_words(entries[field])}, "
                f"and came back {in_words(trip.back(field))}.",
                experiment=full.experiment(full.steps_to_save(alone), *looking),
                because="The same save changes the record's name.",
                cause=field.kind,
            )


def _blank(field: Field) -> Value | None:
    if field.kind == "choice":
        return next((each.label for each in field.options if each.is_blank), None)
    return {"text": "", "tick": False, "choices": ()}.get(field.kind)  # type: ignore[return-value]


async def _cancelling(editor: Editor) -> AsyncIterator[InferredRule]:
    probe, entries = editor.probe, _renaming(editor)
    await probe.go(typing := editor.steps_to_fill(entries))
    if not (
        editor.button
        and (cancel := next((each for each in (await probe.look()).controls if cancels(each.name)), None))
    ):
        return
    await probe.then(click := await probe.click_on(cancel))
    name = editor.record_name(entries)
    is_in_the_list = bool(await probe.list_of(text=name)) and not editor.form.among(await probe.forms())
    reloading = editor.way(editor.ways.listing or editor.ways.page or (), {})
    if reloading and not is_in_the_list:
        try:
            await probe.visit((*typing, click), reloading)
        except ActionError:
            if editor.creates:
                return  # The way may lead through the new record, which is rightly not there.
            raise
    if is_in_the_list or (reloading and (await probe.look()).shows(name)):
        absent = ExpectHidden(target=Target(text=name))
        yield InferredRule(
            fault="cancel-saves",
            category="data",
            title=f"{in_words(cancel.name)} at {editor.where} keeps the changes",
            expected="What was entered is dropped.",
            actual=f"{in_words(name)} was entered and cancelled, and is shown all the same.",
            experiment=editor.experiment((*typing, click), *(() if is_in_the_list else reloading), absent),
            controls=[editor.experiment(typing, *reloading, absent)] if reloading else [],
            because="Typing alone saves nothing.",
        )


check = DataCheck("changed", infer)
