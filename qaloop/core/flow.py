"""A flow: steps that state the right behaviour, and its file format."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, Tag, field_validator, model_validator

from qaloop.core.conditions import DESKTOP, Condition, Device, Hardship, Theme
from qaloop.core.documents import load_document, parse_json
from qaloop.core.locales import Locale
from qaloop.core.record import Record
from qaloop.core.steps import (
    Action,
    Capture,
    Expectation,
    ExpectCaptures,
    ExpectEventually,
    ExpectNever,
    Type,
    Viewport,
)

MAX_STEPS = 1000


def _kind_of(step: Any) -> str | None:
    fields = step if isinstance(step, dict) else getattr(step, "__dict__", {})
    return next((key for key in ("do", "expect") if key in fields), None)


Step = Annotated[
    Annotated[Action, Field(discriminator="do"), Tag("do")]
    | Annotated[Expectation, Field(discriminator="expect"), Tag("expect")],
    Discriminator(
        _kind_of, custom_error_type="step_kind", custom_error_message='a step needs "do" or "expect"'
    ),
]


class Flow(Record):
    version: Literal[1] = 1
    name: str = ""
    viewport: Viewport = (DESKTOP.width, DESKTOP.height)
    theme: Theme = DESKTOP.theme
    locale: str = DESKTOP.locale
    hardship: Hardship | None = None
    device: Device | None = None
    needs: tuple[str, ...] = Field(
        (), description="Keys named in app.keys. Without one, the flow is skipped."
    )
    steps: tuple[Step, ...]

    @property
    def condition(self) -> Condition:
        width, height = self.viewport
        rest = self.model_dump(include={"theme", "locale", "hardship", "device"})
        return Condition(width=width, height=height, **rest)

    def at(self, condition: Condition) -> "Flow":
        viewport = (condition.width, condition.height)
        return self.model_copy(
            update={"viewport": viewport, **condition.model_dump(exclude={"width", "height"})}
        )

    def to_json(self) -> str:
        """One step a line, so that the file reads and diffs well."""
        head = self.model_dump(
            mode="json", exclude={"steps", *["needs"] * (not self.needs)}, exclude_none=True
        )
        lines = [f'  "{key}": {json.dumps(value, ensure_ascii=False)},' for key, value in head.items()]
        steps = ",\n".join(f"    {_step_json(step)}" for step in self.steps)
        return "\n".join(["{", *lines, '  "steps": [', steps, "  ]", "}", ""])


def _step_json(step: Action | Expectation) -> str:
    return json.dumps(_step_fields(step), ensure_ascii=False)


def _step_fields(step: Action | Expectation) -> dict[str, Any]:
    """The kind first, and defaults left out."""
    kind = str(_kind_of(step))
    fields = {kind: getattr(step, kind), **step.model_dump(mode="json", exclude_defaults=True)}
    if isinstance(step, Type) and not step.env:
        fields["text"] = step.text
    if isinstance(step, ExpectNever | ExpectEventually):
        fields["that"] = _step_fields(step.that)
    if isinstance(step, ExpectNever):
        fields["during"] = _step_fields(step.during)
    return fields


class FlowFile(Flow):
    """Steps and expectations that state how an app should behave."""

    locale: Locale = DESKTOP.locale
    schema_address: str | None = Field(None, alias="$schema", description="For editors; qaloop ignores it.")

    @field_validator("steps", mode="before")
    @classmethod
    def _is_within_limits(cls, steps: Any) -> Any:
        if isinstance(steps, list) and not 0 < len(steps) <= MAX_STEPS:
            raise ValueError(f"a flow has 1 to {MAX_STEPS:,} steps, and this one has {len(steps):,}")
        return steps

    @model_validator(mode="after")
    def _compares_only_what_it_captured(self) -> Self:
        kinds: dict[str, str] = {}
        for number, step in enumerate(self.steps, 1):
            if isinstance(step, Capture):
                kinds[step.name] = step.of
            elif isinstance(step, ExpectCaptures):
                if lacking := [name for name in step.captures if name not in kinds]:
                    raise ValueError(f'step {number}, captures: no earlier step captures "{lacking[0]}"')
                if len({kinds[name] for name in step.captures}) > 1:
                    raise ValueError(f"step {number}, captures: an image cannot be compared with a text")
        return self


def load_flow(path: Path) -> Flow:
    written = load_document(path, parse_json, FlowFile)
    return Flow(
        **{key: getattr(written, key) for key in Flow.model_fields} | {"name": written.name or path.stem}
    )
