"""What was entered is there after a reload, in the record's form and where it is shown."""

import re
from collections.abc import AsyncIterator, Iterator
from dataclasses import replace

from qaloop.core.conditions import DESKTOP, Condition
from qaloop.core.record import now
from qaloop.core.steps import ExpectVisible
from qaloop.core.targets import Target
from qaloop.rules.data.editor import Editor
from qaloop.rules.data.entries import Entries, expecting, in_words, is_alike, is_within_limits
from qaloop.rules.data.probe import Steps
from qaloop.rules.data.protocol import DataCheck, Experiment, InferredRule, NotUnderstood
from qaloop.rules.data.round_trips import RoundTrip, garbling, is_a_day_off, round_trip
from qaloop.screens.records.forms import Field, Value
from qaloop.screens.uploads import PICTURES, endings_for

PLAIN = " pie and a bit more"
"""Longer than each odd text, so that a page which cuts texts short does so to this one too."""
ODD = (
    ("quotes", ' O\'Neil "A" & B', 0),
    ("angle brackets", " <b>bold</b>", -3),
    ("accents or slashes", " Zoë a/b 5%+ 日本", None),
)
"""What a text holds, how it goes on after its mark, and the number that is tried along with it."""
TIME_ZONES = ("America/Los_Angeles", "Pacific/Auckland")


async def infer(editor: Editor) -> AsyncIterator[InferredRule]:
    if not editor.name:
        raise NotUnderstood("It was accepted, but what was entered was not seen again after a reload.")
    entries = editor.plain_values(each for each in editor.usable if each.kind not in ("tick", "file"))
    words = [each for each in entries if editor.shape_of(each) == "words"]
    entries |= {each: f"{entries[each]}{PLAIN}"[: each.hint.length or None].strip() for each in words}
    if not (plain := await round_trip(editor, entries)):
        raise NotUnderstood("It could not be saved with a value in each field.")
    for field in plain.entries:
        for rule in _of_a_plain_value(editor, plain, field):
            yield rule
    for part in (_odd_values, _ticks, _time_zones, _files):
        async for rule in part(editor, plain):
            yield rule


def _of_a_plain_value(editor: Editor, trip: RoundTrip, field: Field) -> Iterator[InferredRule]:
    value, back = trip.entries[field], trip.back(field)
    if back is None or is_alike(value, back):
        return
    if isinstance(value, tuple) and isinstance(back, tuple) and back and set(back) < set(value):
        title = f"{editor.verb} at {editor.where} keeps only some of the choices in {field}"
        yield _in_the_form(editor, trip, field, "choices-lost", title, "One of the choices is saved.")
    elif is_a_day_off(value, back):
        yield _in_the_form(
            editor,
            trip,
            field,
            "day-off",
            f"The date in {field} moves by a day",
            "It is a date with no time.",
        )
    elif editor.shape_of(field) == "words" and back and str(value).startswith(str(back)):
        rule = _in_the_form(
            editor,
            trip,
            field,
            "cut-off",
            f"A text in {field} is cut off",
            "The app may mean to shorten it, though the field names no limit.",
        )
        yield replace(rule, is_certain=False, cause=field.key)
    elif (field.is_empty(back) or is_alike(back, field.value)) and now().date().isoformat() not in str(back):
        is_text, was_held = field.kind == "text", not (editor.creates or field.is_empty(field.value))
        if is_text and editor.shape_of(field) == "words" and trip.shows(editor.mark_of(field)):
            return  # It went elsewhere, as a new comment does.
        title = f"{editor.verb} at {editor.where} does not save {field}"
        rule = replace(
            _in_the_form(editor, trip, field, "not-saved", title, "The form's other fields are saved."),
            cause=field.label or field.key,
        )
        if trip.is_property(field) or (is_text and was_held):
            yield rule
        elif field.label and field.kind != "choices":
            yield replace(rule, is_certain=False, because="The field may not be meant to be stored.")


async def _odd_values(editor: Editor, plain: RoundTrip) -> AsyncIterator[InferredRule]:
    """Only in fields that gave a plain value back as it was."""
    kept = [each for each, value in plain.entries.items() if is_alike(plain.back(each), value)]
    shown = [each for each, value in plain.entries.items() if PLAIN in str(value) and plain.shows(str(value))]
    words = [each for each in dict.fromkeys([*kept, *shown]) if PLAIN in str(plain.entries[each])]
    numbers = [each for each in kept if editor.shape_of(each) == "number"]
    for kind, tail, number in ODD:
        entries: Entries = {each: editor.mark_of(each) + tail for each in words}
        entries |= {
            each: str(number) for each in numbers if number is not None and is_within_limits(each, number)
        }
        if not (entries and (trip := await round_trip(editor, editor.marking | entries))):
            continue
        for field in (each for each in entries if each in trip.entries):
            is_changed = (
                field in kept
                and trip.back(field) is not None
                and not is_alike(trip.back(field), entries[field])
            )
            if field in numbers:
                rule = _of_a_number(editor, trip, field) if is_changed else None
            elif is_changed and garbling(str(entries[field]), str(trip.back(field))):
                rule = _of_a_text(editor, trip, field, kind)
            else:
                rule = _where_it_is_shown(editor, plain, trip, field, kind)
            if rule:
                yield rule


def _of_a_number(editor: Editor, trip: RoundTrip, field: Field) -> InferredRule | None:
    """Raising it to a least value is the app's right."""
    value, back = str(trip.entries[field]), trip.back(field)
    is_dropped = not back or (
        is_alike(back, field.value) and not is_alike(back, "1") and not is_alike(back, "0")
    )
    if not (is_dropped or is_alike(back, value.lstrip("-"))):
        return None
    what = "0" if value == "0" else "A negative number"
    rule = _in_the_form(
        editor,
        trip,
        field,
        "zero-lost" if value == "0" else "negative-lost",
        f"{what} in {field} is not saved",
        "Another number is saved.",
    )
    if value != "0" and is_dropped:
        return replace(
            rule, is_certain=False, because="The app may not want negative numbers, though it says nothing."
        )
    return rule


def _of_a_text(editor: Editor, trip: RoundTrip, field: Field, kind: str) -> InferredRule | None:
    back = str(trip.back(field))
    is_lost = editor.mark_of(field).casefold() not in back.casefold()
    how = "not saved" if is_lost else garbling(str(trip.entries[field]), back)
    if how == "taken for markup":
        return None  # Stripping tags is a common defence.
    rule = _in_the_form(
        editor,
        trip,
        field,
        f"text-{how}".replace(" ", "-"),
        f"A text with {kind} in {field} is {how}",
        "A plain text comes back as it was entered.",
    )
    if how == "stripped":
        return replace(
            rule, is_certain=False, cause=kind, because="The app may mean to leave out such characters."
        )
    return rule


def _where_it_is_shown(
    editor: Editor, plain: RoundTrip, trip: RoundTrip, field: Field, kind: str
) -> InferredRule | None:
    value, mark = str(trip.entries[field]), editor.mark_of(field)
    for way, page in trip.pages.items():
        seen = next((text for text in page.texts if mark.casefold() in text.casefold()), "")
        is_comparable = way in plain.pages and plain.pages[way].shows(str(plain.entries[field]))
        if not (seen and is_comparable and all(garbling(value, text) for text in page.texts)):
            continue
        how = garbling(value, seen)
        # Where Markdown is rendered, so is markup. A long text may be meant to hold it.
        if how == "taken for markup" and (field.is_long or trip.back(field) is None):
            continue
        control = f"{mark} *pie*" if how == "taken for markup" else str(plain.entries[field])
        return InferredRule(
            fault=f"shown-{how}".replace(" ", "-"),
            title=f"A text with {kind} in {field} is {how} where it is shown",
            expected=f"The page shows {in_words(value)}.",
            actual=f"{in_words(value)} was entered, and the page shows {in_words(seen)}.",
            experiment=_on_a_page(editor, {field: value}, way, value),
            controls=[_on_a_page(editor, {field: control}, way, control)],
            because="A plain text is shown as it was entered."
            if how != "stripped"
            else "The app may mean to leave out such characters.",
            is_certain=how != "stripped",
        )
    return None


async def _ticks(editor: Editor, plain: RoundTrip) -> AsyncIterator[InferredRule]:
    ticks = [each for each in editor.usable if each.kind == "tick" and (editor.creates or not each.value)]
    if not (
        ticks
        and plain.form
        and (trip := await round_trip(editor, editor.marking | editor.plain_values(ticks)))
    ):
        return
    kept = [each for each in ticks if each in trip.entries and trip.back(each) == trip.entries[each]]
    for field in (each for each in ticks if each in trip.entries and trip.back(each) == each.value):
        group = [
            each
            for each in ticks
            if each in trip.entries and each.hint.name and each.hint.name == field.hint.name
        ]
        if set(group) & set(kept):
            title = f"{editor.verb} at {editor.where} keeps only some of the ticks, and not {field}"
            yield _in_the_form(
                editor, trip, field, "ticks-lost", title, "Another tick of the group is saved.", also=group
            )
        elif trip.is_property(field):
            title = f"{editor.verb} at {editor.where} does not save the tick {field}"
            yield replace(
                _in_the_form(editor, trip, field, "not-saved", title, "The form's other fields are saved."),
                cause=field.label,
            )


async def _time_zones(editor: Editor, plain: RoundTrip) -> AsyncIterator[InferredRule]:
    dates = {each: value for each, value in plain.entries.items() if editor.shape_of(each) == "date"}
    for zone in TIME_ZONES if dates else ():
        there = Condition(timezone=zone)
        trip = await round_trip(editor, editor.marking | dates, there)
        for field in (each for each in dates if trip and each in trip.entries):
            assert trip
            because, title = (
                "It is right in UTC.",
                f"The date in {field} is a day off in the time zone {zone}",
            )
            if is_a_day_off(dates[field], trip.back(field)):
                rule = _in_the_form(editor, trip, field, "day-off", title, because, condition=there)
                yield replace(rule, controls=[replace(rule.experiment, condition=Condition(timezone="UTC"))])
                continue
            for way, right, wrong in _days_off(plain, trip, str(dates[field])):
                experiment = _on_a_page(editor, dates, way, right)
                yield InferredRule(
                    fault="day-off",
                    category="data",
                    title=title,
                    expected=f"The page shows {in_words(right)}.",
                    actual=f"{dates[field]} was entered, and the page shows {in_words(wrong)}.",
                    experiment=replace(experiment, condition=there),
                    controls=[replace(experiment, condition=Condition(timezone="UTC"))],
                    because=because,
                )


def _days_off(plain: RoundTrip, trip: RoundTrip, entered: str) -> Iterator[tuple[Steps, str, str]]:
    """The way to a page, a text there with that day in it, and what stands for it in the other time zone."""
    day = int(entered[-2:])
    for way in trip.pages.keys() & plain.pages.keys():
        # With a time of day, it may well be a moment, which falls on another day elsewhere.
        for right in (
            text for text in plain.pages[way].texts if len(text) < 40 and not re.search(r"\d:\d\d", text)
        ):
            others = (re.sub(rf"(?<!\d){day}(?!\d)", str(day + step), right) for step in (-1, 1))
            if not trip.pages[way].shows(right) and (
                wrong := next(filter(trip.pages[way].shows, others), "")
            ):
                yield way, right, wrong


async def _files(editor: Editor, plain: RoundTrip) -> AsyncIterator[InferredRule]:
    """A file must leave some trace, though the app may rename it. A picture's cannot be read."""

    async def words_after(entries: Entries) -> set[str] | None:
        trip = await round_trip(editor, editor.marking | entries)
        if not (trip and trip.form and entries.keys() <= trip.entries.keys()):
            return None
        pages = [*trip.pages.values(), await editor.probe.look()]
        return {re.sub(r"\d+", "", text) for page in pages for text in page.texts} | {
            spot.node.url or "" for page in pages for spot in page.controls
        }

    for field in (each for each in editor.usable if each.kind == "file" and plain.back(each) is not None):
        if ending := next((each for each in endings_for(field.hint.accept) if each not in PICTURES), ""):
            entries: Entries = {field: f"Spinnaker{ending}"}
            if (seen := await words_after(entries)) and seen == await words_after({}):
                yield InferredRule(
                    fault="file-lost",
                    category="data",
                    severity="critical",
                    title=f"A file in {field} is not saved",
                    expected="The record shows that it has the file.",
                    actual=f"{in_words(entries[field])} was uploaded, "
                    f"and the record looks just as it does without.",
                    experiment=_on_a_page(
                        editor, entries, editor.ways.page or editor.ways.form or (), "Spinnaker"
                    ),
                    because="The app may keep the file where these pages do not show it.",
                    is_certain=False,
                )


def _in_the_form(
    editor: Editor,
    trip: RoundTrip,
    field: Field,
    fault: str,
    title: str,
    because: str,
    also: list[Field] | None = None,
    condition: Condition = DESKTOP,
) -> InferredRule:
    """With that field alone, and the name, which shows that the form was saved at all."""
    assert trip.form
    value: Value = trip.entries[field]
    entries = editor.marking | {each: trip.entries[each] for each in also or [field]}
    looking = (*editor.looking_at(trip.form, entries), expecting(trip.form.same_as(field) or field, value))
    return InferredRule(
        fault=fault,
        category="data",
        severity="critical",
        title=title,
        expected=f"After saving, {field} is {in_words(value)}.",
        actual=f"{field} was saved as {in_words(value)}, and came back {in_words(trip.back(field))}.",
        experiment=editor.experiment(editor.steps_to_save(entries), *looking, condition=condition),
        because=because,
    )


def _on_a_page(editor: Editor, entries: Entries, way: Steps, text: str) -> Experiment:
    entries = editor.marking | entries
    return editor.experiment(
        editor.steps_to_save(entries), *editor.way(way, entries), ExpectVisible(target=Target(text=text))
    )


check = DataCheck("saved", infer)
