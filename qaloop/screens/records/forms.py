"""A form with every field that it shows, and what each holds."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from qaloop.core.expressions.placeholders import texts_replaced
from qaloop.core.nodes import Bounds, Node
from qaloop.core.targets import Target
from qaloop.core.text import one_line, printable
from qaloop.drivers.protocol import Driver, Scriptable
from qaloop.screens.controls import Control
from qaloop.screens.filling import hints_of
from qaloop.screens.spots import Spot
from qaloop.screens.values import Hint
from qaloop.screens.view import digest
from qaloop.screens.words import SUBMITTING, cancels, destroys, leaves, masked

SCRIPT = Path(__file__).with_name("forms.js")
SELECTORS = Path(__file__).with_name("selectors.js")

Kind = Literal["text", "secret", "tick", "choice", "choices", "radio", "file", "other"]
Value = str | bool | tuple[str, ...]
"""A text or the label of a choice; a tick; the labels of several choices."""


@dataclass(frozen=True)
class Option:
    label: str
    is_blank: bool = False
    """It stands for no choice."""
    target: Target | None = None
    """A radio button's own."""


@dataclass(frozen=True)
class Field:
    key: str
    """Finds it again when the form is next opened."""
    label: str
    kind: Kind
    value: Value
    target: Target
    hint: Hint
    options: tuple[Option, ...]
    is_usable: bool
    is_long: bool
    """It takes several lines."""
    is_in_row: bool
    control: Control

    def __str__(self) -> str:
        return f'"{one_line(self.label or self.hint.name or self.kind, 40)}"'

    def is_empty(self, value: Value) -> bool:
        return not value or any(each.is_blank and each.label == value for each in self.options)


@dataclass(frozen=True)
class Button:
    name: str
    bar: str
    """The same for buttons that stand side by side."""
    target: Target


@dataclass(frozen=True)
class RecordForm:
    fields: tuple[Field, ...]
    buttons: tuple[Button, ...]
    """Those that may save it, the likeliest first."""
    action: str
    is_search: bool
    pickers: tuple[Target, ...]
    """Lists that the app draws itself. What they offer shows only once they are opened."""

    @property
    def key(self) -> str:
        return digest(sorted({masked(field.key) for field in self.fields if not field.is_in_row}))

    @property
    def variety(self) -> int:
        """How many kinds of field it has. A choice of buttons counts as one, and so does holding values."""
        fields = [each for each in self.fields if each.is_usable]
        kinds = {(each.kind, each.hint.type, each.is_long) for each in fields}
        is_filled = any(each.value for each in fields if each.kind == "text")
        return max(len(kinds), 1) + (len(self.buttons) > 1) + is_filled

    def __str__(self) -> str:
        labels = ", ".join(field.label for field in self.fields if field.label)
        return f'the form with "{one_line(labels, 50)}"' if labels else "a form"

    def same_as(self, other: Field) -> Field | None:
        """The form that adds a record may name its fields otherwise than the one that edits it."""
        alike = [each for each in self.fields if each.kind == other.kind]
        by_label = [each for each in alike if each.label and each.label == other.label]
        return next(
            (each for each in alike if each.key == other.key), by_label[0] if len(by_label) == 1 else None
        )

    def value_of(self, other: Field) -> Value | None:
        return field.value if (field := self.same_as(other)) else None

    def among(self, forms: Iterable["RecordForm"]) -> "RecordForm | None":
        """As it stands on a later screen."""
        shared = {form: sum(bool(form.same_as(each)) for each in self.fields) for form in forms}
        best = max(shared, key=lambda form: (shared[form], -len(form.fields)), default=None)
        return best if best and shared[best] > len(self.fields) / 2 else None


async def read_by_script(driver: Driver, script: Path, argument: object = None) -> list[Any]:
    """What it finds in the top frame. Nothing, on a driver with no DOM."""
    frames = await driver.evaluate(script, argument, [SELECTORS]) if isinstance(driver, Scriptable) else [[]]
    return list(texts_replaced(frames[0], lambda text, _: printable(text)))


async def read_forms(driver: Driver) -> list[RecordForm]:
    forms = await read_by_script(driver, SCRIPT)
    ids = [field["id"] for form in forms for field in form["fields"]]
    hints = dict(zip(ids, await hints_of(driver, ids), strict=True))
    return [
        RecordForm(
            _fields(form["fields"], hints),
            _buttons(form["buttons"]),
            form["action"],
            form["is_search"],
            tuple(Target(**each) for each in form["pickers"]),
        )
        for form in forms
    ]


def _buttons(found: Sequence[dict[str, Any]]) -> tuple[Button, ...]:
    buttons = [Button(each["name"], each["bar"], Target(**each["target"])) for each in found]
    saving = [
        each for each in buttons if not (destroys(each.name) or cancels(each.name) or leaves(each.name))
    ]

    def does_more(button: Button) -> bool:
        """As "Save and add another" does, beside "Save"."""
        return any(each.name and button.name.startswith(f"{each.name} ") for each in saving)

    return tuple(sorted(saving, key=lambda each: (not SUBMITTING.match(each.name), does_more(each))))


def _fields(found: Sequence[dict[str, Any]], hints: dict[str, Hint]) -> tuple[Field, ...]:
    """A group of radio buttons is one field."""
    groups: dict[str, list[dict[str, Any]]] = {}
    names, turns = Counter(each["name"] for each in found), Counter[str]()
    for each in found:
        key = each["name"] or each["label"]
        if each["kind"] != "radio":
            key += f" {each['label']}" if each["name"] and names[each["name"]] > 1 else ""
            turns[key] += 1
            key += f" {turns[key]}" if turns[key] > 1 else ""
        groups.setdefault(key, []).append(each)
    return tuple(_field(key, group, hints[group[0]["id"]]) for key, group in groups.items())


def _field(key: str, group: list[dict[str, Any]], hint: Hint) -> Field:
    first, kind = group[0], group[0]["kind"]
    options = [Option(each["label"], each["is_blank"]) for each in first["options"]]
    label, value = first["label"], first["value"]
    if kind == "radio":
        options = [Option(each["label"] or each["value"], target=Target(**each["target"])) for each in group]
        chosen = (option.label for option, each in zip(options, group, strict=True) if each["is_ticked"])
        label, value = first["legend"] or first["name"], next(chosen, "")
    elif kind == "choices":
        value = tuple(each["label"] for each in first["options"] if each["is_chosen"])
    elif kind == "tick":
        value = first["is_ticked"]
    label = label.strip(" :*")
    node = Node("textbox", label, first["value"], bounds=Bounds(*first["bounds"]))
    return Field(
        key=key,
        label=label,
        kind=kind,
        value=value,
        target=Target(**first["target"]),
        hint=hint,
        options=tuple(options),
        is_usable=first["is_usable"],
        is_long=first["is_long"],
        is_in_row=first["is_in_row"],
        control=Control(key, Spot(node), 0),
    )
