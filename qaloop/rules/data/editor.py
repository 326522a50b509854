"""A form that is understood: what it needs to be accepted, and where its record shows afterwards."""

import dataclasses
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from pydantic import TypeAdapter

from qaloop.core import steps
from qaloop.core.conditions import DESKTOP, Condition
from qaloop.core.errors import ActionError, Covered
from qaloop.core.expressions.placeholders import texts_replaced
from qaloop.core.steps.writing import fields_of
from qaloop.rules.data.entries import MARKS, Entries, Shape, entering, plain_value, shape_of
from qaloop.rules.data.probe import Page, Probe, Steps
from qaloop.rules.data.protocol import Experiment
from qaloop.screens.places import place_of
from qaloop.screens.records.forms import Button, Field, RecordForm, Value
from qaloop.screens.refusals import complaints_about, remarks_about
from qaloop.screens.words import destroys

ACTION: TypeAdapter[steps.Action] = TypeAdapter(steps.Action)
REFUSING = (400, 409, 422)


@dataclass(frozen=True)
class Ways:
    """Steps that lead to a saved record. Each loads its page anew, and knows the record by a mark."""

    form: Steps | None = None
    """To a form that holds it."""
    listing: Steps | None = None
    """To a list with its row."""
    page: Steps | None = None
    """To any other page that shows it."""

    @property
    def showing(self) -> list[Steps]:
        return [way for way in (self.listing, self.page) if way]


@dataclass(frozen=True)
class Answer:
    """What sending a form led to."""

    entries: Entries
    """Those that could be entered."""
    before: Page
    after: Page
    form: RecordForm | None
    """None if it is no longer on show."""
    complaints: Mapping[str, str]
    """By the field's key; "" holds what is said of the whole form."""
    has_written: bool
    is_by_script: bool
    """The page sent it without leaving."""

    @property
    def objections(self) -> Mapping[str, str]:
        """For a form that is known to be refused: in any language, as far as they stand at a field."""
        fields = self.form.fields if self.form else ()
        marked_up = {each.key: each.hint.complaint for each in fields if each.hint.complaint}
        return marked_up or {
            **remarks_about([each.control for each in fields], self.before, self.after),
            **self.complaints,
        }

    @property
    def keeps_a_mark(self) -> bool:
        return bool(self.form and any(_is_marked(each.value) for each in self.form.fields))

    @property
    def news(self) -> list[str]:
        return [text for text in self.after.texts if text not in self.before.texts]


@dataclass(frozen=True)
class Editor:
    probe: Probe
    route: Steps
    """From a clean start to the form."""
    form: RecordForm
    button: Button | None
    """None where Enter sends it."""
    url: str
    samples: Mapping[str, Value] = dataclasses.field(default_factory=dict)
    """By key: a value that the app is known to accept."""
    needed: Mapping[Field, Value] = dataclasses.field(default_factory=dict)
    """What must be entered for it to be accepted."""
    name: Field | None = None
    """The field whose mark the ways go by. None if nothing that was entered was seen again."""
    ways: Ways = Ways()
    creates: bool = False
    accepted: Answer | None = None
    """The app's answer when ordinary values were sent."""

    @property
    def verb(self) -> str:
        return "Adding" if self.creates else "Editing"

    @property
    def where(self) -> str:
        """For titles: the form's page, without the ids of records."""
        return re.sub(r"/(:id|\*)(?=/|$)", "/…", place_of(self.url)) or "/"

    @property
    def usable(self) -> list[Field]:
        """Left out: helpers that are never sent, a table's blank rows, and ticks that remove something."""
        fields = self.form.fields
        has_names = sum(bool(each.hint.name) for each in fields) > len(fields) / 2
        return [
            each
            for each in fields
            if each.is_usable
            and each.kind not in ("secret", "other")
            and (each.hint.name or not has_names)
            and not (each.is_in_row and not (each.kind == "text" and each.value))
            and not (each.kind == "tick" and destroys(each.label))
        ]

    def mark_of(self, field: Field) -> str:
        texts = [each.key for each in self.form.fields if each.kind == "text"]
        return MARKS[texts.index(field.key) % len(MARKS)] if field.key in texts else ""

    def shape_of(self, field: Field) -> Shape:
        return shape_of(field, self.samples.get(field.key, field.value))

    def plain_values(self, fields: Iterable[Field]) -> Entries:
        values = {
            each: plain_value(each, self.samples.get(each.key, each.value), self.mark_of(each))
            for each in fields
        }
        return {each: value for each, value in values.items() if value is not None}

    @property
    def marking(self) -> Entries:
        """The least that makes the record recognisable."""
        return self.plain_values(filter(None, [self.name]))

    def steps_to_fill(self, entries: Entries) -> Steps:
        """From a clean start, up to the moment of sending."""
        every = {**self.needed, **entries}
        changed = [each for each in self.form.fields if each in every and every[each] != each.value]
        return (*self.route, *(entering(each, every[each]) for each in changed))

    def sending(self, button: Button | None = None) -> steps.Click | steps.Press:
        if button := button or self.button:
            is_covered = button.target in self.probe.covered
            return (
                steps.Press(key="Enter", target=button.target)
                if is_covered
                else steps.Click(target=button.target)
            )
        return steps.Press(
            key="Enter", target=next(each.target for each in self.form.fields if each.kind == "text")
        )

    def steps_to_save(self, entries: Entries) -> Steps:
        return (*self.steps_to_fill(entries), self.sending())

    def record_name(self, entries: Entries) -> str:
        """The record's name, once those entries are saved."""
        return str({**self.needed, **entries}.get(self.name, self.name.value)) if self.name else ""

    def way(self, way: Steps, entries: Entries) -> Steps:
        """That way, to the record as those entries have named it."""
        mark, name = self.mark_of(self.name) if self.name else "", self.record_name(entries)
        return renamed(way, mark, name, mark if mark.casefold() in name.casefold() else name)

    async def save(
        self, entries: Entries, send: steps.Action | None = None, condition: Condition = DESKTOP
    ) -> Answer:
        """From a clean start. Raises `ActionError` if it cannot be sent, or the server fails."""
        probe, every = self.probe, {**self.needed, **entries}
        await probe.go(self.route, condition)
        before = await probe.look()
        for field in (each for each in self.form.fields if each in every and every[each] != each.value):
            try:
                await probe.then(entering(field, every[field]))
            except ActionError:
                if field in self.needed or not probe.steps:
                    raise
                entries = {each: value for each, value in entries.items() if each != field}
        stored = await probe.stored()
        await self._send(send or self.sending())
        writes, after, form = probe.writes, await probe.look(), self.form.among(await probe.forms())
        has_written = bool(writes) or await probe.stored() != stored
        complaints: dict[str, str] = {}
        if form:
            controls, hints = [each.control for each in form.fields], [each.hint for each in form.fields]
            complaints = complaints_about(controls, hints, before, after, has_written)
            if any(each.status in REFUSING for each in probe.signals):
                complaints = complaints or {"": ""}
        is_by_script = bool(writes) and all(each.resource in ("fetch", "xhr") for each in writes)
        return Answer(entries, before, after, form, complaints, has_written, is_by_script)

    async def _send(self, step: steps.Action) -> None:
        try:
            await self.probe.then(step)
        except Covered:
            if not isinstance(step, steps.Click) or step.network:
                raise
            self.probe.covered.add(step.target)
            await self.probe.then(steps.Press(key="Enter", target=step.target))

    def is_refusal(self, answer: Answer) -> bool:
        """In any language: unlike after ordinary values, the form complains or stays as it was."""
        usual = self.accepted
        if not (usual and answer.form):
            return bool(answer.complaints)
        has_stayed = not usual.form or (self.creates and answer.keeps_a_mark and not usual.keeps_a_mark)
        return has_stayed or any(usual.complaints.get(key) != text for key, text in answer.complaints.items())

    async def save_most(self, entries: Entries, condition: Condition = DESKTOP) -> Entries | None:
        """Leaves out what the app refuses. Gives what was saved, or None if nothing could be."""
        while True:
            answer = None
            with self.probe.trying("Saving"):
                answer = await self.save(entries, condition=condition)
            if not answer:
                return None
            if not self.is_refusal(answer):
                return answer.entries
            if not (entries := answer.entries):
                return None
            blamed = [each for each in entries if each.key in answer.objections]
            blamed = blamed or list(entries)[len(entries) // 2 :]
            entries = {each: value for each, value in entries.items() if each not in blamed}

    async def reopened(self, entries: Entries, condition: Condition = DESKTOP) -> RecordForm | None:
        """The form that holds the record after those entries were saved."""
        if not (self.name and await self.follow(self.ways.form, entries, condition)):
            return None
        return form_holding(await self.probe.forms(), self.name, self.record_name(entries).split(" ")[0])

    async def follow(self, way: Steps | None, entries: Entries, condition: Condition = DESKTOP) -> bool:
        """After those entries were saved. False if the way does not lead anywhere now."""
        try:
            await self.probe.visit(self.steps_to_save(entries), self.way(way or (), entries), condition)
        except ActionError:
            return False
        return bool(way)

    async def after_saving(self, entries: Entries) -> "Editor | None":
        """The editor of the record as those entries leave it."""
        saved = await self.save_most(entries)
        if saved is None or not (self.name and self.ways.form and (form := await self.reopened(saved))):
            return None
        name, url = form.same_as(self.name), await self.probe.stage.driver.location()
        route = (*self.steps_to_save(saved), *self.way(self.ways.form, saved))
        editor = Editor(self.probe, route, form, next(iter(form.buttons), None), url, self.samples, name=name)
        if not name:
            return None
        ways = [
            way and renamed(way, self.mark_of(self.name), editor.mark_of(name))
            for way in vars(self.ways).values()
        ]
        return replace(editor, ways=Ways(*ways), accepted=None if self.creates else self.accepted)

    def looking_at(self, form: RecordForm, entries: Entries) -> tuple[steps.AnyStep, ...]:
        """To the record's form, which `form` is a reading of. It assumes that the new name was saved."""
        way, name = self.way(self.ways.form or (), entries), form.same_as(self.name) if self.name else None
        if not (name and self.name in {**self.needed, **entries}):
            return way
        start = self.record_name(entries).split(" ")[0]
        return (
            *way,
            steps.Assume(assume=steps.ExpectValue(target=name.target, matches=f"(?i){re.escape(start)}")),
        )

    def experiment(
        self,
        doing: Sequence[steps.AnyStep],
        *looking: steps.AnyStep,
        about: Field | None = None,
        condition: Condition = DESKTOP,
    ) -> Experiment:
        """`doing` begins with the route. What the name and `about` held at first is read, not spelled."""
        sources = {"was": about, "called": self.name}
        seeded = {
            variable: each
            for variable, each in sources.items()
            if each
            and each.kind != "radio"
            and isinstance(each.value, str)
            and each.value
            and not _is_marked(each.value)
        }
        reads = [steps.Read(read=variable, target=each.target) for variable, each in seeded.items()]
        recalled = {str(each.value): f"{variable}[0].value" for variable, each in seeded.items()}
        return Experiment((*self.route, *reads, *doing[len(self.route) :]), looking, condition, recalled)


def form_holding(forms: Iterable[RecordForm], name: Field, text: str) -> RecordForm | None:
    return next(
        (form for form in forms if text.casefold() in str(form.value_of(name) or "\0").casefold()), None
    )


def renamed(way: Steps, old: str, new: str, part: str = "") -> Steps:
    """With `new` for `old` in its targets and entries, or `part` where a part of a text will do."""

    def with_new(text: str, path: tuple[str, ...]) -> str:
        is_words = old and path[-1] in ("text", "name")
        return text.replace(old, (part or new) if path[-1] == "text" else new) if is_words else text

    return tuple(ACTION.validate_python(texts_replaced(fields_of(step), with_new)) for step in way)


def _is_marked(value: Value) -> bool:
    return any(mark.casefold() in str(value).casefold() for mark in MARKS)
