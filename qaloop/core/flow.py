"""A flow: steps that state the right behaviour, and its file format."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, Self
from zoneinfo import available_timezones

from pydantic import (
    Field,
    JsonValue,
    SerializerFunctionWrapHandler,
    field_serializer,
    field_validator,
    model_validator,
)

from qaloop.core.conditions import DESKTOP, Condition, Device, Hardship, Theme
from qaloop.core.documents import load_document, parse_json
from qaloop.core.expressions.evaluation import ExpressionError, check
from qaloop.core.expressions.placeholders import expressions_in
from qaloop.core.locales import Locale
from qaloop.core.record import Record
from qaloop.core.steps import AnyStep, Capture, ExpectCaptures, Read, Template, Viewport
from qaloop.core.steps.variables import DOWNLOAD_FIELDS, ELEMENT_FIELDS, Variable
from qaloop.core.steps.writing import Step as Step
from qaloop.core.steps.writing import fields_of, from_version_2, needs_version_2

MAX_STEPS = 1000
PLAIN_TYPES = ("string", "integer", "number", "boolean")


class Flow(Record):
    """In memory, only a `Template` holds placeholders, so steps can move between flows of any version."""

    version: Literal[1, 2] = 1
    name: str = ""
    because: str = Field("", exclude_if=lambda text: not text, description="The requirement that it states.")
    given: dict[Variable, dict[str, JsonValue]] = Field(
        {}, exclude_if=lambda given: not given, description="Each variable's JSON Schema."
    )
    viewport: Viewport = (DESKTOP.width, DESKTOP.height)
    theme: Theme = DESKTOP.theme
    locale: str = DESKTOP.locale
    hardship: Hardship | None = None
    device: Device | None = None
    timezone: str | None = Field(
        None, exclude_if=lambda zone: zone is None, description="Such as Asia/Tokyo."
    )
    needs: tuple[str, ...] = Field(
        (), description="Keys named in app.keys. Without one, the flow is skipped."
    )
    steps: tuple[Step, ...]

    def __hash__(self) -> int:
        return hash((self.name, self.viewport, self.theme, self.steps))

    @model_validator(mode="before")
    @classmethod
    def _by_its_version(cls, fields: Any) -> Any:
        if not (isinstance(fields, dict) and isinstance(fields.get("steps"), list | tuple)):
            return fields
        steps, is_new = list(fields["steps"]), fields.get("version") == 2
        if not is_new and (key := next((key for key in ("given", "because") if fields.get(key)), None)):
            raise ValueError(f'{key} needs "version": 2')
        for at, step in enumerate(steps):
            if isinstance(step, dict) and is_new:
                try:
                    steps[at] = from_version_2(step)
                except (ValueError, ExpressionError) as error:
                    raise ValueError(f"step {at + 1}, {error}") from error
            elif isinstance(step, dict) and needs_version_2(step):
                raise ValueError(f'step {at + 1}: read, assume and holds need "version": 2')
        return {**fields, "steps": steps}

    @field_serializer("version")
    def _written_version(self, version: int) -> int:
        return 2 if self.given or self.because or any(map(needs_version_2, self.steps)) else version

    @field_serializer("steps", mode="wrap")
    def _written_steps(self, steps: tuple[AnyStep, ...], as_usual: SerializerFunctionWrapHandler) -> Any:
        return (
            as_usual(steps)
            if self._written_version(self.version) == 1
            else [fields_of(step, 2) for step in steps]
        )

    @property
    def condition(self) -> Condition:
        width, height = self.viewport
        rest = self.model_dump(include={"theme", "locale", "hardship", "device", "timezone"})
        return Condition(width=width, height=height, **rest)

    def at(self, condition: Condition) -> "Flow":
        viewport = (condition.width, condition.height)
        rest = {key: value for key, value in condition if key not in ("width", "height")}
        return self.model_copy(update={"viewport": viewport, **rest})

    def to_json(self) -> str:
        """One step a line, so that the file reads and diffs well."""
        head = self.model_dump(
            mode="json", exclude={"steps", *["needs"] * (not self.needs)}, exclude_none=True
        )
        lines = [f'  "{key}": {json.dumps(value, ensure_ascii=False)},' for key, value in head.items()]
        written = (json.dumps(fields_of(step, head["version"]), ensure_ascii=False) for step in self.steps)
        steps = ",\n".join(f"    {step}" for step in written)
        return "\n".join(["{", *lines, '  "steps": [', steps, "  ]", "}", ""])


class FlowFile(Flow):
    """Steps and expectations that state how an app should behave."""

    locale: Locale = DESKTOP.locale
    schema_address: str | None = Field(None, alias="$schema", description="For editors; qaloop ignores it.")

    @field_validator("timezone")
    @classmethod
    def _is_a_timezone(cls, name: str | None) -> str | None:
        if name is not None and name not in available_timezones():
            raise ValueError(f'"{name}" is not a time zone. Write it like Asia/Tokyo')
        return name

    @field_validator("steps", mode="before")
    @classmethod
    def _is_within_limits(cls, steps: Any) -> Any:
        if isinstance(steps, list) and not 0 < len(steps) <= MAX_STEPS:
            raise ValueError(f"a flow has 1 to {MAX_STEPS:,} steps, and this one has {len(steps):,}")
        return steps

    @model_validator(mode="after")
    def _compares_only_what_it_captured(self) -> Self:
        kinds: dict[str, str] = {}
        if any(isinstance(step, Template) and step.written.get("do") == "capture" for step in self.steps):
            return self  # Its name may not be known yet.
        for number, step in enumerate(self.steps, 1):
            if isinstance(step, Capture):
                kinds[step.name] = step.of
            elif isinstance(step, ExpectCaptures):
                if lacking := [name for name in step.captures if name not in kinds]:
                    raise ValueError(f'step {number}, captures: no earlier step captures "{lacking[0]}"')
                if len({kinds[name] for name in step.captures}) > 1:
                    raise ValueError(f"step {number}, captures: an image cannot be compared with a text")
        return self

    @model_validator(mode="after")
    def _has_sound_expressions(self) -> Self:
        are_plain = all(each.get("type") in PLAIN_TYPES for each in self.given.values())
        check_expressions(self.steps if self.version > 1 else (), self.given, are_plain)
        for number, step in enumerate(self.steps, 1):
            if isinstance(step, Read) and step.read in self.given:
                raise ValueError(f"step {number}, read: {step.read} is given already. Choose another name")
        return self


def check_expressions(steps: Iterable[AnyStep], variables: Iterable[str], are_plain: bool = True) -> None:
    """Raises `ValueError` for the first mistake. If the variables are plain, only reads have fields."""
    known = list(variables)
    fields = [*dict.fromkeys((*ELEMENT_FIELDS, *DOWNLOAD_FIELDS))] if are_plain else []
    for number, step in enumerate(steps, 1):
        written = fields_of(step, 2)
        for field, source in expressions_in(written):
            try:
                check(source, known, fields)
            except ExpressionError as error:
                raise ValueError(f"step {number}, {field}: {error}") from error
        known += [written["read"]] if written.get("read") not in (None, *known) else []


def load_flow(path: Path) -> Flow:
    written = load_document(path, parse_json, FlowFile)
    return Flow(
        **{key: getattr(written, key) for key in Flow.model_fields} | {"name": written.name or path.stem}
    )
